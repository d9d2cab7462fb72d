"""Where a word's vector came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Explanation:
    """Where a word's vector came from.

    Attributes
    ----------
    word : str
    evidence : str
        "pretrained", "variant", "misspelling", "disguise", "parts", "spelling" (a new form of known words),
        "context", "role", "neighbours", "subwords", or "none".
    donors, weights : tuple
        The ten heaviest donors at most, and their shares of the blend.
    context_weight : float
        The share of the vector that the word's contexts predict.
    confidence : float or None
        The expected cosine with the word's true vector, once both are centred. Only "blend" estimates it.

    Examples
    --------
    >>> print(Explanation("stoopid", "spelling", ("stupid",), (0.9,), 0.1, 0.8))
    stoopid <- stupid 0.90, (context) 0.10 [spelling, confidence 0.80]
    """

    word: str
    evidence: str
    donors: tuple[str, ...]
    weights: tuple[float, ...]
    context_weight: float
    confidence: float | None

    def __str__(self) -> str:
        shares = [*zip(self.donors[:4], self.weights, strict=False), ("(context)", self.context_weight)]
        sources = ", ".join(f"{name} {weight:.2f}" for name, weight in shares if weight >= 0.005)
        confidence = "" if self.confidence is None else f", confidence {self.confidence:.2f}"
        return f"{self.word} <- {sources or 'no donors'} [{self.evidence}{confidence}]"

"""A fitted blend as named arrays, with a description of what it was fitted on."""

import numpy as np

from oovimpute.blend.candidates import Habits
from oovimpute.blend.correction import Correction
from oovimpute.blend.corrector import BANDS, Corrector
from oovimpute.blend.features import NAMES
from oovimpute.blend.fitting import fit_blend
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.model import ANSWER_EXTRAS, Blend
from oovimpute.blend.network import Layers
from oovimpute.blend.ranker import SUMMARY_EXTRAS
from oovimpute.blend.roles import ROLES
from oovimpute.blend.space import Space
from oovimpute.blend.spelling.edits import EditEffects
from oovimpute.blend.spelling.error_kernels import COUNTS
from oovimpute.blend.spelling.errors import ErrorModel
from oovimpute.blend.usage import fit_usage
from oovimpute.core.arrays import check_array
from oovimpute.formats.oov import Stored, json_array
from oovimpute.vectors.table import Vectors

REVISION = 2  # Raise it when a stored array or a feature keeps its name and changes its meaning.


def blend_arrays(blend: Blend) -> dict[str, np.ndarray]:
    fitted_on = {
        "revision": REVISION,
        "features": NAMES,
        "table": {"words": len(blend.table), "dim": blend.table.dim},
        "corpus": {"known tokens": int(blend.counts.sum(dtype=np.float64))},
    }
    networks = {"ranker": blend.ranker, "corrector": blend.corrector.layers}
    networks |= {"mix_confidence": blend.mix_confidence, "confidence": blend.confidence}
    arrays = {
        "fitted_on": json_array(fitted_on),
        "centre": blend.space.centre,
        "axes": blend.space.axes,
        "counts": blend.counts,
        **{f"edits.{name}": array for name, array in blend.edit_effects._asdict().items()},
        **{f"correction.{name}": array for name, array in blend.correction._asdict().items()},
        **{f"{name}.{at}": layer for name, layers in networks.items() for at, layer in enumerate(layers)},
        "errors": blend.habits.errors.counts,
        "disguised": blend.habits.disguised,
        "shifts": blend.corrector.shifts,
        "role_means": blend.role_means,
    }
    return {
        "table.array": blend.table.array,
        "table.ranks": blend.lexicon.ranks,
        **{f"blend.{name}": array for name, array in arrays.items()},
    }


def restore_blend(table: Vectors, stored: Stored) -> Blend:
    """Read a stored blend or, if it was fitted on other features than today's, fit its table again."""
    ranks = check_array(stored["table.ranks"], np.int32, len(table)) if "table.ranks" in stored else None
    lexicon, fitted_on = (
        Lexicon(table, ranks=ranks),
        stored.json("blend.fitted_on") if "blend.fitted_on" in stored else {},
    )
    if (fitted_on.get("revision"), fitted_on.get("features")) != (REVISION, NAMES):
        rng = np.random.default_rng(0)
        return fit_blend(lexicon, fit_usage(lexicon, None, rng), [], rng)

    def floats(name: str, *shape: int) -> np.ndarray:
        return check_array(stored[f"blend.{name}"], np.float32, *shape).copy()

    def keys(name: str) -> np.ndarray:
        return check_array(stored[f"blend.{name}"], np.int64, max(len(stored[f"blend.{name}"]), 1))

    def layers(name: str, inputs: int) -> Layers:
        hidden = len(stored[f"blend.{name}.1"])
        shapes = [(inputs, hidden), (hidden,), (hidden, 1), (1,)]
        return [floats(f"{name}.{at}", *shape) for at, shape in enumerate(shapes)]

    axes, edits, affixes = stored["blend.axes"].shape[1], keys("edits.keys"), keys("correction.affixes")
    _ = lexicon.spellings  # Here, and not on the threads that impute.
    return Blend(
        lexicon,
        Space(table.array, floats("centre", table.dim), floats("axes", table.dim, axes)),
        floats("counts", len(table)),
        Habits(ErrorModel(floats("errors", COUNTS)), floats("disguised", len(lexicon.donors))),
        EditEffects(edits, floats("edits.values", len(edits), 2)),
        layers("ranker", len(NAMES)),
        layers("mix_confidence", len(NAMES) + SUMMARY_EXTRAS),
        Correction(affixes, floats("correction.weights", axes + len(affixes), table.dim)),
        Corrector(layers("corrector", len(NAMES)), floats("shifts", BANDS)),
        layers("confidence", len(NAMES) + ANSWER_EXTRAS),
        floats("role_means", len(ROLES), table.dim),
    )

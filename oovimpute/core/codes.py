"""Strings as arrays of code points, the form that the kernels work on."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oovimpute.core.arrays import offsets

# Thai, Lao, Burmese, Khmer, Japanese and Chinese, which are written without spaces.
UNSPACED_SCRIPTS = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af]"
)


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


class Packed(NamedTuple):
    """A list of strings: number `i` is `codes[bounds[i] : bounds[i + 1]]`."""

    codes: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str]) -> Packed:
        return cls(code_points("".join(strings)), offsets(np.fromiter(map(len, strings), np.int64, len(strings))))

    def part(self, span: slice) -> Packed:
        return Packed(self.codes, self.bounds[span.start : span.stop + 1])

    def strings(self) -> list[str]:
        codes = self.codes[self.bounds[0] : self.bounds[-1]].astype("<i4").tobytes()
        text = codes.decode("utf-32-le", "surrogatepass")
        bounds = (self.bounds - self.bounds[0]).tolist()
        return [text[start:end] for start, end in pairwise(bounds)]

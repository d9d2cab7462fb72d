"""A fitted blend as named arrays, with a description of what it was fitted on."""

from collections import Counter

import numpy as np

from oovimpute.blend.candidates import Habits
from oovimpute.blend.context.regression import BANDS as COUNT_BANDS
from oovimpute.blend.context.regression import RARE_BANDS, ContextModel
from oovimpute.blend.context.sums import view_widths
from oovimpute.blend.correction import AFFIXES, Correction, input_count
from oovimpute.blend.corrector import BANDS, Corrector
from oovimpute.blend.features import NAMES
from oovimpute.blend.fitting import fit_on_table
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.model import ANSWER_EXTRAS, Blend
from oovimpute.blend.network import Layers, layer_shapes
from oovimpute.blend.ranker import SUMMARY_EXTRAS
from oovimpute.blend.roles import ROLES
from oovimpute.blend.space import Space
from oovimpute.blend.spelling.arrays import Index
from oovimpute.blend.spelling.edits import SLOTS, EditEffects
from oovimpute.blend.spelling.error_kernels import COUNTS
from oovimpute.blend.spelling.errors import ErrorModel
from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.core.arrays import check_array, check_range, offsets
from oovimpute.formats.oov import Stored, json_array
from oovimpute.vectors.conventions import Conventions
from oovimpute.vectors.table import Vectors

REVISION = 3  # Raise it when a stored array or a feature keeps its name and changes its meaning.
FEWEST_DONORS, BYTES_PER_DONOR = 80_000, 140  # Of a compact file's spelling index.


def blend_arrays(blend: Blend, room: int | None = None) -> dict[str, np.ndarray]:
    """A compact file has some `room`, in bytes. Its spelling index lists the corpus's words, then the commonest."""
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
        **{f"correction.{name}": array for name, array in vars(blend.correction).items()},
        **{f"{name}.{at}": layer for name, layers in networks.items() for at, layer in enumerate(layers)},
        "errors": blend.habits.errors.counts,
        "disguised": blend.habits.disguised,
        "shifts": blend.corrector.shifts,
        "role_means": blend.role_means,
    }
    if blend.context_model is not None:
        arrays |= {"context.means": blend.context_model.means, "context.weights": blend.context_model.weights}
    named = {"table.ranks": blend.lexicon.ranks} | {f"blend.{name}": array for name, array in arrays.items()}
    if room is None:
        return named
    named |= _lexicon_arrays(blend.lexicon)
    count = max(FEWEST_DONORS, (room - sum(array.nbytes for array in named.values())) // BYTES_PER_DONOR)
    index = blend.lexicon.spellings
    rows, disguised = index.rows[:-1], blend.habits.disguised
    if len(rows) > count and isinstance(blend.table._rows, np.ndarray):  # Else it was cut down before.
        kept = np.sort(np.argsort(blend.counts[rows] == 0, kind="stable")[:count])
        index, disguised = SpellingIndex.of(blend.lexicon.words, rows[kept]), disguised[kept]
    named |= {"spellings.rows": index.rows[:-1].astype(np.int32), "blend.disguised": disguised}
    return named | {f"spellings.{name}": array for name, array in index.arrays._asdict().items()}


def _lexicon_arrays(lexicon: Lexicon) -> dict[str, np.ndarray]:
    conventions = lexicon.conventions
    facts = {"letters": conventions.letters, "marker": conventions.marker, "usual length": lexicon.usual_length}
    return {
        "lexicon.facts": json_array(facts),
        "lexicon.lengths": lexicon.lengths.astype(np.float32),
        "lexicon.neutral": lexicon.neutral,
        **({} if lexicon.capitals is None else {"lexicon.capitals": lexicon.capitals}),
    }


def restore_blend(table: Vectors, stored: Stored) -> Blend:
    """Read a stored blend or, if it was fitted on other features than today's, fit its table again."""
    ranks = check_array(stored["table.ranks"], np.int32, len(table)) if "table.ranks" in stored else None
    fitted_on = stored.json("blend.fitted_on") if "blend.fitted_on" in stored else {}
    if (fitted_on.get("revision"), fitted_on.get("features")) != (REVISION, NAMES):
        return fit_on_table(Lexicon.of(table, ranks=ranks))
    lexicon = _restore_lexicon(table, stored) if "lexicon.facts" in stored else Lexicon.of(table, ranks=ranks)
    _ = lexicon.spellings  # Here, and not on the threads that impute.

    def mapped(name: str, *shape: int) -> np.ndarray:
        return check_array(stored[f"blend.{name}"], np.float32, *shape)

    def floats(name: str, *shape: int) -> np.ndarray:
        return mapped(name, *shape).copy()  # Writable, as the kernels were compiled for.

    def layers(name: str, inputs: int) -> Layers:
        return tuple(floats(f"{name}.{at}", *shape) for at, shape in enumerate(layer_shapes(inputs)))

    dim, context_model = table.dim, None
    space = Space(table._rows, floats("centre", dim), floats("axes", dim, min(stored["blend.axes"].shape[1], dim)))
    if "blend.context.means" in stored:
        edges = offsets(view_widths(space))
        weights = floats("context.weights", edges[-1] + RARE_BANDS, dim)
        context_model = ContextModel(edges, floats("context.means", COUNT_BANDS, edges[-1]), weights)
    disguised = mapped("disguised", max(len(stored["blend.disguised"]), len(lexicon.spellings.rows) - 1))
    columns = check_range(check_array(stored["blend.correction.columns"], np.int16, 2**16), AFFIXES + 1)
    return Blend(
        lexicon,
        space,
        mapped("counts", len(table)),
        context_model,
        Habits(ErrorModel(floats("errors", COUNTS)), disguised),
        EditEffects(check_array(stored["blend.edits.tags"], np.uint16, SLOTS), mapped("edits.values", SLOTS, 2)),
        layers("ranker", len(NAMES)),
        layers("mix_confidence", len(NAMES) + SUMMARY_EXTRAS),
        Correction(columns, floats("correction.weights", input_count(space), dim)),
        Corrector(layers("corrector", len(NAMES)), floats("shifts", BANDS)),
        layers("confidence", len(NAMES) + ANSWER_EXTRAS),
        floats("role_means", len(ROLES), dim),
    )


def _restore_lexicon(table: Vectors, stored: Stored) -> Lexicon:
    facts = stored.json("lexicon.facts")
    lexicon = Lexicon(
        table,
        Conventions(table._index, Counter(facts["letters"]), facts["marker"]),
        check_array(stored["lexicon.lengths"], np.float32, len(table)),
        stored["table.ranks"],
        check_array(stored["lexicon.capitals"], np.int8, len(table)) if "lexicon.capitals" in stored else None,
        float(facts["usual length"]),
        check_array(stored["lexicon.neutral"], np.float32, table.dim),
    )
    arrays = Index(*(stored[f"spellings.{name}"] for name in Index._fields))
    lexicon.spellings = SpellingIndex.checked(arrays, stored["spellings.rows"], len(table))
    return lexicon

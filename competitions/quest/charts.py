"""Charts as inline SVG and HTML. matplotlib and `tag` both escape their text."""

import io
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oovimpute.reporting.markup import Html, bar_chart, tag

COLOURS = ("#2f6fde", "#d9730d", "#1a9b6c", "#c2418c", "#7b5cd6", "#8a8f98")
_STYLE = {
    **{"svg.fonttype": "none", "text.parse_math": False, "font.size": 9},
    **{"axes.spines.top": False, "axes.spines.right": False},
    # A grey that can be read on a light page and on a dark one.
    **dict.fromkeys(["text.color", "axes.edgecolor", "xtick.color", "ytick.color"], "#777"),
}


def _figure(title: str, draw: Callable[[Axes], object], size: tuple[float, float] = (4, 1.7)) -> Html:
    with rc_context(_STYLE):
        figure, svg = Figure(size), io.StringIO()
        draw(figure.add_subplot())
        figure.savefig(svg, format="svg", transparent=True, bbox_inches="tight", metadata={"Date": None})
    drawing = svg.getvalue().partition("<svg")[2]
    return tag("figure", tag("figcaption", title), Html(f'<svg style="width:100%;height:auto"{drawing}'))


def histogram(title: str, values: np.ndarray, bins: int | np.ndarray = 40, unit: str = "") -> Html:
    if values.dtype.kind == "i" and isinstance(bins, int) and values.max() < bins:  # One bar for each whole number.
        bins = np.arange(values.max() + 2)
    caption = f"{title} ({unit})" if unit else title
    return _figure(caption, lambda axes: axes.stairs(*np.histogram(values, bins), fill=True, color=COLOURS[0]))


def counts_chart(title: str, names: Sequence[str], most: int | None = None) -> Html:
    return bar_chart(title, [(name, count, f"{count:,}") for name, count in Counter(names).most_common(most)])


def pie(title: str, names: Sequence[str], order: Sequence[str]) -> Html:
    """`order` fixes each name's colour."""

    def draw(axes: Axes) -> None:
        axes.pie([names.count(name) for name in order], colors=COLOURS)
        labels = [f"{name}: {names.count(name) / len(names):.0%}" for name in order]
        axes.legend(labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)

    return _figure(title, draw, (4, 2.5))


def correlation_matrix(title: str, names: Sequence[str], values: np.ndarray) -> Html:
    def draw(axes: Axes) -> None:
        axes.pcolormesh(values, cmap="RdBu", vmin=-1, vmax=1)
        axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=60, ha="right")
        axes.set_yticks(np.arange(len(names)) + 0.5, names)
        axes.invert_yaxis()

    return _figure(title, draw, (9, 9))


def word_cloud(title: str, words: Sequence[str], most: int = 50) -> Html:
    counts = Counter(words).most_common(most)
    spans = [
        tag(
            "bdi",
            word[:40],
            title=f"{count:,}",
            style=f"font-size:{0.75 + 1.2 * (count / counts[0][1]) ** 1.5:.2f}em;color:{colour}",
        )
        for (word, count), colour in zip(counts, cycle(COLOURS[:5]))
    ]
    style = "display:flex;flex-wrap:wrap;gap:0 .5em;justify-content:center;align-items:center;"
    style += "line-height:1.15;overflow-wrap:anywhere"
    return tag("figure", tag("figcaption", title), tag("div", *spans[1::2][::-1], *spans[::2], style=style))


def grid(*figures: Html, narrow: bool = False) -> Html:
    columns = "grid-template-columns:repeat(auto-fit,minmax(min(19rem,100%),1fr));" * narrow
    return tag("div", *figures, class_="charts", style=f"{columns}align-items:start;margin-bottom:1rem")

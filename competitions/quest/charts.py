"""Charts as inline SVG and HTML. All text in them goes through `tag`, which escapes it."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from oovimpute.toolkit import Html, bar_chart, tag

COLOURS = ("#2f6fde", "#d9730d", "#1a9b6c", "#c2418c", "#7b5cd6", "#8a8f98")
_WIDTH, _HEIGHT, _LEFT, _BELOW = 400, 170, 42, 18


def _element(name: str, *children: str, **attributes: Any) -> Html:
    plain = {
        key.replace("_", "-"): f"{value:.5g}" if isinstance(value, float) else str(value)
        for key, value in attributes.items()
    }
    return tag(name, *children, **plain)


def _label(text: str, x: float, y: float, anchor: str = "middle", **more: Any) -> Html:
    return _element("text", text, x=x, y=y, text_anchor=anchor, font_size=11, fill="currentColor", **more)


def _figure(title: str, width: float, height: float, *shapes: Html) -> Html:
    return tag(
        "figure", tag("figcaption", title), _element("svg", *shapes, viewBox=f"0 0 {width} {height}", role="img")
    )


def histogram(title: str, values: np.ndarray, bins: Any = 40, unit: str = "") -> Html:
    if values.dtype.kind == "i" and isinstance(bins, int) and values.max() < bins:  # One bar for each whole number.
        bins = np.arange(values.max() + 2)
    counts, edges = np.histogram(values, bins)
    room, floor = _WIDTH - _LEFT - 14, _HEIGHT - _BELOW
    step, heights = room / len(counts), (floor - 8) * counts / max(counts.max(), 1)
    bars = [
        _element(
            "rect",
            tag("title", f"{low:.3g} to {high:.3g}: {count:,}"),
            x=_LEFT + at * step,
            y=floor - height,
            width=0.9 * step,
            height=height,
            fill=COLOURS[0],
        )
        for at, (low, high, count, height) in enumerate(
            zip(edges, edges[1:], counts, np.maximum(heights, counts > 0), strict=False)
        )
    ]
    ticks = [
        _label(
            f"{np.interp(share, [0, 1], edges[[0, -1]]).round(2 if edges[-1] < 2 else 1) + 0:,.4g}",
            _LEFT + share * room,
            _HEIGHT - 4.0,
        )
        for share in (0, 0.25, 0.5, 0.75, 1)
    ]
    scale = [_label(f"{counts.max():,}", _LEFT - 5, 14, "end"), _label("0", _LEFT - 5, floor, "end")]
    axis = _element("path", d=f"M{_LEFT} 6V{floor}H{_LEFT + room}", stroke="#888", fill="none")
    return _figure(f"{title} ({unit})" if unit else title, _WIDTH, _HEIGHT, axis, *bars, *ticks, *scale)


def counts_chart(title: str, names: Sequence[str], most: int | None = None) -> Html:
    return bar_chart(title, [(name, count, f"{count:,}") for name, count in Counter(names).most_common(most)])


def pie(title: str, names: Sequence[str], order: Sequence[str]) -> Html:
    """`order` fixes each name's colour."""
    shapes, done, counts = [], 0.0, Counter(names)
    for row, (name, colour) in enumerate(zip(order, cycle(COLOURS))):
        share = counts[name] / len(names)
        slice_ = {"stroke_dasharray": f"{share} 1", "stroke_dashoffset": -done, "pathLength": 1, "stroke_width": 76}
        shapes += [
            _element("circle", cx=85, cy=85, r=38, fill="none", stroke=colour, **slice_),
            _element("rect", x=195, y=25 + 22 * row, width=12, height=12, fill=colour),
            _label(f"{name}: {share:.0%}", 214, 35 + 22 * row, "start"),
        ]
        done += share
    return _figure(title, _WIDTH, max(_HEIGHT, 40 + 22 * len(order)), *shapes)


def correlation_matrix(title: str, names: Sequence[str], values: np.ndarray) -> Html:
    margin, size, shapes = 255, 22, []
    for row, name in enumerate(names):
        at = row * size + 15
        shapes.append(_label(name, margin - 6, at, "end"))
        shapes.append(
            _label(name, 0, 0, "end", transform=f"translate({margin + at} {len(names) * size + 6}) rotate(-60)")
        )
        for column, value in enumerate(values[row]):
            paint = {"fill": COLOURS[int(value < 0)], "fill_opacity": abs(value), "width": size - 1, "height": size - 1}
            shapes.append(
                _element(
                    "rect",
                    tag("title", f"{name}, {names[column]}: {value:.2f}"),
                    x=margin + column * size,
                    y=row * size,
                    **paint,
                )
            )
    return _figure(title, margin + len(names) * size, len(names) * size + 225, *shapes)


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

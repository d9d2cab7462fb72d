"""HTML pieces. Every string is escaped unless it is already `Html`."""

from collections.abc import Iterable, Sequence
from html import escape


class Html(str):
    """Markup that is safe to include as it is."""


def tag(name: str, *children: str, **attributes: str) -> Html:
    listed = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    return Html(f"<{name}{listed}>{''.join(c if isinstance(c, Html) else escape(c) for c in children)}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Html:
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", tag("thead", tag("tr", *(tag("th", name) for name in header))), tag("tbody", *body))


def bar_chart(title: str, bars: Iterable[tuple[str, float, str]], full: float | None = None) -> Html:
    """Draw (label, value, caption) bars. `full` is the value of a whole bar; the largest by default."""
    bars = list(bars)
    full = full or max((value for _, value, _ in bars), default=0) or 1
    cells: list[Html] = []
    for label, value, caption in bars:
        bar = tag("div", tag("div", style=f"width:{max(value, 0) / full:.1%}"), class_="bar")
        cells += [tag("span", label), bar, tag("span", caption)]
    return tag("figure", tag("figcaption", title), tag("div", *cells, class_="bars"))


_STYLE = """
:root { color-scheme: light dark; --line: #8884; --accent: #2f6fde }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem }
.tiles, .charts { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(11rem, 1fr)) }
.charts { grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)) }
.tiles > div, figure { border: 1px solid var(--line); border-radius: 8px; padding: .8rem 1rem; margin: 0 }
.tiles b { display: block; font-size: 1.7rem }
figcaption { font-weight: 600; margin-bottom: .5rem }
.bars { display: grid; grid-template-columns: auto 1fr auto; gap: .25rem .7rem; align-items: center }
.bars span:nth-child(3n) { text-align: right; font-variant-numeric: tabular-nums }
.bar div { height: .9rem; background: var(--accent); border-radius: 2px }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: .3rem .6rem; border-bottom: 1px solid var(--line); vertical-align: top }
td bdi { overflow-wrap: anywhere }
small { opacity: .65; margin: 0 .7em 0 .25em }
"""


def page(title: str, *body: Html) -> str:
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
    )
    parts = tag("head", head, tag("title", title), tag("style", Html(_STYLE))), tag("body", tag("h1", title), *body)
    return "<!doctype html>\n" + tag("html", *parts, lang="en")

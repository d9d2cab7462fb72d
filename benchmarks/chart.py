"""Draw docs/chart.svg from the first table of docs/speed.md."""

from pathlib import Path

from oovimpute.reporting.markup import Html, tag

DOCS = Path(__file__).parents[1] / "docs"
PANELS = {
    "recall@10": ("Quality: recall@10 on hidden words", "{:.2f}"),
    "whole": ("Seconds, from files to file", "{:.0f}"),
}
NAMES, PANEL, BAR, ROW = 170, 290, 230, 30


def read_table() -> list[dict[str, str]]:
    text = (DOCS / "speed.md").read_text(encoding="utf-8")
    header, _, *rows = (
        [cell.strip(" `") for cell in line.split("|")[1:-1]]
        for line in text[text.index("\n|") :].split("\n\n")[0].strip().splitlines()
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def label(text: str, x: float, y: float, style: str = "") -> Html:
    return tag("text", text, x=f"{x:.0f}", y=f"{y:.0f}", style=f"font:14px sans-serif;fill:#222;{style}")


def draw() -> str:
    rows = read_table()
    shapes = [tag("rect", width="100%", height="100%", fill="white", rx="8")]
    shapes += [label(row[""].replace("`", ""), 14, 62 + ROW * at) for at, row in enumerate(rows)]
    for place, (column, (title, pattern)) in enumerate(PANELS.items()):
        left, values = NAMES + PANEL * place, [float(row[column]) for row in rows]
        shapes.append(label(title, left, 28, "font-weight:bold"))
        for at, (row, value) in enumerate(zip(rows, values, strict=True)):
            width, colour = BAR * value / max(values), "#2f6fde" if row[""].startswith("oovimpute") else "#a5abb5"
            shapes.append(
                tag("rect", x=f"{left}", y=f"{47 + ROW * at}", width=f"{width:.1f}", height="20", fill=colour)
            )
            shapes.append(label(pattern.format(value), left + width + 6, 62 + ROW * at))
    size = {"width": f"{NAMES + PANEL * len(PANELS)}", "height": f"{52 + ROW * len(rows)}"}
    return tag("svg", *shapes, xmlns="http://www.w3.org/2000/svg", **size) + "\n"


if __name__ == "__main__":
    (DOCS / "chart.svg").write_text(draw(), encoding="utf-8")

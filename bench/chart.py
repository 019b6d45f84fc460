"""Draws run times with nothing thrown, as multiples of the floor's, from the page's tables."""

from html import escape

from table import PAGE, read_column

COLOURS = {"js, LLVM's own": "#999", "js": "#0072b2", "portable": "#e69f00"}
# The table and the column that each of those comes from.
SOURCES = {
    "js, LLVM's own": ("emcc: run time", "stock/floor"),
    "js": ("emcc: run time", "ours/floor"),
    "portable": ("portable, nothing thrown: time over the floor's", "Node.js"),
}
LEFT, UNIT, BAR, GAP, TOP = 150, 170, 13, 12, 52
# A longer bar is cut off, and its label tells the rest.
LONGEST = 2.6


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def read_ratios() -> dict[str, dict[str, float]]:
    """By case, and then by a name in COLOURS."""
    columns = {name: read_column(*source) for name, source in SOURCES.items()}
    cases = [case for case in columns["portable"] if case in columns["js"]]
    return {case: {name: column[case] for name, column in columns.items()} for case in cases}


def draw() -> None:
    path = PAGE.with_name("unwinding-cost.svg")
    shapes = [text(LEFT, 16, "Run time on Node.js with nothing thrown; 1 is no support at all")]
    for index, (name, colour) in enumerate(COLOURS.items()):
        x = LEFT + 130 * index
        shapes += [box(x, 26, BAR, BAR, colour), text(x + BAR + 5, 37, name)]
    y = TOP
    for case, bars in read_ratios().items():
        shapes.append(text(LEFT - 8, y + BAR * len(bars) / 2 + 4, case, "end"))
        for name, ratio in bars.items():
            width = UNIT * min(ratio, LONGEST)
            label = f"{ratio:.2f}" + (", cut off" if ratio > LONGEST else "")
            shapes += [
                box(LEFT, y, width, BAR - 1, COLOURS[name]),
                text(LEFT + width + 5, y + 10, label),
            ]
            y += BAR
        y += GAP
    shapes.append(box(LEFT + UNIT, TOP - 4, 1, y - TOP - 4, "#000"))
    right = LEFT + UNIT * LONGEST + 90
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{right:.0f}" height="{y}"'
    opening += ' font-family="sans-serif" font-size="12">'
    path.write_text("\n".join([opening, box(0, 0, right, y, "#fff"), *shapes, "</svg>\n"]))
    print(f"\nDrew {path}")

"""Draws the page's charts from its tables."""

from html import escape
from typing import NamedTuple

from table import PAGE, read_column

OURS, OURS_TOO, PEER, ENGINE = "#0072b2", "#e69f00", "#999", "#009e73"
LEFT, WIDTH, BAR, GAP, HEADING = 150, 442, 13, 12, 52


class Series(NamedTuple):
    name: str
    colour: str
    table: str
    column: str


class Panel(NamedTuple):
    """It has the rows that all of its series have."""

    title: str
    series: list[Series]
    # A longer bar is cut off, and its label tells the rest.
    longest: float
    # A ratio has a line at 1.
    is_ratio: bool = True


PORTABLE = "portable, nothing thrown: time over the floor's"
SIZES = "stack switching: size over portable's"
TIMES = "stack switching, no switch: time over portable's"
WAITS = "stack switching: one wait for the host, ns"
CHARTS = {
    "unwinding-cost.svg": [
        Panel(
            "Run time on Node.js with nothing thrown; 1 is no support at all",
            [
                Series("js, LLVM's own", PEER, "emcc: run time", "stock/floor"),
                Series("js", OURS, "emcc: run time", "ours/floor"),
                Series("portable", OURS_TOO, PORTABLE, "Node.js"),
            ],
            2.6,
        )
    ],
    "switching-cost.svg": [
        Panel(
            "Size; 1 is the plain program, which JSPI runs as it is",
            [Series("Asyncify", PEER, SIZES, "Asyncify"), Series("ours", OURS, SIZES, "ours")],
            2.6,
        ),
        Panel(
            "Run time on Node.js with no switch; 1 is the plain program",
            [
                Series("Asyncify", PEER, TIMES, "Node.js: Asyncify"),
                Series("ours", OURS, TIMES, "Node.js: ours"),
            ],
            2.6,
        ),
        Panel(
            "Nanoseconds to wait for a promise on Node.js",
            [
                Series(n, c, WAITS, n)
                for n, c in [("Asyncify", PEER), ("ours", OURS), ("JSPI", ENGINE)]
            ],
            400,
            is_ratio=False,
        ),
    ],
}


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def add_panel(shapes: list[str], panel: Panel, top: int) -> int:
    """Returns its bottom."""
    shapes.append(text(LEFT, top + 16, panel.title))
    for index, series in enumerate(panel.series):
        x = LEFT + 130 * index
        shapes += [
            box(x, top + 26, BAR, BAR, series.colour),
            text(x + BAR + 5, top + 37, series.name),
        ]
    columns = [read_column(series.table, series.column) for series in panel.series]
    y, unit = top + HEADING, WIDTH / panel.longest
    for row in (row for row in columns[-1] if all(row in column for column in columns)):
        shapes.append(text(LEFT - 8, y + BAR * len(columns) / 2 + 4, row, "end"))
        for series, column in zip(panel.series, columns, strict=True):
            width, is_cut = unit * min(column[row], panel.longest), column[row] > panel.longest
            label = f"{column[row]:.{2 * panel.is_ratio}f}" + ", cut off" * is_cut
            shapes += [
                box(LEFT, y, width, BAR - 1, series.colour),
                text(LEFT + width + 5, y + 10, label),
            ]
            y += BAR
        y += GAP
    if panel.is_ratio:
        shapes.append(box(LEFT + unit, top + HEADING - 4, 1, y - top - HEADING - 4, "#000"))
    return y


def draw() -> None:
    for name, panels in CHARTS.items():
        shapes, bottom, right = list[str](), 0, LEFT + WIDTH + 90
        for panel in panels:
            bottom = add_panel(shapes, panel, bottom)
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{right}" height="{bottom}"'
        opening += ' font-family="sans-serif" font-size="12">'
        background, path = box(0, 0, right, bottom, "#fff"), PAGE.with_name(name)
        path.write_text("\n".join([opening, background, *shapes, "</svg>\n"]))
        print(f"\nDrew {path}")

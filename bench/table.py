"""Results, as Markdown that is also readable in a terminal.

docs/benchmarks.md has a comment with a table's title wherever that table belongs.
"""

import re
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"

# The text of each table that has been shown, by its title.
shown: dict[str, str] = {}


class Table:
    def __init__(self, title: str, columns: list[str]) -> None:
        self.title = title
        self.rows = [columns]

    def add(self, *cells: str) -> None:
        self.rows.append(list(cells))

    def show(self) -> None:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        text = ""
        for name, *figures in [self.rows[0], rule, *self.rows[1:]]:
            cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
            text += f"| {' | '.join(cells)} |\n"
        shown[self.title] = text
        print(f"\n{self.title}\n\n{text}", end="", flush=True)


def find(title: str, page: str) -> re.Match[str]:
    """The comment with this title, and then the table's lines as a group."""
    found = re.search(re.escape(f"<!-- {title} -->\n") + r"((?:\|.*\n)*)", page)
    if not found:
        sys.exit(f"error: {PAGE} has no place for a table; add the line <!-- {title} -->")
    return found


def read_column(title: str, heading: str) -> dict[str, float]:
    """The figures under the first such heading in the page's table, by the names of their rows."""
    lines = find(title, PAGE.read_text())[1].splitlines()
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    index = headings.index(heading)
    return {row[0]: float(row[index]) for row in rows if row[index]}


def write_to_page() -> None:
    """Replaces the page's copy of each table that has been shown."""
    page = PAGE.read_text()
    for title, text in shown.items():
        found = find(title, page)
        page = page[: found.start(1)] + text + page[found.end(1) :]
    PAGE.write_text(page)
    print(f"\nWrote {len(shown)} table(s) to {PAGE}")

"""Results, printed as Markdown that is also readable in a terminal."""


class Table:
    def __init__(self, title: str, columns: list[str]) -> None:
        self.title = title
        self.rows = [columns]

    def add(self, *cells: str) -> None:
        self.rows.append(list(cells))

    def show(self) -> None:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        print(f"\n{self.title}\n")
        for name, *figures in [self.rows[0], rule, *self.rows[1:]]:
            cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
            print(f"| {' | '.join(cells)} |", flush=True)

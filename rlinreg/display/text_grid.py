"""Grids whose cells stand at the left of their columns, as R prints text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rlinreg.display.layout import Grid


def padded(cells: Sequence[str]) -> list[str]:
    width = max(map(len, cells))
    return [cell.ljust(width) for cell in cells]


def left_aligned(
    row_names: Sequence[str], column_names: Sequence[str], columns: Sequence[Sequence[str]]
) -> Grid:
    whole = [padded([name, *cells]) for name, cells in zip(column_names, columns, strict=True)]
    return Grid(row_names, [each[0] for each in whole], [each[1:] for each in whole])


@dataclass(frozen=True)
class CrossTable(Grid):
    """A grid that also names the factors that run `down` and `across` it."""

    down: str
    across: str

    def lines(self) -> Iterator[str]:
        for number, line in enumerate(super().lines()):
            if number % (len(self.row_names) + 1):
                yield line
            else:
                yield " " * max(map(len, self.row_names)) + self.across
                yield self.down + line[len(self.down) :]

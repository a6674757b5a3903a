"""The journals' styles: what a table has where the arguments are silent."""

from collections.abc import Callable
from typing import NamedTuple

from rlinreg.regression_tables.writers.cells import Cell, Kind, Run, plain
from rlinreg.regression_tables.writers.figures import Figures

Stars = list[tuple[float, str]]


def _inequalities(stars: Stars, figures: Figures) -> list[Cell]:
    runs: list[Run] = []
    for cutoff, sign in stars:
        runs += [Run("; "), Run(sign, Kind.RAISED), Run("p<"), figures.exact(cutoff)]
    return [Cell(tuple(runs[1:]))] if runs else []


def _sentences(stars: Stars, figures: Figures) -> list[Cell]:
    sentence = "Significant at the {} percent level."
    return [
        Cell((Run(sign, Kind.RAISED), Run(sentence.format(figures.exact(100 * cutoff).text))))
        for cutoff, sign in reversed(stars)
    ]


class Style(NamedTuple):
    layout: str = "=!ldmc#b-t-o-as=!n"
    caption: Cell = plain("Dependent variable:", italic=True)
    italic_methods: bool = True
    observations: Cell = plain("Observations")
    notes_label: Cell = plain("Note:", italic=True)
    notes_align: str = "r"
    legend: Callable[[Stars, Figures], list[Cell]] = _inequalities


_JOURNAL = Style(caption=Cell(), notes_label=plain("Notes:", italic=True), legend=_sentences)
STYLES = {
    "default": Style(),
    "aer": _JOURNAL._replace(layout="=!ldmc#b-toas-n", notes_align="l"),
    "qje": _JOURNAL._replace(layout="=!ldmc#b-toas=!n", observations=plain("N", italic=True)),
}

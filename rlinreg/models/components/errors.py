"""`MSEP`, `RMSEP`, `R2` and their plot: the error of prediction with each count of components."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.display.layout import MODEL_DIGITS, Block, Grid, NamedVector, blocks_text, note_blocks
from rlinreg.display.numbers import format_numbers
from rlinreg.errors import RlinregError
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import plot
from rlinreg.models.components.estimates import read_counts
from rlinreg.models.components.fit import ComponentsFit, count_labels, departures
from rlinreg.models.components.new_data import reduced_test_set
from rlinreg.models.components.solver import total_squares
from rlinreg.plots.components import draw_errors
from rlinreg.porting import public, with_field_hints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Estimate = Literal["all", "train", "CV", "adjCV", "test"]
Estimates = Estimate | Sequence[Estimate] | None
Statistic = Literal["RMSEP", "MSEP", "R2"]


def spaced_grid(table: pd.DataFrame, digits: int = MODEL_DIGITS) -> Grid:
    """As pls prints a matrix, with two spaces between its columns."""
    columns = [format_numbers(each, digits, "NaN") for each in table.to_numpy().T]
    padded = [[f" {cell}" for cell in column] for column in columns]
    return Grid(table.index.tolist(), [f" {name}" for name in table.columns], padded)


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class ValidationErrors:
    """What `MSEP`, `RMSEP` and `R2` return. `plot` draws it.

    Attributes:
        val: A row for each estimate, and a column for each count of components.
        comps: Those counts.
        type: `"MSEP"`, `"RMSEP"` or `"R2"`.
    """

    val: pd.DataFrame
    comps: list[int]
    type: str
    response: str
    _notes: tuple[str, ...] = ()

    @public
    def plot(
        self,
        main: str | None = None,
        xlab: str = "number of components",
        ylab: str | None = None,
        ax: Any = None,
        **style: Any,
    ) -> "Axes":
        """Draw each estimate against the count, and return the Axes. `style` is as in `abline`."""
        words = (self.response if main is None else main, xlab, self.type if ylab is None else ylab)
        return draw_errors(self.val.T.set_axis(self.comps).sort_index(), words, style, ax)

    def __repr__(self) -> str:
        table: Block = spaced_grid(self.val)
        if len(self.val) == 1:
            cells = format_numbers(self.val.iloc[0], MODEL_DIGITS, "NaN")
            table = NamedVector(self.val.columns.tolist(), cells, gap=2)
        return blocks_text([table, *note_blocks(self._notes)])


register(plot, ValidationErrors)(ValidationErrors.plot)


@generic
def MSEP(
    fit: ComponentsFit,
    estimate: Estimates = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
) -> ValidationErrors:
    """The mean squared error of prediction with each count of components: R's `pls::MSEP`.

    Args:
        fit: A fit from `pcr` or `plsr`.
        estimate: One or more of `"train"`, `"CV"`, `"adjCV"` (corrected for the folds' smaller
            training sets) and `"test"`, or `"all"`. By default the best that can be had.
        newdata: A test set, with the response. Its incomplete rows are left out.
        ncomp: The counts of components. By default, all.
        intercept: Whether to begin with no components at all.

    Returns:
        `ValidationErrors`, whose `val` has a row for each estimate and a column for each count.

    >>> from rlinreg import MSEP, data, plsr
    >>> fit = plsr("mpg ~ .", data=data("mtcars"), ncomp=3)
    >>> MSEP(fit, newdata=data("mtcars").head(9)).val.round(2)
          (Intercept)  1 comps  2 comps  3 comps
    test         8.45     4.41     4.34     3.45
    """
    return _errors(fit, "MSEP", estimate, newdata, ncomp, intercept)


@generic
def RMSEP(
    fit: ComponentsFit,
    estimate: Estimates = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
) -> ValidationErrors:
    """The root of `MSEP`: R's `pls::RMSEP`.

    `fit`, `estimate`, `newdata`, `ncomp` and `intercept` are as in `MSEP`.

    Returns:
        `ValidationErrors`, whose `val` has a row for each estimate and a column for each count.

    >>> from rlinreg import RMSEP, data, plsr
    >>> RMSEP(plsr("mpg ~ .", data=data("mtcars"), ncomp=3, validation="LOO"))
           (Intercept)  1 comps  2 comps  3 comps
    CV           6.123    3.209    3.277    3.016
    adjCV        6.123    3.206    3.272    3.005
    """
    return _errors(fit, "RMSEP", estimate, newdata, ncomp, intercept)


@generic
def R2(
    fit: ComponentsFit,
    estimate: Estimates = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
) -> ValidationErrors:
    """One less `MSEP` over the response's variance: R's `pls::R2`.

    `fit`, `estimate`, `newdata`, `ncomp` and `intercept` are as in `MSEP`.

    Returns:
        `ValidationErrors`, whose `val` has a row for each estimate and a column for each count.

    >>> from rlinreg import R2, data, plsr
    >>> R2(plsr("mpg ~ .", data=data("mtcars"), ncomp=3, validation="LOO")).val.round(3)
        (Intercept)  1 comps  2 comps  3 comps
    CV       -0.066    0.707    0.695    0.742
    """
    return _errors(fit, "R2", estimate, newdata, ncomp, intercept)


@generic
def validationplot(
    fit: ComponentsFit,
    val_type: Statistic = "RMSEP",
    estimate: Estimates = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
    **options: Any,
) -> "Axes":
    """Draw the error of prediction against the count of components: R's `validationplot`.

    `fit`, `estimate`, `newdata`, `ncomp` and `intercept` are as in `MSEP`.

    Args:
        val_type: `"RMSEP"`, `"MSEP"` or `"R2"`.
        **options: `main`, `xlab`, `ylab`, `legendpos`, `ax` and a line's style.

    Returns:
        The Axes.

    >>> from rlinreg import data, pcr, validationplot
    >>> fit = pcr("mpg ~ .", data=data("mtcars"), scale=True, validation="CV")
    >>> validationplot(fit, val_type="MSEP").get_ylabel()
    'MSEP'
    """
    kind = checks.choice("val_type", val_type, get_args(Statistic))
    return _errors(fit, kind, estimate, newdata, ncomp, intercept).plot(**options)


def _errors(
    fit: ComponentsFit, kind: str, estimate: Any, newdata: Any, ncomp: Any, intercept: Any
) -> ValidationErrors:
    counts = read_counts(fit, ncomp)
    if checks.flag("intercept", intercept) and 0 not in counts:
        counts.insert(0, 0)
    known = _mean_squares(fit, newdata)
    if kind == "R2":
        known.pop("adjCV", None)
    names = _chosen(estimate, list(known))
    errors, variances = (np.array([known[name][part] for name in names]) for part in (0, 1))
    if kind == "R2":
        errors = 1 - ratio(errors, variances[:, None])
    values = np.sqrt(errors) if kind == "RMSEP" else errors
    table = pd.DataFrame(values[:, counts], names, count_labels(counts))
    return ValidationErrors(table, counts, kind, fit.response, tuple(departures(fit, max(counts))))


def _mean_squares(fit: ComponentsFit, newdata: Any) -> dict[str, tuple[Floats, float]]:
    """Each estimate that can be had, for 0, 1, 2, ... components, with its response's variance."""
    rows, folds = fit.tally.kept, fit.validation
    training, variance = fit.rss / rows, fit.rss[0] / rows
    known = {"train": (training, variance)}
    if folds:
        held_out = np.append(folds.PRESS0, folds.PRESS) / rows
        adjusted = held_out + np.append(0, training[1:] - folds.adj)
        known |= {"CV": (held_out, variance), "adjCV": (adjusted, variance)}
    if newdata is not None:
        test = reduced_test_set(fit, newdata)
        errors = test.rss(fit.regression.path()) / test.observations
        known["test"] = errors, total_squares(test) / test.observations
    return known


def _chosen(estimate: Any, known: list[str]) -> list[str]:
    if estimate is None:
        return ["test"] if "test" in known else known[1:] or known
    given = list(estimate) if pd.api.types.is_list_like(estimate) else [estimate]
    names = [checks.choice("estimate", each, get_args(Estimate)) for each in given or [None]]
    if "all" in names:
        return known
    for name in names:
        if name not in known:
            needs = "newdata" if name == "test" else 'a fit with validation="CV" or "LOO"'
            reason = "has no R2" if "CV" in known and name == "adjCV" else f"needs {needs}"
            raise RlinregError(f'The estimate "{name}" {reason}.')
    return names

"""The criteria of the subsets that `regsubsets` found, as a summary, a table and a plot."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.broom.tidy import tidy
from rlinreg.display.layout import Grid, blocks_text, note_blocks
from rlinreg.errors import DataError
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import plot, summary
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.models.subsets.fit import Subsets, logical_cells
from rlinreg.plots.subsets import draw_subsets
from rlinreg.porting import with_field_hints
from rlinreg.saving.withheld import Withheld

# The summary's field for each scale of the plot, and the sign that puts the best subset last.
_SCALES = {"bic": ("bic", -1), "Cp": ("cp", -1), "adjr2": ("adjr2", 1), "r2": ("rsq", 1)}


@register(summary, Subsets)
@with_field_hints
class SubsetsSummary:
    """The summary of `regsubsets`. With `all_best=False` it has only the best of each size.

    The criteria `rss`, `rsq`, `adjr2`, `cp` and `bic` are Series by the subsets' `id`, so that
    `coef(fit, result.bic.idxmin())` gives the best by BIC.

    Attributes:
        which: Whether each subset has each column, by `id` too.
        outmat: The same as it is printed: stars or, with `matrix_logical=True`, booleans.
        obj: The search itself.
    """

    def __init__(self, fit: Subsets, all_best: bool = True, matrix_logical: bool = False) -> None:
        places = np.arange(len(fit.sizes)) - fit.sizes.searchsorted(fit.sizes)
        self.obj, self._shown = fit, (places == 0) | checks.flag("all_best", all_best)
        self._is_logical = checks.flag("matrix_logical", matrix_logical)
        self._sizes, self._places = fit.sizes[self._shown], places[self._shown]
        self._rows, self._counts = fit.triangle.observations, self._sizes + fit.intercept

    @cached_property
    def which(self) -> pd.DataFrame:
        return pd.DataFrame(self.obj.members[self._shown], self.rss.index, self.obj.xnames)

    @cached_property
    def rss(self) -> pd.Series:
        return self._by_id(self.obj.rss[self._shown])

    @cached_property
    def rsq(self) -> pd.Series:
        return self._by_id(1 - self._unexplained())

    @cached_property
    def adjr2(self) -> pd.Series:
        unexplained = self._unexplained() * (self._rows - self.obj.intercept)
        return self._by_id(1 - ratio(unexplained, self._rows - self._counts))

    @cached_property
    def _full(self) -> LeastSquares:
        fit = self.obj
        return least_squares(fit.triangle.select(fit.columns), fit.tolerances[fit.columns])

    def _has_aliased_columns(self) -> bool:
        """A loaded search may lack the factor, and then has no Cp. Nor has a perfect fit."""
        is_known = not isinstance(self.obj.triangle.shifted, Withheld)
        return is_known and self._full.model_df < min(len(self.obj.columns), self._rows)

    @cached_property
    def cp(self) -> pd.Series:
        fit, full = self.obj, self._full
        variance = ratio(full.rss, self._rows - full.model_df)
        return self._by_id(ratio(fit.rss[self._shown], variance) - self._rows + 2 * self._counts)

    @cached_property
    def bic(self) -> pd.Series:
        """Less a constant, as in R."""
        with np.errstate(divide="ignore"):
            misfit = self._rows * np.log(self._unexplained())
        return self._by_id(misfit + self._counts * np.log(self._rows))

    def _unexplained(self) -> Floats:
        y = self.obj.triangle.unshifted()[int(self.obj.intercept) :, -1]
        return ratio(self.obj.rss[self._shown], y @ y)

    def _by_id(self, values: Floats) -> pd.Series:
        return pd.Series(values, self.obj.ids[self._shown])

    @property
    def outmat(self) -> pd.DataFrame:
        table = self.which.iloc[:, int(self.obj.intercept) :]
        return table if self._is_logical else table.map({True: "*", False: " "}.get)

    def __repr__(self) -> str:
        table = self.which.iloc[:, int(self.obj.intercept) :]
        names, columns = table.columns.tolist(), table.to_numpy().T
        if self._is_logical:
            cells = [logical_cells(column) for column in columns]
        else:
            # R sets text to the left, under its name.
            names = [name.ljust(3) for name in names]
            cells = [
                [('"*"' if each else '" "').ljust(len(name)) for each in column]
                for name, column in zip(names, columns, strict=True)
            ]
        labels = [f"{a}  ( {b + 1} )" for a, b in zip(self._sizes, self._places, strict=True)]
        notes = note_blocks([*self.obj.heading_notes(), *self._departures()])
        return blocks_text([*self.obj.heading(), Grid(labels, names, cells), *notes])

    def _departures(self) -> Iterator[str]:
        """Why R's subsets or criteria differ."""
        fit = self.obj
        if fit.recipe.spec.offsets:
            yield "The offset is used. R's regsubsets ignores it."
        if fit.forced_out:
            yield "Cp's variance is that of all columns. R miscounts its df under force_out."
        if self._has_aliased_columns():
            yield "Cp's variance has the df of the rank. R miscounts it with aliased columns."
        if fit.triangle.observations < fit.tally.kept:
            yield "Rows of zero weight are left out. R counts them in adjr2, cp and bic."
        if not fit.intercept and fit.recipe.spec.weights:
            yield "rsq, adjr2 and bic use the weighted total. R's total is unweighted."
        if fit.call.options["method"] != "exhaustive" and self._places.any():
            yield "The runners-up are each step's next best moves. R's can be other subsets."


@register(tidy, Subsets)
def _tidy(x: Subsets) -> pd.DataFrame:
    result = SubsetsSummary(x)
    names = ["r.squared", "adj.r.squared", "BIC", "mallows_cp"]
    criteria = pd.concat([result.rsq, result.adjr2, result.bic, result.cp], axis=1, keys=names)
    return pd.concat([result.which, criteria], axis=1)


@register(plot, Subsets)
def _plot(
    x: Subsets,
    labels: Sequence[str] | None = None,
    main: str | None = None,
    scale: str = "bic",
    ax: Any = None,
) -> Any:
    scale, result = checks.choice("scale", scale, _SCALES), SubsetsSummary(x)
    field, sign = _SCALES[scale]
    values = getattr(result, field).to_numpy()
    if np.isnan(values).all():
        raise DataError(
            f"{scale} is undefined, as the full model fits perfectly. Use another scale."
        )
    names = x.xnames if labels is None else labels
    if not pd.api.types.is_list_like(names) or len(names) != len(x.xnames):
        raise checks.refusal("labels", f"a list of {len(x.xnames)} names", labels)
    order = np.argsort(np.nan_to_num(sign * values, nan=-np.inf), stable=True)
    return draw_subsets(x.members[order], values[order], list(names), scale, main, ax)

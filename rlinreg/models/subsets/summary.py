"""The criteria of the subsets that `regsubsets` found, as a summary and a plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.display.layout import Grid, blocks_text
from rlinreg.errors import DataError
from rlinreg.generics.reports import plot, summary
from rlinreg.inference.distributions import ratio
from rlinreg.models.subsets.fit import Subsets, logical_cells
from rlinreg.plots.subsets import draw_subsets
from rlinreg.porting import with_field_hints
from rlinreg.solver.least_squares import least_squares
from rlinreg.solver.linear_algebra import upper_factor

# The summary's field for each scale of the plot, and the sign that puts the best subset last.
_SCALES = {"bic": ("bic", -1), "Cp": ("cp", -1), "adjr2": ("adjr2", 1), "r2": ("rsq", 1)}


@summary.register(Subsets)
@with_field_hints
class SubsetsSummary:
    """The summary of `regsubsets`. With `all_best=False` it has only the best of each size.

    The criteria `rss`, `rsq`, `adjr2`, `cp` and `bic` are Series by the subsets' `id`, so that
    `coef(fit, result.bic.idxmin())` gives the best by BIC.

    Attributes:
        which: Whether each subset has each column. As in R, its rows are labelled by size.
        outmat: The same as it is printed: stars or, with `matrix_logical=True`, booleans.
        obj: The search itself.
    """

    def __init__(self, fit: Subsets, all_best: bool = True, matrix_logical: bool = False) -> None:
        places = np.arange(len(fit.sizes)) - fit.sizes.searchsorted(fit.sizes)
        shown = (places == 0) | checks.flag("all_best", all_best)
        members, sizes, first = fit.members[shown], fit.sizes[shown], int(fit.intercept)
        self.obj, self.which = fit, pd.DataFrame(members, sizes, fit.xnames)
        self._is_logical = checks.flag("matrix_logical", matrix_logical)
        self._labels = [f"{a}  ( {b + 1} )" for a, b in zip(sizes, places[shown], strict=True)]

        rows, counts = fit.triangle.observations, sizes + first
        factor = fit.triangle.unshifted()[:, [*fit.columns, -1]]
        left = (upper_factor(factor[:, np.append(each, True)])[:, -1] for each in members)
        rss = np.array([np.square(y[k:]).sum() for y, k in zip(left, counts, strict=True)])
        rss[counts == rows] = 0
        unexplained = ratio(rss, np.square(factor[first:, -1]).sum())
        full = least_squares(fit.triangle.select(fit.columns), fit.tolerances[fit.columns])
        with np.errstate(divide="ignore"):
            bic = rows * np.log(unexplained) + counts * np.log(rows)
        self.rss, self.rsq, self.adjr2, self.cp, self.bic = (
            pd.Series(values, fit.ids[shown])
            for values in (
                rss,
                1 - unexplained,
                1 - ratio(unexplained * (rows - first), rows - counts),
                ratio(rss, ratio(full.rss, rows - full.model_df)) - rows + 2 * counts,
                bic,
            )
        )

    @property
    def outmat(self) -> pd.DataFrame:
        table = self.which.iloc[:, int(self.obj.intercept) :].set_axis(self._labels)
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
        return blocks_text([*self.obj.heading(), Grid(self._labels, names, cells)])


@plot.register(Subsets)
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

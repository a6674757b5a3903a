"""`regsubsets`, and the subsets that it finds."""

from dataclasses import dataclass, replace
from functools import partial
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd

from rlinreg import checks, limits
from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, Grid, blocks_text, note_blocks
from rlinreg.errors import DataError, FormulaError, RlinregError, listing, suggestion, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.matrix_form import MatrixForm, predictors_call
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.frame.table import DictTable
from rlinreg.frame.values import matrix
from rlinreg.linalg.dense import upper_factor
from rlinreg.linalg.least_squares import LeastSquares, echelon, least_squares
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.subsets.search import Method, search
from rlinreg.models.subsets.solver.sequential import Candidates
from rlinreg.porting import public
from rlinreg.rows.labels import Labelling
from rlinreg.selection.paths import ManyFits

if TYPE_CHECKING:
    from rlinreg.models.subsets.summary import SubsetsSummary

_MOST_OF_A_SIZE = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Subsets(ManyFits):
    """What `regsubsets` returns: the best subsets, by size and then from the best down.

    A subset's `id` is its row in the summary, counted from 1 as in R. With the default `nbest` and
    nothing forced in, that is its size. `coef`, `vcov` and `predict` take `id` or `size`, which
    means the best of that size. Without either they answer for every subset.
    """

    title = "a search from regsubsets()"
    advice = "Fit the columns of the subset that you choose with lm()."

    triangle: Triangle
    # The design's columns as R orders them: the intercept, forced in, free, and forced out.
    columns: Integers
    intercept: bool
    forced_in: int
    forced_out: int
    members: Mask
    rss: Floats

    @property
    def xnames(self) -> pd.Index:
        return self.design.names[self.columns]

    @property
    def sizes(self) -> Integers:
        """How many columns each subset has, beside the intercept."""
        return self.members.sum(axis=1) - self.intercept

    @property
    def ids(self) -> pd.Index:
        return pd.RangeIndex(1, len(self.members) + 1, name="id")

    @property
    def labelling(self) -> Labelling:
        return Labelling(self.ids)

    def solved(self, members: Mask) -> LeastSquares:
        """The fit of a subset, whose columns the search has found to be independent."""
        return least_squares(self.triangle.select(self.columns[members]), 0.0)

    def heading(self) -> list[Block]:
        names, options = self.xnames[int(self.intercept) :].tolist(), self.call.options
        places = np.arange(len(names))
        forced = (places < self.forced_in, places >= len(names) - self.forced_out)
        call = [] if self.call.form.takes_matrices else [f"Call: {wrapped(str(self.call))}"]
        return [
            "Subset selection object",
            *call,
            f"{len(names)} Variables " + " (and intercept)" * self.intercept,
            Grid(names, ["Forced in", "Forced out"], [logical_cells(each) for each in forced]),
            f"{options['nbest']} subsets of each size up to {self.sizes[-1]}",
            f"Selection Algorithm: {options['method']}",
        ]

    def heading_notes(self) -> list[str]:
        """Why R's heading differs."""
        notes = []
        if not self.design.intercept and not self.call.form.takes_matrices:
            notes.append("The formula has no intercept. R keeps one, and drops the first column.")
        if (np.diff(self.columns) < 0).any():
            notes.append("R marks the wrong columns as forced, since it reorders only their names.")
        return notes

    def __repr__(self) -> str:
        return blocks_text([*self.heading(), *note_blocks(self.heading_notes())])

    if TYPE_CHECKING:

        def summary(
            self, all_best: bool = True, matrix_logical: bool = False
        ) -> "SubsetsSummary": ...


def logical_cells(values: Mask) -> list[str]:
    return ["TRUE" if each else "FALSE" for each in values]


@public
def regsubsets(
    x: Any,
    y: Any = None,
    weights: Any = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Any = None,
    force_out: Any = None,
    intercept: bool = True,
    method: Method = "exhaustive",
    really_big: bool = False,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    contrasts: Any = None,
    env: Any = None,
) -> Subsets:
    """The subsets of columns with the least RSS, for each size: R's `leaps::regsubsets`.

    Call it as `regsubsets("y ~ .", data)` or as `regsubsets(x, y)`, where x has no column of ones.
    Each dummy of a factor is a column of its own. `data`, `weights`, `subset`, `na_action`,
    `contrasts` and `env` are as in `lm`.

    Args:
        x: The predictors, as a matrix or a table, or a formula.
        y: The response, or after a formula the table.
        nbest: How many subsets of each size to keep.
        nvmax: The largest size, counting the columns forced in. None means every size.
        force_in: Columns that every subset has: names, a mask, or positions counted from 0.
        force_out: Columns that no subset has.
        intercept: Whether every subset has an intercept. A formula can also leave it out.
        method: `"exhaustive"`, which is exact, `"forward"` or `"backward"`.
        really_big: Runs an exhaustive search that would be refused as too long.

    Returns:
        The `Subsets`, for `summary`, `plot`, `coef`, `vcov` and `predict`.

    >>> from rlinreg import coef, data, regsubsets, summary
    >>> best = regsubsets("mpg ~ .", data("mtcars"))
    >>> size = summary(best).bic.idxmin()
    >>> coef(best, size).round(2).to_dict()
    {'(Intercept)': 9.62, 'wt': -3.92, 'qsec': 1.23, 'am': 2.94}
    """
    return _lettered(predictors_call(_REGSUBSETS, locals())).fit()


def _lettered(call: Call) -> Call:
    """leaps names a matrix's columns a, b, c, if they have no names."""
    form, table = call.form, call.table
    if not isinstance(form, MatrixForm) or form.labels or len(form.names) > len(ascii_lowercase):
        return call
    names = tuple(ascii_lowercase[: len(form.names)])
    columns = {"y": table.column("y"), "X": matrix(table.column("X").data, names)}
    return replace(call, form=replace(form, names=names), table=DictTable(columns, table.index))


def _fit(call: Call) -> Subsets:
    model, options = prepare(call), call.options
    forced_in, free, forced_out = _roles(model)
    intercept = options["intercept"] and model.design.intercept
    fixed = [0] * intercept + forced_in
    triangle, tally, *_ = reduce_rows(model)
    candidates = _candidates(model, triangle.unshifted(), fixed, free)
    largest = _largest(model, candidates, len(forced_in), triangle.observations - len(fixed))
    best_subsets = search(
        candidates, largest, options["nbest"], options["method"], options["really_big"]
    )
    members = np.zeros((len(best_subsets.members), model.design.width), dtype=bool)
    members[:, fixed], members[:, candidates.columns] = True, best_subsets.members
    columns = np.array([*fixed, *free, *forced_out])
    forced = len(forced_in), len(forced_out)
    # With a column for every row, what is left is only rounding.
    rss = candidates.total * best_subsets.rss * (members.sum(axis=1) < triangle.observations)
    return Subsets.of(model, tally, triangle, columns, intercept, *forced, members[:, columns], rss)


def _roles(model: Prepared) -> tuple[list[int], list[int], list[int]]:
    """The design's columns that are forced in, free, and forced out."""
    first = int(model.design.intercept)
    names = model.design.names[first:]
    if not len(names):
        raise FormulaError("regsubsets() needs at least one predictor.")
    inside, outside = (_marked(key, model.call.options[key], names) for key in _FORCING)
    if (both := inside & outside).any():
        raise RlinregError(f"force_in and force_out both have {listing(names[both])}.")
    if (inside | outside).all():
        raise RlinregError("Every column is forced in or out, so there is nothing to choose.")
    places = first + np.arange(len(names))
    return [*places[inside]], [*places[~inside & ~outside]], [*places[outside]]


def _read_columns(name: str, given: Any) -> tuple[Any, ...] | None:
    if given is None:
        return None
    if (
        isinstance(given, pd.Series)
        and given.dtype == bool
        and given.index.inferred_type == "string"
    ):
        return tuple(given.index[given])
    if isinstance(given, dict) or getattr(given, "ndim", 1) > 1:
        raise checks.refusal(name, "names, positions or a mask of columns", given)
    items = given if pd.api.types.is_list_like(given) else [given]
    return tuple(each.item() if isinstance(each, np.generic) else each for each in items)


def _marked(key: str, given: tuple[Any, ...] | None, names: pd.Index) -> Mask:
    if given and all(isinstance(each, bool) for each in given):
        if len(given) != len(names):
            raise RlinregError(f"As a mask, {key} needs a value for each of {len(names)} columns.")
        return np.array(given)
    marked = np.zeros(len(names), dtype=bool)
    for each in given or ():
        if not isinstance(each, str):
            marked[checks.count(f"A position in {key}", each, 0, len(names) - 1)] = True
        elif each in names:
            marked |= names == each
        else:
            advice = suggestion(each, names) or f" The columns are {listing(names)}."
            raise RlinregError(f"{key} names {listing([each])}, which is no column.{advice}")
    return marked


def _candidates(model: Prepared, factor: Floats, fixed: list[int], free: list[int]) -> Candidates:
    kept = echelon(upper_factor(factor[:, [*fixed, -1]]), model.tolerances[fixed]).kept
    if len(kept) < len(fixed):
        aliased = model.design.names[fixed].delete(kept)
        raise DataError(f"force_in has {listing(aliased)}, which the others alias. Leave it out.")
    candidates = Candidates.of(factor, fixed, free, model.tolerances)
    if not len(candidates.columns):
        raise DataError("There is nothing to choose: each free column is constant or aliased.")
    return candidates


def _largest(model: Prepared, candidates: Candidates, forced: int, spare_rows: int) -> int:
    """The most free columns that a subset can have."""
    nvmax, kept = model.call.options["nvmax"], candidates.independent()
    if nvmax is not None and nvmax <= forced:
        raise RlinregError(f"nvmax counts the columns forced in, so it must be over {forced}.")
    if model.call.options["method"] == "backward" and len(kept) < len(candidates.columns):
        if len(kept) >= spare_rows:
            raise DataError('A backward search needs more rows than columns. Use method="forward".')
        aliased = model.design.names[candidates.columns].delete(kept)
        warn(f"The backward search starts without {listing(aliased)}, which the others alias.")
    return len(kept) if nvmax is None else min(nvmax - forced, len(kept))


_FORCING = dict.fromkeys(("force_in", "force_out"), _read_columns)
_REGSUBSETS = Fitter(
    regsubsets,
    _fit,
    {
        "nbest": partial(checks.count, lowest=1, highest=_MOST_OF_A_SIZE),
        "nvmax": checks.optional(checks.count, lowest=1, highest=limits.COLUMNS),
        **_FORCING,
        "intercept": checks.flag,
        "method": partial(checks.choice, options=get_args(Method)),
        "really_big": checks.flag,
    },
)

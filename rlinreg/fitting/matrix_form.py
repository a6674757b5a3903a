"""The matrix form, y and X, read as a model with one matrix variable."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.specification import INTERCEPT, Design, name_index
from rlinreg.design.variables import Variable
from rlinreg.errors import DataError, RlinregError, listing
from rlinreg.fitting.call import Call, Fitter, Form
from rlinreg.formula import syntax
from rlinreg.formula.parser import parse_formula
from rlinreg.frame.columns import read_object
from rlinreg.frame.fitted_types import changed_type
from rlinreg.frame.table import DictTable, row_labels, snapshot
from rlinreg.frame.values import CODED, TIMES, Kind, Value, matrix
from rlinreg.rows.labels import PerRow
from rlinreg.rows.sources import is_partitioned

_FORMULAS = {
    (True, True): parse_formula("y ~ X"),
    (False, True): parse_formula("y ~ 0 + X"),
    (True, False): parse_formula("y ~ 1"),
    (False, False): parse_formula("y ~ 0"),
}


def either_form(fitter: Fitter, given: Mapping[str, Any]) -> Call:
    """The call of a function that takes `formula` and `data`, or in their places `y` and `X`."""
    usage = f'Call {fitter.name}("y ~ x", data=df) or {fitter.name}(y, X).'
    formula, y, data, x = (given[name] for name in ("formula", "y", "data", "X"))
    if (formula is not None and y is not None) or (data is not None and x is not None):
        raise RlinregError(f"The formula form and the matrix form cannot be mixed. {usage}")
    model, table = y if formula is None else formula, x if data is None else data
    if isinstance(model, str):
        if given["intercept"] is not None:
            raise RlinregError("intercept= is for the matrix form. In a formula, write y ~ 0 + x.")
        return fitter.call(model, table, given)
    if model is None or table is None:
        raise RlinregError(f"{fitter.name}() needs a formula in quotes, or both y and X. {usage}")
    if isinstance(table, str):
        raise RlinregError(f"The formula comes first. {usage}")
    intercept = given["intercept"] is None or checks.flag("intercept", given["intercept"])
    return matrix_call(fitter, model, table, intercept).changed(given)


def predictors_call(fitter: Fitter, given: Mapping[str, Any]) -> Call:
    """The call of a function that, as R's do, takes `x` with no column of ones, and then `y`.

    In their places it takes a formula and a table, which may also be given as `data`.
    """
    x, y, data = given["x"], given["y"], given["data"]
    usage = f'Call {fitter.name}(x, y) or {fitter.name}("y ~ .", data=df).'
    if isinstance(x, str) and (y is None or data is None):
        return fitter.call(x, y if data is None else data, given)
    if x is None or y is None or data is not None or isinstance(y, str):
        raise RlinregError(f"{fitter.name}() needs x and y, or a formula and a table. {usage}")
    y, _, (numbers, labels, index, times) = _read_both(y, x)
    names = labels or tuple(f"V{n + 1}" for n in range(numbers.shape[1]))
    table = DictTable({"y": y, "X": matrix(numbers, names)}, index)
    # The design's columns begin with the intercept, which x lacks.
    form = PredictorsForm(True, names, labels, {at + 1: time for at, time in times.items()})
    return Call(fitter, _FORMULAS[True, bool(names)], table, form=form).changed(given)


def _read_both(y: Any, x: Any) -> tuple[Any, Value, "Matrix"]:
    _check_is_array(y, "y")
    y = snapshot(y)
    read, response = read_matrix(x, keep=True), read_object(y, "y")
    if response.size != (rows := len(read.numbers)):
        raise DataError(
            f"The lengths differ: y has {response.size:,} values and X has {rows:,} rows."
        )
    return y, response, read


def matrix_call(fitter: Fitter, y: Any, x: Any, intercept: bool) -> Call:
    y, response, (numbers, labels, index, times) = _read_both(y, x)
    or_else = ", or pass intercept=False to fit without one"
    columns = _without_ones(numbers, or_else) if intercept else numbers
    names = labels[intercept:] if labels else tuple(f"x{n + 1}" for n in range(columns.shape[1]))
    y_label = y.columns[0] if isinstance(y, pd.DataFrame) and y.shape[1] else 0
    form = MatrixForm(
        intercept, names, labels, times, (y_label,) if response.data.ndim > 1 else None
    )
    table = DictTable({"y": y, "X": matrix(columns, names)}, index)
    return Call(fitter, _FORMULAS[intercept, bool(names)], table, form=form)


@dataclass(frozen=True)
class MatrixForm(Form):
    """`names` are those of the slopes, and `labels` those that X's columns came with."""

    takes_matrices = True
    starts_with_ones = True

    intercept: bool
    names: tuple[str, ...]
    labels: tuple[str, ...] | None
    times: dict[int, Variable]
    response_columns: tuple[Any, ...] | None = None

    def shown(self, formula: str, data: str | None) -> dict[str, str | None]:
        return {"y": "y", "X": "X", "intercept": None if self.intercept else "FALSE"}

    def named(self, design: Design) -> Design:
        return _NamedColumns(design.intercept, design.variables, design.terms, self)

    def open(self, newdata: Any) -> DictTable:
        numbers, labels, index, times = read_matrix(newdata)
        self._check_width(numbers)
        numbers = in_order(numbers, labels, self.labels, self.starts_with_ones)
        if index is not None or times:
            _check_times(self.times, times)
        index = pd.RangeIndex(len(numbers)) if index is None else index
        return DictTable({"X": matrix(self._slopes_of(numbers), self.names)}, index)

    def _check_width(self, x: Floats) -> None:
        check_width(x, self.intercept + len(self.names))

    def _slopes_of(self, x: Floats) -> Floats:
        return _without_ones(x) if self.intercept else x

    def shaped(self, predictions: PerRow, newdata: Any) -> Any:
        is_labelled = newdata is None or isinstance(newdata, pd.DataFrame | pd.Series)
        return predictions if is_labelled else predictions.to_numpy(copy=True)

    def require_formula(self, purpose: str) -> None:
        raise RlinregError(
            f"{purpose} needs a fit made from a formula, and this one is of the matrix form. "
            'Put the columns in a DataFrame and fit "y ~ .".'
        )


@dataclass(frozen=True)
class PredictorsForm(MatrixForm):
    """The matrix form whose x has only the predictors."""

    starts_with_ones = False

    def shown(self, formula: str, data: str | None) -> dict[str, str | None]:
        return {"x": "x", "y": "y"}

    def open(self, newdata: Any) -> DictTable:
        """As in R, a vector with a value for each of several predictors is one row."""
        if (width := len(self.names)) > 1 and getattr(newdata, "shape", None) == (width,):
            is_labelled = isinstance(newdata, pd.Series)
            newdata = newdata.to_frame().T.infer_objects() if is_labelled else [list(newdata)]
        return super().open(newdata)

    def _check_width(self, x: Floats) -> None:
        if x.shape[1] != (width := len(self.names)):
            advice = " For one row, pass [x]." * (x.shape == (width, 1))
            raise DataError(f"x has {x.shape[1]:,} columns, but the fit's had {width:,}.{advice}")

    def _slopes_of(self, x: Floats) -> Floats:
        return x


@dataclass(frozen=True, eq=False)
class _NamedColumns(Design):
    """Each of X's columns keeps its own name, and counts as a term."""

    is_of_formula = False

    form: MatrixForm

    @property
    def times(self) -> dict[int, Variable]:
        return self.form.times

    @cached_property
    def names(self) -> pd.Index:
        return name_index([INTERCEPT] * self.intercept + [*self.form.names])

    def column_names(self, text: str) -> tuple[str, ...]:
        return self.form.names

    def labelled_spans(self) -> list[tuple[str, range]]:
        return [
            (name, range(at, at + 1)) for at, name in enumerate(self.form.names, self.intercept)
        ]


def _check_is_array(given: Any, name: str) -> None:
    is_array = pd.api.types.is_list_like(given) or hasattr(given, "to_pandas")
    if is_partitioned(given) or isinstance(given, Mapping) or not is_array:
        kind = "a Dask collection" if is_partitioned(given) else f"a {type(given).__name__}"
        raise DataError(
            f"{name} must be an array of numbers in memory, not {kind}. For a table, use a "
            'formula in quotes, as in linreg("y ~ .", data=df).'
        )


class Matrix(NamedTuple):
    """X's numbers, its column labels and index if it has any, and its columns that were times."""

    numbers: Floats
    labels: tuple[str, ...] | None
    rows: pd.Index | None
    times: dict[int, Variable]


def read_matrix(given: Any, name: str = "X", keep: bool = False) -> Matrix:
    """A vector is one column. `keep` is for a matrix that outlives the call."""
    _check_is_array(given, name)
    if keep or not isinstance(given, np.ndarray | pd.DataFrame):
        given = snapshot(given)
    value = read_object(given, name)
    if value.kind in CODED:
        raise DataError(
            f"{name} must hold numbers, not {value.kind.value} ({listing(value.labels, 3)})."
        )
    has_names = isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex)
    numbers = value.data if value.data.ndim > 1 else value.data[:, None]
    if keep and isinstance(given, pd.DataFrame | pd.Series) and not numbers.flags.owndata:
        # pandas guards a view against later edits only while an object of its own refers to it.
        numbers = numbers.copy(order="K")
    times = _times_in(pd.DataFrame(given)) if value.unit or value.kind in TIMES else {}
    return Matrix(numbers, value.labels if has_names else None, row_labels(given), times)


def _times_in(table: pd.DataFrame) -> dict[int, Variable]:
    columns = [(syntax.name(str(label)), read_object(each, "X")) for label, each in table.items()]
    return {at: Variable.of(*each) for at, each in enumerate(columns) if each[1].kind in TIMES}


def _check_times(fitted: dict[int, Variable], given: dict[int, Variable]) -> None:
    was, now = ({each.node: each.kind for each in side.values()} for side in (fitted, given))
    for node in was | now:
        if was.get(node) is not now.get(node):
            raise changed_type(node, was.get(node, Kind.NUMBER), now.get(node, Kind.NUMBER))


def check_ones(x: Floats, or_else: str = "") -> None:
    first = x[:, :1]
    if not x.shape[1] or not np.isnan(first[first != 1]).all():
        raise DataError(
            "The first column of X must be all ones, for the intercept. Add it with "
            f"np.column_stack([np.ones(len(X)), X]){or_else}."
        )


def _without_ones(x: Floats, or_else: str = "") -> Floats:
    check_ones(x, or_else)
    gaps = np.isnan(x[:, :1])
    # A row that is missing altogether stays missing without its first column.
    return np.where(gaps, np.nan, x[:, 1:]) if gaps.any() else x[:, 1:]


def in_order(
    x: Floats,
    labels: tuple[str, ...] | None,
    wanted: tuple[str, ...] | None,
    starts_with_ones: bool = True,
) -> Floats:
    """X with its columns in the wanted order, when both sides name them."""
    if labels and wanted is None:
        # As pandas numbers the columns of a bare array.
        numbered = tuple(map(str, range(len(labels))))
        wanted = numbered if set(labels) == set(numbered) else None
    if labels is None or wanted is None or labels == wanted or len(labels) != len(wanted):
        return x
    places: defaultdict[str, list[int]] = defaultdict(list)
    for at, label in enumerate(labels):
        places[label].append(at)
    # The column of ones goes by many names.
    if starts_with_ones and labels[0] not in wanted and (x[:, 0] == 1).all():
        places[wanted[0]].insert(0, 0)
    # Columns that share a name are matched in turn.
    order, absent = [], []
    for label in wanted:
        if places[label]:
            order.append(places[label].pop(0))
        else:
            absent.append(label)
    if absent:
        raise DataError(
            f"X has no column {listing(absent)}. Rename its columns, or pass X.to_numpy() to "
            "match them by position."
        )
    return x[:, order]


def check_width(x: Floats, width: int) -> None:
    if x.shape[1] != width:
        advice = " Is its first column of ones missing?" if x.shape[1] == width - 1 else ""
        if x.shape == (width, 1):
            advice = " For one row, pass [X] or X.reshape(1, -1)."
        raise DataError(
            f"X has {x.shape[1]:,} columns, but there are {width:,} coefficients.{advice}"
        )

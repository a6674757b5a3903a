"""Read the matrix form, y and X, as a model with one term that holds X's columns."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, listing
from rlinreg.formula.parser import parse_formula
from rlinreg.frame.columns import read_object
from rlinreg.frame.table import DictTable, row_labels, snapshot
from rlinreg.frame.values import CODED, Kind, Value
from rlinreg.model.request import MatrixForm, Request

_FORMULAS = {
    (True, True): parse_formula("y ~ X"),
    (False, True): parse_formula("y ~ 0 + X"),
    (True, False): parse_formula("y ~ 1"),
    (False, False): parse_formula("y ~ 0"),
}


def _check_is_array(given: Any, name: str) -> None:
    is_array = pd.api.types.is_list_like(given) or hasattr(given, "to_pandas")
    if hasattr(given, "dask") or isinstance(given, Mapping) or not is_array:
        kind = "a Dask collection" if hasattr(given, "dask") else f"a {type(given).__name__}"
        raise DataError(
            f"{name} must be an array of numbers in memory, not {kind}. For a table, use a "
            'formula in quotes, as in linreg("y ~ .", data=df).'
        )


def read_matrix(
    given: Any, name: str = "X", keep: bool = False
) -> tuple[Floats, tuple[str, ...] | None, pd.Index | None]:
    """X's numbers, with its column labels and index if it has any. A vector is one column."""
    _check_is_array(given, name)
    if keep or not isinstance(given, np.ndarray | pd.DataFrame):
        given = snapshot(given)
    value = read_object(given, name)
    if value.kind in CODED:
        raise DataError(
            f"{name} must hold numbers, not {value.kind.value} ({listing(value.labels, 3)})."
        )
    has_names = isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex)
    matrix = value.data if value.data.ndim > 1 else value.data[:, None]
    return matrix, value.labels if has_names else None, row_labels(given)


def check_ones(x: Floats, or_else: str = "") -> None:
    first = x[:, :1]
    if not x.shape[1] or not ((first == 1) | np.isnan(first)).all():
        raise DataError(
            "The first column of X must be all ones, for the intercept. Add it with "
            f"np.column_stack([np.ones(len(X)), X]){or_else}."
        )


def _without_ones(x: Floats, or_else: str = "") -> Floats:
    check_ones(x, or_else)
    gaps = np.isnan(x[:, :1])
    # A row that is missing altogether stays missing without its first column.
    return np.where(gaps, np.nan, x[:, 1:]) if gaps.any() else x[:, 1:]


def matrix_request(function: str, y: Any, x: Any, intercept: bool, **settings: Any) -> Request:
    _check_is_array(y, "y")
    y = snapshot(y)
    matrix, labels, index = read_matrix(x, keep=True)
    response = read_object(y, "y")
    if response.size != len(matrix):
        raise DataError(
            f"The lengths differ: y has {response.size:,} values and X has {len(matrix):,} rows."
        )
    or_else = ", or pass intercept=False to fit without one"
    columns = _without_ones(matrix, or_else) if intercept else matrix
    if labels:
        names = labels[1:] if intercept else labels
    else:
        names = tuple(f"x{n + 1}" for n in range(columns.shape[1]))
    y_label = y.columns[0] if isinstance(y, pd.DataFrame) and y.shape[1] else 0
    form = MatrixForm(labels, (y_label,) if response.data.ndim > 1 else None)
    table = DictTable({"y": y, "X": Value(columns, Kind.COLUMNS, names)}, index)
    formula = _FORMULAS[intercept, bool(names)]
    return Request(function, formula, table, matrix_form=form, **settings)


def in_order(x: Floats, labels: tuple[str, ...] | None, wanted: tuple[str, ...] | None) -> Floats:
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
    if labels[0] not in wanted and (x[:, 0] == 1).all():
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


def new_matrix_table(form: MatrixForm, given: Any, design: Design) -> DictTable:
    matrix, labels, index = read_matrix(given)
    check_width(matrix, design.width)
    matrix = in_order(matrix, labels, form.x_labels)
    columns = _without_ones(matrix) if design.intercept else matrix
    names = design.variables["X"].columns if design.terms else ()
    index = pd.RangeIndex(len(matrix)) if index is None else index
    return DictTable({"X": Value(columns, Kind.COLUMNS, names)}, index)

"""Read a column, or any other Python value, as an R value."""

import datetime
import numbers
from decimal import Decimal
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlinreg import limits
from rlinreg.errors import DataError, LimitError, RlinregError
from rlinreg.frame import foreign, times
from rlinreg.frame.factors import SHORT, as_factor, codes_among, factor_of, recoded
from rlinreg.frame.values import CODED, TIMES, Kind, Value, matrix

NUMPY_KINDS = {"f": Kind.NUMBER, "i": Kind.INTEGER, "u": Kind.INTEGER, "b": Kind.LOGICAL}
_INFERRED_KINDS = {
    **dict.fromkeys(["floating", "decimal", "mixed-integer-float"], Kind.NUMBER),
    "integer": Kind.INTEGER,
    "boolean": Kind.LOGICAL,
}
_NUMBER_TYPES = (numbers.Real, Decimal, np.bool_)


def as_float64(data: NDArray[np.float64], dtype: Any) -> Value:
    """The float64 form of a column of NumPy's, or of a nullable column like one."""
    if dtype.kind == "f" and (size := getattr(dtype, "itemsize", 8)) < 8:
        return Value(data, unit=f"float{8 * size}")
    return Value(data, NUMPY_KINDS[dtype.kind])


def read_column(column: pd.Series, name: str) -> Value:
    """Numbers become float64, without a copy where they already are."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in NUMPY_KINDS:
        return as_float64(column.to_numpy().astype(float, copy=False), dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        return _categorical(cast(pd.Categorical, column.array), name)
    if isinstance(dtype, pd.SparseDtype):
        return read_column(pd.Series(np.asarray(column)), name)
    if dtype.kind in NUMPY_KINDS:
        return as_float64(column.to_numpy(dtype=float, na_value=np.nan), dtype)
    if isinstance(dtype, pd.ArrowDtype):
        if dtype.kind == "M" and dtype.type is datetime.date:
            return _dates(column.astype("datetime64[s]"))
        return read_column(foreign.to_pandas(column.array.__arrow_array__(), name), name)
    if dtype.kind == "M":
        return times.read_instants(column)
    if dtype.kind == "m":
        return times.duration(column.to_numpy() / np.timedelta64(1, "s"))
    if dtype.type is str:
        return _text(column)
    return _objects(column.astype(object), name)


def python_list(values: pd.Series | pd.Index) -> list[Any]:
    """As `tolist`, which is slow for text that Arrow holds."""
    array: Any = values.array
    if isinstance(array, pd.arrays.ArrowStringArray):
        text = array.__arrow_array__()
        if not text.null_count:
            return text.to_pylist()
    return values.tolist()


def _text(column: pd.Series) -> Value:
    if len(column) > SHORT:
        codes, distinct = column.array.factorize()
        return Value(codes, Kind.TEXT, tuple(map(str, distinct.tolist())))
    cells = python_list(column)
    labels = [cell for cell in dict.fromkeys(cells) if isinstance(cell, str)]
    return Value(codes_among(labels, cells), Kind.TEXT, tuple(map(str, labels)))


def _dates(days: Any) -> Value:
    return times.dates(times.read_instants(pd.Series(days)).data)


def _timestamps(column: pd.Series, name: str) -> Value:
    """Python's or NumPy's, each with a zone of its own or with none."""
    zones = [getattr(each, "tzinfo", None) for each in column]
    if not any(zones):
        return times.read_instants(column.astype("datetime64[us]"))
    if not all(zones):
        raise DataError(
            f"{name} mixes timestamps that have a time zone with timestamps that have none. Give "
            "each its zone, or convert with pd.to_datetime(..., utc=True) if the latter are in UTC."
        )
    names = set(map(times.zone_name, filter(None, zones)))
    value = times.read_instants(column.astype("datetime64[us, UTC]"))
    return value._replace(unit=names.pop()) if len(names) == 1 else value


def _categorical(column: pd.Categorical, name: str) -> Value:
    categories = column.categories
    keys = python_list(categories)
    if categories.inferred_type in ("floating", "boolean", "datetime64"):
        spelled = as_factor(read_column(pd.Series(categories), name))
        labels = [spelled.labels[code] for code in spelled.data]
    else:
        labels = [str(category) for category in keys]
    factor = factor_of(column.codes.astype(np.intp), labels, keys)
    return factor._replace(kind=Kind.ORDERED) if column.ordered else factor


def _objects(column: pd.Series, name: str) -> Value:
    """A column of Python objects is whatever its values are, missing ones aside."""
    if pd.api.types.infer_dtype(column) == "string":
        return _text(column)
    present = column.notna().to_numpy()
    found = column[present]
    inferred = pd.api.types.infer_dtype(found)
    types = set(map(type, found))
    if not types:
        return Value(np.full(len(column), np.nan), Kind.MISSING)
    if np.timedelta64 not in types and all(issubclass(each, _NUMBER_TYPES) for each in types):
        value = Value(_floats(found, name), _INFERRED_KINDS.get(inferred, Kind.NUMBER))
    elif types == {datetime.date}:
        value = _dates(found.to_numpy().astype("datetime64[D]"))
    elif inferred in ("datetime", "datetime64"):
        value = _timestamps(found, name)
    elif inferred in ("timedelta", "timedelta64"):
        value = read_column(pd.to_timedelta(found), name)
    elif all(issubclass(each, (str, *_NUMBER_TYPES)) for each in types):
        value = _text(found.map(str))
    else:
        held = " and ".join(sorted(each.__name__ for each in types))
        raise DataError(
            f"{name} holds values of type {held}. Convert it to numbers, text, booleans or dates."
        )
    if value.kind in CODED:
        return value.holding(recoded(np.where(present, present.cumsum() - 1, -1), value.data))
    data = np.full(len(column), np.nan)
    data[present] = value.data
    return value.holding(data)


def _floats(column: pd.Series, name: str) -> NDArray[np.float64]:
    try:
        return column.to_numpy(dtype=float)
    except OverflowError:
        raise DataError(
            f"{name} holds a number too large for floating point. Rescale it."
        ) from None


def read_object(thing: Any, name: str) -> Value:
    """A scalar, a sequence, or a 2-D array or DataFrame of numbers."""
    if isinstance(thing, pd.Series):
        return read_column(thing, name)
    if isinstance(thing, Value):
        return thing
    try:
        return _object(foreign.to_pandas(thing, name) if foreign.is_foreign(thing) else thing, name)
    except RlinregError:
        raise
    except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
        raise DataError(
            f"{name}, a {type(thing).__name__}, cannot be read ({error}). Give a list, a NumPy "
            "array or a Series of numbers, text, booleans or dates."
        ) from None


def _object(thing: Any, name: str) -> Value:
    if isinstance(thing, pd.DataFrame):
        return _frame(thing, name)._replace(labels=tuple(map(str, thing.columns)))
    if isinstance(thing, np.ma.MaskedArray):
        thing = np.where(np.ma.getmaskarray(thing), np.array(None), thing.data)
    if isinstance(thing, np.ndarray | np.datetime64):
        return _array(np.asarray(thing), name)
    if isinstance(thing, list | tuple) and thing and pd.api.types.is_list_like(thing[0]):
        return _array(np.array(thing, dtype=object), name)
    if isinstance(thing, range) and thing[limits.SEQUENCE_LENGTH :]:
        raise LimitError(f"{name} is longer than the limit of {limits.SEQUENCE_LENGTH:,}.")
    listed = thing if pd.api.types.is_list_like(thing) else [thing]
    return read_column(pd.Series(listed), name)


def _array(array: NDArray[Any], name: str) -> Value:
    if array.ndim > 2:
        raise DataError(f"{name} has {array.ndim} dimensions. Give a vector or a matrix.")
    if array.dtype.names:
        raise DataError(f"{name} is a structured array. Convert it with pd.DataFrame.")
    array = np.atleast_1d(array)
    if array.dtype.kind in NUMPY_KINDS:
        data = array.astype(float, copy=False)
        return matrix(data) if array.ndim == 2 else as_float64(data, array.dtype)
    if array.ndim == 2:
        return _frame(pd.DataFrame(array), name)
    if array.dtype == "datetime64[D]":
        return _dates(array)
    return read_column(pd.Series(array), name)


def _frame(frame: pd.DataFrame, name: str) -> Value:
    if all(isinstance(d, np.dtype) and d.kind in NUMPY_KINDS for d in set(frame.dtypes)):
        return matrix(frame.to_numpy(dtype=float))
    data = np.empty(frame.shape, order="F")
    units = []
    for position, (label, column) in enumerate(frame.items()):
        value = read_column(column, f"Column {label!r} of {name}")
        if value.kind in CODED:
            raise DataError(
                f"Column {label!r} of {name} holds {value.kind.value}, and a matrix holds only "
                "numbers. Convert it, or name it in a formula, which codes factors for you."
            )
        data[:, position] = value.data
        if value.kind in TIMES:
            units.append(f"{value.kind.value} in {label!r}")
    return matrix(data)._replace(unit=", ".join(sorted(units)))

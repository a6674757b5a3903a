"""Read a column, or any other Python value, as an R value."""

import datetime
import numbers
from decimal import Decimal
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rlinreg import limits
from rlinreg.errors import DataError, LimitError
from rlinreg.frame.factors import as_factor, factor_of, recoded
from rlinreg.frame.values import CODED, Kind, Value, matrix

NUMPY_KINDS = {"f": Kind.NUMBER, "i": Kind.INTEGER, "u": Kind.INTEGER, "b": Kind.LOGICAL}
_INFERRED_KINDS = {
    **dict.fromkeys(["floating", "decimal", "mixed-integer-float"], Kind.NUMBER),
    "integer": Kind.INTEGER,
    "boolean": Kind.LOGICAL,
}
_NUMBER_TYPES = (numbers.Real, Decimal, np.bool_)


def read_column(column: pd.Series, name: str) -> Value:
    """Numbers become float64, without a copy where they already are."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in NUMPY_KINDS:
        return Value(column.to_numpy().astype(float, copy=False), NUMPY_KINDS[dtype.kind])
    if isinstance(dtype, pd.CategoricalDtype):
        return _categorical(cast(pd.Categorical, column.array), name)
    if dtype.kind in NUMPY_KINDS:
        return Value(column.to_numpy(dtype=float, na_value=np.nan), NUMPY_KINDS[dtype.kind])
    if isinstance(dtype, pd.ArrowDtype):
        if dtype.kind == "M" and dtype.type is datetime.date:
            return _time(column.astype("datetime64[s]"), Kind.DATE)
        return read_column(column.array.__arrow_array__().to_pandas(), name)
    if dtype.kind == "M":
        return _time(column, Kind.TIMESTAMP)
    if dtype.kind == "m":
        return Value(column.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan))
    if dtype.type is str:
        return _text(column)
    return _objects(column.astype(object), name)


def _text(column: pd.Series) -> Value:
    codes, labels = column.array.factorize()
    return Value(codes, Kind.TEXT, tuple(map(str, labels.tolist())))


def _time(column: pd.Series, kind: Kind) -> Value:
    zone = column.dt.tz
    moments = (column.dt.tz_convert(None) if zone else column).to_numpy(f"M8[{column.dt.unit}]")
    unit = np.timedelta64(1, "D" if kind is Kind.DATE else "s")
    return Value((moments - np.datetime64(0, "s")) / unit, kind, keys=(zone,))


def _categorical(column: pd.Categorical, name: str) -> Value:
    categories = column.categories
    keys = categories.tolist()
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
    if all(issubclass(each, _NUMBER_TYPES) for each in types):
        value = Value(_floats(found, name), _INFERRED_KINDS.get(inferred, Kind.NUMBER))
    elif types == {datetime.date}:
        value = _time(pd.Series(found.to_numpy().astype("datetime64[D]")), Kind.DATE)
    elif inferred in ("datetime", "datetime64"):
        value = _time(found.astype("datetime64[us, UTC]"), Kind.TIMESTAMP)
    elif inferred == "timedelta":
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
    if isinstance(thing, pd.DataFrame):
        return matrix(_frame_numbers(thing, name), [str(label) for label in thing.columns])
    if isinstance(thing, np.ma.MaskedArray):
        thing = np.where(np.ma.getmaskarray(thing), np.array(None), thing.data)
    if isinstance(thing, np.ndarray):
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
        kind = Kind.MATRIX if array.ndim == 2 else NUMPY_KINDS[array.dtype.kind]
        return Value(array.astype(float, copy=False), kind)
    if array.ndim == 2:
        return matrix(_frame_numbers(pd.DataFrame(array), name))
    if array.dtype == "datetime64[D]":
        return _time(pd.Series(array), Kind.DATE)
    return read_column(pd.Series(array), name)


def _frame_numbers(frame: pd.DataFrame, name: str) -> NDArray[np.float64]:
    if all(isinstance(d, np.dtype) and d.kind in NUMPY_KINDS for d in set(frame.dtypes)):
        return frame.to_numpy(dtype=float)
    data = np.empty(frame.shape, order="F")
    for position, (label, column) in enumerate(frame.items()):
        value = read_column(column, f"Column {label!r} of {name}")
        if value.kind in CODED:
            raise DataError(
                f"Column {label!r} of {name} holds {value.kind.value}, and a matrix holds only "
                "numbers. Convert it, or name it in a formula, which codes factors for you."
            )
        data[:, position] = value.data
    return data

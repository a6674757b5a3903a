"""Turn the columns and tables of Polars and PyArrow into pandas'. Polars needs no PyArrow here."""

from typing import Any

import numpy as np
import pandas as pd

from rlinreg.errors import DataError
from rlinreg.frame.collation import sort_key


def _library(thing: Any) -> str:
    libraries = {each.__module__.partition(".")[0] for each in type(thing).__mro__}
    return next((name for name in ("polars", "pyarrow") if name in libraries), "")


def is_foreign(thing: Any) -> bool:
    return hasattr(thing, "to_pandas") and bool(_library(thing))


def is_foreign_table(thing: Any) -> bool:
    return is_foreign(thing) and hasattr(thing, "columns")


def column_names(table: Any) -> list[str]:
    return table.columns if _library(table) == "polars" else table.column_names


def index_columns(table: Any) -> list[str]:
    """The columns in which Arrow stores the index of the pandas DataFrame that it came from."""
    stored = getattr(table.schema, "pandas_metadata", None) or {}
    return [name for name in stored.get("index_columns", ()) if isinstance(name, str)]


def to_pandas(thing: Any, name: str = "A column") -> Any:
    """A Series or DataFrame, marked as having no row labels of its own."""
    converted: pd.Series | pd.DataFrame
    if is_foreign_table(thing):
        names = column_names(thing)
        columns = map(to_pandas, thing.columns if _library(thing) == "pyarrow" else thing, names)
        converted = pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)
    else:
        converted = _from_polars(thing) if _library(thing) == "polars" else _from_arrow(thing, name)
    converted.attrs["has_row_labels"] = False
    return converted


def _from_arrow(column: Any, name: str) -> pd.Series:
    import pyarrow as pa  # type: ignore[import-untyped]

    try:
        if pa.types.is_integer(column.type) and column.null_count:
            return _integers(column.fill_null(0).to_numpy(), column.is_null())
        return column.to_pandas(date_as_object=True)
    except (pa.ArrowException, ValueError, OverflowError, KeyError) as error:
        raise DataError(
            f"{name} holds Arrow's type {column.type}, which cannot be read ({error}). Cast it to "
            "numbers, text, booleans or dates."
        ) from None


def _integers(filled: Any, missing: Any) -> pd.Series:
    """Integers stay integers beside a null."""
    return pd.Series(pd.arrays.IntegerArray(filled, np.asarray(missing)))


def _from_polars(column: Any) -> pd.Series:
    import polars as pl

    dtype = column.dtype
    if dtype == pl.Decimal:
        return pd.Series(column.cast(pl.Float64).to_numpy())
    if str(dtype).endswith("Int128"):  # NumPy has no such type.
        return pd.Series(column.to_list(), dtype=object)
    if dtype.is_integer() and column.null_count():
        return _integers(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    if dtype == pl.Enum:
        return pd.Series(
            pd.Categorical.from_codes(_codes(column), pd.Index(dtype.categories.to_list()), True)
        )
    if dtype == pl.String:
        codes, labels = _coded(column)
        return pd.Series(pd.array(labels, dtype="string").take(codes, allow_fill=True))
    if dtype == pl.Categorical:
        # Polars stores them in the order that it met them, which is no choice of the user's.
        codes, labels = _coded(column.cast(pl.String), sort=True)
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(labels)))
    if dtype == pl.Date:
        # pandas would turn dates into timestamps, which count seconds and not days.
        return pd.Series(column.to_numpy().astype(object))
    if dtype == pl.Datetime and dtype.time_zone:
        return pd.Series(column.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(dtype.time_zone)
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Datetime, pl.Duration):
        return pd.Series(column.to_numpy(), copy=False)
    return pd.Series(column.to_list(), dtype=object)


def _coded(text: Any, sort: bool = False) -> tuple[Any, list[str]]:
    import polars as pl

    labels = text.unique(maintain_order=True).drop_nulls().to_list()
    if sort:
        labels.sort(key=sort_key)
    return _codes(text.cast(pl.Enum(labels))), labels


def _codes(enum: Any) -> Any:
    return enum.to_physical().cast(int).fill_null(-1).to_numpy()

"""Small tables of results. Labelling one costs pandas more than its numbers cost us."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import pandas as pd


@lru_cache(maxsize=128)
def _headings(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def headings(*names: str) -> pd.Index:
    """For labels that are ours, and so recur. Each view has its own name."""
    return _headings(names).view()


def tabulated(columns: Mapping[str, Any], index: Any) -> pd.DataFrame:
    """The table takes over the columns, so nothing else may hold them."""
    table = pd.DataFrame(dict(enumerate(columns.values())), index, copy=False)
    table.columns = headings(*columns)
    return table

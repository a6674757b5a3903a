"""Cut a Dask DataFrame's graph down to its own columns, so that a pickle of it holds no others."""

import io
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd


def without_other_columns(frame: Any, private: Collection[str]) -> Any | None:
    """The frame, or None if its graph would still hold other columns' values or `private` ones."""
    import dask.dataframe as dd
    from cloudpickle import Pickler
    from dask.dataframe.dispatch import make_meta

    allowed, strays = {str(label) for label in frame.columns} - {*private}, []

    class Inspector(Pickler):
        def persistent_id(self, thing: Any) -> str | None:
            if isinstance(thing, pd.DataFrame):
                is_stray = len(thing) > 0 and not allowed.issuperset(map(str, thing.columns))
            elif isinstance(thing, pd.Series | np.ndarray) or hasattr(type(thing), "to_pandas"):
                is_stray = 0 not in np.shape(thing)
            else:
                return "labels" if isinstance(thing, pd.Index) else None
            strays.append(is_stray)
            return "data"

    # Dask's optimiser pushes the choice of columns down to the source, where it can.
    pruned = dd.from_delayed(frame.to_delayed(), make_meta(frame), verify_meta=False)
    Inspector(io.BytesIO()).dump(pruned)
    return None if any(strays) else pruned

"""Put a per-row result on the data's index."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.frame.model_frame import ModelFrame

# A pandas Series or DataFrame, or a lazy Dask one for partitioned rows.
PerRow = Any


class Labelling(NamedTuple):
    """How a per-row result is labelled.

    `columns` makes it a DataFrame. `fill` stands for a dropped row, if both this and the
    frame are `padded`. With `weighted_only`, rows of zero weight are left out, as R leaves them
    out of its diagnostics.
    """

    columns: Sequence[Any] | pd.Index | None = None
    fill: float = np.nan
    weighted_only: bool = False
    padded: bool = True

    def label(self, values: Floats, frame: ModelFrame) -> pd.Series | pd.DataFrame:
        shown = frame.weights > 0 if self.weighted_only and frame.weights is not None else None
        if self.padded and frame.padded and frame.complete is not None:
            index = frame.selected
            padded = np.full((len(index), *values.shape[1:]), self.fill, float)
            padded[frame.complete] = values
            values = padded
            if shown is not None:
                shown, among_complete = np.ones(len(index), dtype=bool), shown
                shown[frame.complete] = among_complete
        else:
            index = frame.index
        if shown is not None:
            values, index = values[shown], index[shown]
        # A view has its own name, so that renaming the result's index leaves the data's alone.
        if self.columns is None:
            return pd.Series(values, index.view(), copy=False)
        return pd.DataFrame(values, index.view(), pd.Index(self.columns).view(), copy=False)


SERIES = Labelling()

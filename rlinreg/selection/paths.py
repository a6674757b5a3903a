"""The base of models that hold many fits: one for each penalty, subset or count of components."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import nobs
from rlinreg.interface.model import Model

# A Series for one of the fits, and a DataFrame for several.
OneOrMany = pd.Series | pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class ManyFits(Model):
    """`coef`, `fitted`, `resid` and `predict` take their result types from these fields."""

    if TYPE_CHECKING:

        @property
        def coefficients(self) -> OneOrMany: ...  # type: ignore[override]
        @property
        def coef(self) -> OneOrMany: ...  # type: ignore[override]
        @property
        def fitted_values(self) -> OneOrMany: ...  # type: ignore[override]
        @property
        def residuals(self) -> OneOrMany: ...  # type: ignore[override]


register(nobs, ManyFits)(lambda fit: fit.tally.kept)

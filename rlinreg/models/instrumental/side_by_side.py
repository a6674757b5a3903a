"""How a fit with instruments is described in a table of models."""

import math

from rlinreg.inference.side_by_side.description import (
    Statistic,
    fit_statistics,
    glanced_statistics,
    interval_df,
    method_name,
)
from rlinreg.models.instrumental.fit import InstrumentalFit

interval_df.register(InstrumentalFit)(lambda _: math.inf)
method_name.register(InstrumentalFit)(lambda _: ("instrumental", "variable"))


@fit_statistics.register(InstrumentalFit)
def _statistics(fit: InstrumentalFit) -> dict[str, Statistic]:
    """As in R, the Wald test is left out."""
    return {code: each for code, each in glanced_statistics(fit).items() if code != "f"}

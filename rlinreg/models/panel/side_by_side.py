"""How a panel fit is described in a table of models."""

import math

from rlinreg.inference.side_by_side.description import (
    Statistic,
    coefficient_table,
    fit_statistics,
    glanced_statistics,
    interval_df,
    method_name,
)
from rlinreg.models.panel.fit import PanelFit
from rlinreg.models.panel.summary import PanelSummary

interval_df.register(PanelFit)(lambda _: math.inf)
method_name.register(PanelFit)(lambda _: ("panel", "linear"))
# The summary of random effects has z tests, though `coeftest` has t tests.
coefficient_table.register(PanelFit)(lambda fit: PanelSummary(fit).coefficients.to_numpy())


@fit_statistics.register(PanelFit)
def _statistics(fit: PanelFit) -> dict[str, Statistic]:
    """As in R, the chi-squared of random effects stands in the row of F, with no df."""
    found, test = glanced_statistics(fit), PanelSummary(fit).fstatistic
    if test and test.statistic_name == "F":
        found["f"] = found["f"]._replace(df=tuple(test.parameters.values()))
    return found

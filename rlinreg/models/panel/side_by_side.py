"""How a panel fit appears in a table of models."""

from rlinreg.inference.side_by_side.description import (
    Statistic,
    fit_statistics,
    glanced_statistics,
    method_name,
)
from rlinreg.models.panel.fit import PanelFit
from rlinreg.models.panel.summary import PanelSummary

method_name.register(PanelFit)(lambda _: ("panel", "linear"))


@fit_statistics.register(PanelFit)
def _statistics(fit: PanelFit) -> dict[str, Statistic]:
    found, test = glanced_statistics(fit), PanelSummary(fit).fstatistic
    if test is None:
        return found
    # As in R, a random model's chi-squared stands in the row of F, without degrees of freedom.
    df = tuple(test.parameters.values()) if test.statistic_name == "F" else ()
    return found | {"f": Statistic(test.statistic, df, test.p_value)}

"""How a panel fit is described in a table of models."""

from rlinreg.inference.side_by_side.description import (
    Statistic,
)
from rlinreg.interface.hooks import method_name, table_statistics
from rlinreg.models.panel.fit import PanelFit
from rlinreg.models.panel.summary import PanelSummary

method_name.register(PanelFit)(lambda _: ("panel", "linear"))


@table_statistics.register(PanelFit)
def _statistics(fit: PanelFit, glanced: dict[str, Statistic]) -> dict[str, Statistic]:
    """As in R, the chi-squared of random effects stands in the row of F, with no df."""
    test = PanelSummary(fit).fstatistic
    if test and test.statistic_name == "F":
        glanced["f"] = glanced["f"]._replace(df=tuple(test.parameters.values()))
    return glanced

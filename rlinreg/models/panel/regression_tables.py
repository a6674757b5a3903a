"""How a panel fit is described in a table of models."""

from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import method_name, table_statistics
from rlinreg.models.panel.fit import PanelFit
from rlinreg.models.panel.summary import PanelSummary
from rlinreg.regression_tables.description import (
    Statistic,
)

register(method_name, PanelFit)(lambda _: ("panel", "linear"))


@register(table_statistics, PanelFit)
def _statistics(fit: PanelFit, glanced: dict[str, Statistic]) -> dict[str, Statistic]:
    """As in R, the chi-squared of random effects stands in the row of F, with no df."""
    test = PanelSummary(fit).fstatistic
    if test and test.statistic_name == "F":
        glanced["f"] = glanced["f"]._replace(df=tuple(test.parameters.values()))
    return glanced

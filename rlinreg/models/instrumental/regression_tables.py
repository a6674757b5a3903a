"""How a fit with instruments is described in a table of models."""

from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import method_name, table_statistics
from rlinreg.models.instrumental.fit import InstrumentalFit
from rlinreg.regression_tables.description import (
    Statistic,
)

register(method_name, InstrumentalFit)(lambda _: ("instrumental", "variable"))


@register(table_statistics, InstrumentalFit)
def _statistics(fit: InstrumentalFit, glanced: dict[str, Statistic]) -> dict[str, Statistic]:
    """As in R, the Wald test is left out."""
    return {code: each for code, each in glanced.items() if code != "f"}

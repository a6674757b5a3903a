"""How a fit with instruments is described in a table of models."""

from rlinreg.inference.side_by_side.description import (
    Statistic,
)
from rlinreg.interface.hooks import method_name, table_statistics
from rlinreg.models.instrumental.fit import InstrumentalFit

method_name.register(InstrumentalFit)(lambda _: ("instrumental", "variable"))


@table_statistics.register(InstrumentalFit)
def _statistics(fit: InstrumentalFit, glanced: dict[str, Statistic]) -> dict[str, Statistic]:
    """As in R, the Wald test is left out."""
    return {code: each for code, each in glanced.items() if code != "f"}

"""The result of a single test, printed as R prints its "htest" class."""

import textwrap
from dataclasses import dataclass

from rlinreg.display.numbers import format_number, format_p_values

_PROSE_WIDTH = 71  # R wraps prose short of 90% of the console.


@dataclass(frozen=True)
class HypothesisTest:
    """A test statistic with its degrees of freedom (`parameter`) and p-value."""

    method: str
    data_name: str
    statistic_name: str
    statistic: float
    parameter: float
    p_value: float

    def __repr__(self) -> str:
        [p_value] = format_p_values([self.p_value], 4)
        result = (
            f"{self.statistic_name} = {format_number(self.statistic, 5, nan='NaN')}, "
            f"df = {format_number(self.parameter, 5)}, "
            f"p-value {p_value if p_value.startswith('<') else '= ' + p_value}"
        )
        title = ["\t" + line for line in _wrapped(self.method)]
        return "\n".join(["", *title, "", f"data:  {self.data_name}", *_wrapped(result), ""])


def _wrapped(prose: str) -> list[str]:
    return textwrap.wrap(prose, _PROSE_WIDTH, break_long_words=False, break_on_hyphens=False)

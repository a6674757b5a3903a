"""The result of a single test, printed as R prints its "htest" class."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from rlinreg.display.layout import blocks_text, note_blocks
from rlinreg.display.numbers import format_number, format_p_values

_PROSE_WIDTH = 71  # R wraps prose short of 90% of the console.


@dataclass(frozen=True)
class HypothesisTest:
    """A test statistic with its degrees of freedom (`parameter`) and p-value.

    `parameter` is a number for a lone "df", a dict for others, as in `{"df1": 2, "df2": 45}`, or
    None. `alternative` is a phrase. `notes` say where R's numbers would differ.
    """

    method: str
    data_name: str
    statistic_name: str
    statistic: float
    parameter: float | Mapping[str, float] | None
    p_value: float
    alternative: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def parameters(self) -> dict[str, float]:
        """`parameter` by name, whichever form it has."""
        if isinstance(self.parameter, Mapping):
            return dict(self.parameter)
        return {} if self.parameter is None else {"df": self.parameter}

    def __repr__(self) -> str:
        [p_value] = format_p_values([self.p_value], 4)
        numbers = [(self.statistic_name, self.statistic), *self.parameters.items()]
        results = [f"{name} = {format_number(value, 5, nan='NaN')}" for name, value in numbers]
        results.append(f"p-value {p_value if p_value.startswith('<') else '= ' + p_value}")
        lines = ["", *("\t" + line for line in _wrapped(self.method)), ""]
        lines += [f"data:  {self.data_name}", *_wrapped(", ".join(results))]
        if self.alternative is not None:
            lines.append(f"alternative hypothesis: {self.alternative}")
        return blocks_text([*lines, *note_blocks(self.notes), ""])


def _wrapped(prose: str) -> list[str]:
    return textwrap.wrap(prose, _PROSE_WIDTH, break_long_words=False, break_on_hyphens=False)

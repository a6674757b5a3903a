"""The result of a single test, printed as R prints its "htest" class."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from rlinreg.display.layout import named_vector_text
from rlinreg.display.numbers import format_number, format_numbers, format_p_values

_PROSE_WIDTH = 71  # R wraps prose short of 90% of the console.
_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


@dataclass(frozen=True)
class HypothesisTest:
    """A test statistic with its degrees of freedom (`parameter`) and p-value.

    `parameter` is a number for a lone "df", a dict for others, as in `{"df1": 2, "df2": 45}`, or
    None. `alternative` is a phrase or, beside a `null_value`, "two.sided", "less" or "greater".
    """

    method: str
    data_name: str
    statistic_name: str
    statistic: float
    parameter: float | Mapping[str, float] | None
    p_value: float
    alternative: str | None = None
    null_value: Mapping[str, float] | None = None
    estimate: Mapping[str, float] | None = None
    conf_int: tuple[float, float] | None = None
    conf_level: float = 0.95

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
        lines += [f"data:  {self.data_name}", *_wrapped(", ".join(results)), *self._alternative()]
        if self.conf_int:
            lines.append(f"{format_number(100 * self.conf_level)} percent confidence interval:")
            lines.append(" " + " ".join(format_numbers(self.conf_int)))
        if self.estimate:
            lines += ["sample estimates:", named_vector_text(self.estimate, self.estimate.values())]
        return "\n".join([*lines, ""])

    def _alternative(self) -> list[str]:
        if self.alternative is None:
            return []
        nulls = self.null_value or {}
        if len(nulls) == 1:
            [(name, value)] = nulls.items()
            claim = f"true {name} is {_RELATIONS[self.alternative]} {format_number(value)}"
            return [f"alternative hypothesis: {claim}"]
        values = ["null values:", named_vector_text(nulls, nulls.values())] if nulls else []
        return [f"alternative hypothesis: {self.alternative}", *values]


def _wrapped(prose: str) -> list[str]:
    return textwrap.wrap(prose, _PROSE_WIDTH, break_long_words=False, break_on_hyphens=False)

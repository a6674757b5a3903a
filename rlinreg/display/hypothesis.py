"""The result of a single test, printed as R prints its "htest" class."""

import textwrap
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

import pandas as pd

from rlinreg.display.layout import Block, NamedVector, note_blocks
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_number, format_numbers, format_p_values
from rlinreg.porting import with_field_hints

_PROSE_WIDTH = 71  # R wraps prose short of 90% of the console.
_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


@with_field_hints
@dataclass(frozen=True, repr=False)
class HypothesisTest(Printout):
    """A test statistic with its degrees of freedom (`parameter`) and p-value.

    `parameter` is a number for a lone "df", a dict for others, as in `{"df1": 2, "df2": 45}`, or
    None. `alternative` is a phrase or, where there is a `null_value`, the side. A test with no
    statistic has NaN, under an empty name. `notes` say where R's numbers would differ.
    """

    method: str
    data_name: str
    statistic_name: str
    statistic: float
    parameter: float | Mapping[str, float] | None
    p_value: float
    alternative: str | None = None
    notes: tuple[str, ...] = ()
    _: KW_ONLY
    estimates: Mapping[str, float] = field(default_factory=dict, hash=False)
    null_values: Mapping[str, float] = field(default_factory=dict, hash=False)
    interval: tuple[float, float] | None = None
    conf_level: float = 0.95

    @property
    def parameters(self) -> dict[str, float]:
        """`parameter` by name, whichever form it has."""
        if isinstance(self.parameter, Mapping):
            return dict(self.parameter)
        return {} if self.parameter is None else {"df": self.parameter}

    @property
    def estimate(self) -> float | pd.Series:
        """A number if there is one estimate, and otherwise a Series with R's names."""
        return _number_or_series(self.estimates)

    @property
    def null_value(self) -> float | pd.Series:
        """What the null hypothesis claims, in the same form as `estimate`."""
        return _number_or_series(self.null_values)

    @property
    def conf_int(self) -> pd.Series:
        """The lower and the upper limit. It is empty if the test has no interval."""
        return pd.Series(self.interval or (), dtype=float)

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = ["", *("\t" + line for line in _wrapped(self.method)), ""]
        blocks += [f"data:  {self.data_name}", *_wrapped(self._results()), *self._claim()]
        if self.interval:
            blocks.append(f"{format_number(100 * self.conf_level)} percent confidence interval:")
            blocks.append(" " + " ".join(format_numbers(self.interval, nan="NaN")))
        if self.estimates:
            blocks += ["sample estimates:", _named(self.estimates)]
        return [*blocks, *note_blocks(self.notes), ""]

    def _results(self) -> str:
        statistic = format_number(self.statistic, 5, nan="NaN")
        results = [f"{self.statistic_name} = {statistic}"] if self.statistic_name else []
        cells = zip(self.parameters, format_numbers(self.parameters.values(), 5), strict=True)
        results += [f"{name} = {cell.strip()}" for name, cell in cells]
        [p_value] = format_p_values([self.p_value], 4)
        results.append(f"p-value {p_value if p_value.startswith('<') else '= ' + p_value}")
        return ", ".join(results)

    def _claim(self) -> list[Block]:
        if self.alternative is None:
            return []
        if len(self.null_values) == 1:
            [(name, value)] = self.null_values.items()
            relation = _RELATIONS[self.alternative]
            return [f"alternative hypothesis: true {name} is {relation} {format_number(value)}"]
        values: list[Block] = ["null values:", _named(self.null_values)] if self.null_values else []
        return [f"alternative hypothesis: {self.alternative}", *values]


def _number_or_series(values: Mapping[str, float]) -> float | pd.Series:
    return float(*values.values()) if len(values) == 1 else pd.Series(values, dtype=float)


def _named(values: Mapping[str, float]) -> NamedVector:
    return NamedVector(list(values), format_numbers(values.values(), nan="NaN"))


def _wrapped(prose: str) -> list[str]:
    return textwrap.wrap(prose, _PROSE_WIDTH, break_long_words=False, break_on_hyphens=False)

"""The alternative hypothesis: which tail gives the p-value, and which limits an interval has."""

import math
from typing import Any, Literal, NamedTuple, get_args

from scipy import special

from rlinreg import checks

Alternative = Literal["two.sided", "less", "greater"]


class Sides(NamedTuple):
    name: str
    level: float

    @classmethod
    def read(cls, alternative: Any, conf_level: Any = 0.95) -> "Sides":
        name = checks.choice("alternative", alternative, get_args(Alternative))
        return cls(name, checks.proportion("conf_level", conf_level))

    @property
    def tails(self) -> int:
        return 2 if self.name == "two.sided" else 1

    @property
    def tail(self) -> float:
        """The probability that an interval leaves out beyond each of its limits."""
        return (1 - self.level) / self.tails

    def p_value(self, lower: Any, upper: Any) -> float:
        """From the probabilities of a statistic at most, and at least, that observed."""
        tail = {"less": lower, "greater": upper}.get(self.name, 2 * min(lower, upper))
        return float(min(tail, 1))

    def normal_p_value(self, z: float) -> float:
        return self.p_value(special.ndtr(z), special.ndtr(-z))

    def t_p_value(self, t: float, df: float) -> float:
        return self.p_value(special.stdtr(df, t), special.stdtr(df, -t))

    def interval(
        self, low: Any, high: Any, least: float = -math.inf, most: float = math.inf
    ) -> tuple[float, float]:
        """A one-sided interval runs to the `least` or the `most` that the parameter can be."""
        return (
            float(least if self.name == "less" else max(low, least)),
            float(most if self.name == "greater" else min(high, most)),
        )


def read_number(name: str, given: Any) -> float:
    values = checks.finite_array(name, given, "a number")
    if len(values) > 1 or isinstance(given, str | bool):
        raise checks.refusal(name, "one number", given)
    return float(values[0])

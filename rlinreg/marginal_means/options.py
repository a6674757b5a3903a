"""What a summary of means shows. Means carry these options, and each function can change them."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.marginal_means.labels import as_list
from rlinreg.marginal_means.multiplicity.families import ADJUSTMENTS
from rlinreg.porting import check_keywords

MeansType = Literal["link", "lp", "response"]

_SIDES = {
    **dict.fromkeys(["=", "!=", "0", "2", "two-sided", "both"], 0),
    **dict.fromkeys(["<", "-", "-1", "left", "nonsuperiority"], -1),
    **dict.fromkeys([">", "+", "1", "right", "noninferiority"], 1),
}


class Options(NamedTuple):
    """`infer` says whether to show intervals, and whether tests. `df` replaces the model's."""

    infer: tuple[bool, bool] = (True, False)
    level: float = 0.95
    adjust: str = "none"
    type: str = "link"
    side: int = 0
    null: Floats | float = 0.0
    df: float | None = None
    scheffe_rank: int | None = None

    def changed(self, function: str, given: Mapping[str, Any], *others: str) -> "Options":
        """`others` are the function's further keywords, for the message about an unknown one."""
        check_keywords(function, given, [*_READERS, *others])
        read = {key: _READERS[key](key, each) for key, each in given.items() if each is not None}
        return self._replace(**read)


def _infer(name: str, given: Any) -> tuple[bool, bool]:
    flags = as_list(given)
    if len(flags) not in (1, 2):
        raise checks.refusal(name, "True or False, or one of each for intervals and tests", given)
    return checks.flag(name, flags[0]), checks.flag(name, flags[-1])


def _adjust(name: str, given: Any) -> str:
    is_capitalised = isinstance(given, str) and given not in ADJUSTMENTS
    return checks.choice(name, given.lower() if is_capitalised else given, ADJUSTMENTS)


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "infer": _infer,
    "level": checks.proportion,
    "adjust": _adjust,
    "type": lambda name, given: checks.choice(name, given, get_args(MeansType)),
    "side": lambda name, given: _SIDES[checks.choice(name, str(given), _SIDES)],
    "null": lambda name, given: checks.finite_array(name, given, "numbers"),
    "df": lambda name, given: np.inf if str(given) == "inf" else checks.positive(name, given),
    "scheffe_rank": lambda name, given: checks.count(name, given, 1, 10**6),
}

"""Register a Python function under its R name, and match arguments to it as R does."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from rlinreg.errors import listing
from rlinreg.frame.learning import Learner
from rlinreg.frame.values import Misuse, Value

Implementation = TypeVar("Implementation", bound=Callable[..., Value])


class Function:
    """A function of R values.

    A first parameter named `learn` receives the call's `Learner`. A parameter's R name has dots
    for underscores. A `summary` reduces its arguments to a constant, which is kept for prediction.
    A function with `labelled` arguments gets them as (label, value) pairs. NULL arrives as None
    where the parameter's type allows that, and elsewhere asks for the default.
    """

    def __init__(self, implementation: Callable[..., Value], summary: bool, labelled: bool) -> None:
        self.implementation = implementation
        self.summary = summary
        self.labelled = labelled
        parameters = dict(inspect.signature(implementation).parameters)
        self.learns = parameters.pop("learn", None) is not None
        self.variadic = any(p.kind is p.VAR_POSITIONAL for p in parameters.values())
        self.named = {name: p for name, p in parameters.items() if p.kind is not p.VAR_POSITIONAL}
        self.nullable = {name for name, p in self.named.items() if p.annotation == Value | None}
        self.leading = [name for name, p in self.named.items() if p.kind is not p.KEYWORD_ONLY]

    def __call__(self, arguments: Sequence[tuple[str, Value | None]], learn: Learner) -> Value:
        first = [learn] * self.learns
        if self.labelled:
            return self.implementation(*first, *(pair for pair in arguments if pair[1]))
        given: dict[str, Any] = {}
        unnamed = []
        for keyword, value in arguments:
            name = self._parameter(keyword) if keyword else None
            if name in given:
                raise Misuse(f"{keyword} is given twice")
            if name:
                given[name] = value
            else:
                unnamed.append(value)
        free = [name for name in self.leading if name not in given]
        if len(unnamed) > len(free) and not self.variadic:
            raise Misuse(f"there are too many arguments. It takes {self._usage()}")
        given.update(zip(free, unnamed, strict=False))
        for name, parameter in self.named.items():
            if name not in given or (given[name] is None and name not in self.nullable):
                if parameter.default is parameter.empty:
                    raise Misuse(f"the argument {_r_name(name)} is missing")
                given[name] = parameter.default
        leading = [given.pop(name) for name in self.leading]
        return self.implementation(*first, *leading, *filter(None, unnamed[len(free) :]), **given)

    def _parameter(self, keyword: str) -> str:
        """The parameter that a keyword names in full, or begins uniquely."""
        wanted = keyword.replace("_", ".").lower()
        matches = [name for name in self.named if _r_name(name) == wanted]
        matches = matches or [name for name in self.named if _r_name(name).startswith(wanted)]
        if len(matches) != 1:
            raise Misuse(f"there is no argument {keyword!r}. It takes {self._usage()}")
        return matches[0]

    def _usage(self) -> str:
        return listing(map(_r_name, self.named), 10) or "no names"


def _r_name(parameter: str) -> str:
    return parameter.rstrip("_").replace("_", ".")


FUNCTIONS: dict[str, Function] = {}


def function(
    *names: str, summary: bool = False, labelled: bool = False
) -> Callable[[Implementation], Implementation]:
    def register(implementation: Implementation) -> Implementation:
        FUNCTIONS.update(dict.fromkeys(names, Function(implementation, summary, labelled)))
        return implementation

    return register

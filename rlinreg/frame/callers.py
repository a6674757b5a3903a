"""Read the calling line's variables, by Python's rules of scope."""

import inspect
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from types import FrameType
from typing import Any

from rlinreg.errors import FormulaError

# Packages that call a function on the user's behalf, as in df.pipe((lm, "data"), "y ~ x").
_LIBRARIES = frozenset(
    {"rlinreg", "pandas", "polars", "numpy", "dask", "distributed", "joblib"}
    | {"asyncio", "concurrent", "contextlib", "functools", "multiprocessing", "threading"}
)
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")
# Where the name of an enclosing function ends, in a qualified name such as f.<locals>.<lambda>.
_END_OF_FUNCTION = re.compile(r"\.<locals>|(?<=comp>|expr>)\.")


def variable_name(thing: Any, otherwise: str) -> str:
    """What the caller calls an object, for a printout to show as R's would."""
    frame = _caller()
    for variables in (frame.f_locals, frame.f_globals) if frame else ():
        for name, value in list(variables.items()):
            if value is thing and isinstance(name, str) and not name.startswith("_"):
                return name
    return otherwise


def callers_variable(name: str) -> Any:
    """What the name would mean on the calling line, or None.

    A name in quotes makes no closure, so an inner function does not hold the variables of the
    function around it. They are read from that function's own frame, and refused if it has none.
    """
    frame = _caller()
    while frame and frame.f_code.co_name in _COMPREHENSIONS and name not in frame.f_locals:
        frame = frame.f_back
    if frame is None:
        return None
    if name in frame.f_locals:
        return frame.f_locals[name]
    stack = [each for each in _outwards(frame) if each.f_globals is frame.f_globals]
    visible = [frame.f_globals, *(each.f_locals for each in stack)]
    inner = frame.f_code.co_qualname
    for function in [inner[: end.start()] for end in _END_OF_FUNCTION.finditer(inner)][::-1]:
        running = [each.f_locals for each in stack if each.f_code.co_qualname == function]
        found = [variables[name] for variables in running if name in variables]
        if found and all(value is found[0] for value in found):
            return found[0]
        if found or (not running and _may_define(function, name, visible)):
            raise FormulaError(
                f"{name!r} may be a variable of {function}(), and cannot be read from here, since "
                f"a name in quotes makes no closure. Pass it as env={{{name!r}: {name}}}."
            )
    return frame.f_globals.get(name)


def _may_define(function: str, name: str, visible: Sequence[Mapping[str, Any]]) -> bool:
    """Whether a function that is not running has such a variable, or else might hide another."""
    first, *attributes = function.rpartition("<locals>.")[2].split(".")
    for variables in visible:
        found: Any = variables.get(first)
        for attribute in attributes:
            found = getattr(found, attribute, None)
        code = getattr(inspect.unwrap(getattr(found, "fget", found)), "__code__", None)
        if code and code.co_qualname == function:
            return name in (*code.co_varnames, *code.co_cellvars)
    return any(name in variables for variables in visible)


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _caller() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES:
        frame = frame.f_back
    return frame

"""Read the calling line's variables, by Python's rules of scope."""

import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from rlinreg.errors import FormulaError

# Packages that call a function on the user's behalf, as in df.pipe((lm, "data"), "y ~ x").
_LIBRARIES = frozenset(
    {"rlinreg", "pandas", "polars", "numpy", "dask", "distributed", "joblib"}
    | {"asyncio", "concurrent", "contextlib", "functools", "multiprocessing", "threading"}
)
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")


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
    known = filter(None, [*(each.f_code for each in stack), _outermost_function(frame)])
    scopes = max((_scopes(frame.f_code, outer) for outer in known), key=len)
    # Only its code tells whether a function that has returned had such a variable. Without it, a
    # global of the same name would be read in its place, or every global would be refused.
    for code in scopes[1:]:
        running = [each.f_locals for each in stack if each.f_code is code]
        found = [variables[name] for variables in running if name in variables]
        if found and all(value is found[0] for value in found):
            return found[0]
        if found or (not running and name in (*code.co_varnames, *code.co_cellvars)):
            raise _out_of_reach(name, f"{code.co_qualname}()")
    if scopes[-1].co_flags & inspect.CO_NESTED and name in frame.f_globals:
        raise _out_of_reach(name, f"the function around {scopes[-1].co_name}()")
    return frame.f_globals.get(name)


def _out_of_reach(name: str, function: str) -> FormulaError:
    return FormulaError(
        f"{name!r} may be a variable of {function}, and cannot be read from here, since a name in "
        f"quotes makes no closure. Pass it as env={{{name!r}: {name}}}."
    )


def _scopes(inner: CodeType, outer: CodeType) -> list[CodeType]:
    """The code from `inner` out to `outer`, or nothing if it is not written there."""
    if outer is inner:
        return [inner]
    for constant in outer.co_consts:
        if isinstance(constant, CodeType) and (scopes := _scopes(inner, constant)):
            return [*scopes, outer]
    return []


def _outermost_function(frame: FrameType) -> CodeType | None:
    """The module's function, or method, that the frame's qualified name begins with."""
    first, *attributes = frame.f_code.co_qualname.partition(".<locals>")[0].split(".")
    found: Any = frame.f_globals.get(first)
    for attribute in attributes:
        found = inspect.getattr_static(found, attribute, None)
    # The user's function may lie under a property or decorators.
    found = inspect.unwrap(found.fget if isinstance(found, property) else found)  # type: ignore[arg-type]
    return found.__code__ if inspect.isfunction(found) else None


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _caller() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES:
        frame = frame.f_back
    return frame

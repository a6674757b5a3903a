"""Look at the calling line's variables, by Python's rules of scope, and keep hold of none."""

import inspect
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType
from typing import Any

from rlinreg.errors import FormulaError

# Packages that call a function on the user's behalf, as in df.pipe((lm, "data"), "y ~ x").
_GO_BETWEENS = frozenset(
    {"rlinreg", "pandas", "polars", "numpy", "dask", "distributed", "joblib"}
    | {"asyncio", "concurrent", "contextlib", "functools", "multiprocessing", "threading"}
)
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")
# The frame's reference to its snapshot, ours, and that of getrefcount's argument.
_UNSHARED = 3


def variable_name(thing: Any, otherwise: str) -> str:
    """What the caller calls an object, for a printout to show as R's would."""
    frame = _caller()
    for variables in (_locals(frame), frame.f_globals) if frame else ():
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
    if frame is None:
        return None
    if name in (variables := _locals(frame)):
        return variables[name]
    if frame.f_code.co_name == "<module>":
        return frame.f_globals.get(name)
    stack = [each for each in _outwards(frame) if each.f_globals is frame.f_globals]
    scopes = _scopes(frame, stack)
    for depth, code in enumerate(scopes[1:], 1):
        running = [each for each in stack if each.f_code is code]
        if all(inner.co_name in _COMPREHENSIONS for inner in scopes[:depth]):
            del running[1:]  # A comprehension runs where it is written, even in a recursion.
        found = [each[name] for each in map(_locals, running) if name in each]
        if found and all(value is found[0] for value in found):
            return found[0]
        if found or (not running and name in (*code.co_varnames, *code.co_cellvars)):
            raise _out_of_reach(name, f"is a variable of {code.co_name}()")
    if scopes[-1].co_flags & inspect.CO_NESTED and name in frame.f_globals:
        raise _out_of_reach(name, f"may be a variable of the function around {scopes[-1].co_name}")
    return frame.f_globals.get(name)


def _out_of_reach(name: str, status: str) -> FormulaError:
    return FormulaError(
        f"{name!r} {status}, and cannot be read from here, since a name in quotes makes no "
        f"closure. Pass it as env={{{name!r}: {name}}}."
    )


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _caller() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _GO_BETWEENS:
        frame = frame.f_back
    return frame


def _locals(frame: FrameType) -> Mapping[str, Any]:
    code, variables = frame.f_code, frame.f_locals
    if not code.co_flags & inspect.CO_OPTIMIZED:
        return variables
    copy = dict(variables)
    # Before Python 3.13 this is a snapshot that the frame keeps, so a table would outlive its
    # `del`. Each look refills it. It is left alone if a debugger or `locals()` also holds it.
    if isinstance(variables, dict) and sys.getrefcount(variables) <= _UNSHARED:
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            variables.pop(name, None)
    return copy


def _scopes(frame: FrameType, stack: list[FrameType]) -> list[CodeType]:
    """The frame's code and the code that it is written in, outwards, as far as can be found."""
    code = frame.f_code
    if not code.co_flags & inspect.CO_NESTED:
        # The code around it is a module's or a class's, which matters only while it runs.
        around = (each.f_code for each in stack[1:])
        return [code, *(outer for outer in around if any(c is code for c in outer.co_consts))]
    scopes = [code]
    for outer in (*(each.f_code for each in stack[1:]), _outermost_function(frame)):
        if outer and (path := _path(outer, scopes[-1])):
            scopes += path[1:]
            if not outer.co_flags & inspect.CO_NESTED:
                break
    return scopes


def _path(outer: CodeType, inner: CodeType) -> list[CodeType]:
    """The code from `inner` out to `outer`, or nothing if it is not written there."""
    if outer is inner:
        return [inner]
    for constant in outer.co_consts:
        if isinstance(constant, CodeType) and (path := _path(constant, inner)):
            return [*path, outer]
    return []


def _outermost_function(frame: FrameType) -> CodeType | None:
    """The module's function, or method, that the frame's qualified name begins with."""
    first, *rest = frame.f_code.co_qualname.partition(".<locals>")[0].split(".")
    found: Any = frame.f_globals.get(first)
    for attribute in rest:
        found = inspect.getattr_static(found, attribute, None)
    found = inspect.unwrap(found.fget if isinstance(found, property) else found)  # type: ignore[arg-type]
    return found.__code__ if inspect.isfunction(found) else None

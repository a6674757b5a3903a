"""The one way to dispatch: on the class of the first argument."""

import inspect
from collections.abc import Callable
from functools import partial, singledispatch, wraps
from typing import Any, TypeVar, cast

from rlinreg.errors import ArgumentError, RlinregError, listing
from rlinreg.porting import check_arguments, pop_fit, public

Function = TypeVar("Function", bound=Callable[..., Any])

GENERICS: dict[str, Callable[..., Any]] = {}


def hook(declaration: Function) -> Function:
    """Let each model register its own method. The declaration serves those that do not."""
    return cast(Function, singledispatch(declaration))


def generic(function: Function) -> Function:
    """Make a public generic, with the function as its method for the type of its first parameter.

    That is a class, a union, or a TypeVar's bound. With `Any` it serves whatever has no method of
    its own, and its hooks refuse what is no fit. With `object` it only declares the generic.
    """
    name, methods = function.__name__, singledispatch(_no_method)
    outer = singledispatch(_directly)
    first = next(iter(inspect.signature(function).parameters.values()))
    if (kind := getattr(first.annotation, "__bound__", first.annotation)) is not object:
        methods.register(object if kind is Any else kind, function)

    @wraps(function)
    def dispatcher(*given: Any, **named: Any) -> Any:
        given = given or (pop_fit(named, first.name),)
        own = methods.dispatch(type(given[0]))
        method = partial(_checked, name, own)
        vars(method)["__wrapped__"] = own  # So that it has that signature.
        try:
            return outer.dispatch(type(given[0]))(method, *given, **named)
        except NoMethod as error:
            if given[0] is None and named:
                raise ArgumentError(
                    f"{name}() got {listing(named)} but no {first.name!r}. Pass the fit first, "
                    "with no keyword."
                ) from None
            # Each generic on the way out puts its own name to it, so users see the one they called.
            raise NoMethod(error.subject, name) from None

    vars(dispatcher).update(register=methods.register, dispatch=methods.dispatch, outer=outer)
    GENERICS[name] = public(dispatcher, checks_arguments=False)
    return cast(Function, GENERICS[name])


def register(function: Any, *kinds: type) -> Callable[[Function], Function]:
    """A decorator for the method of a hook or a generic, for these classes and their subclasses."""

    def registered(method: Function) -> Function:
        for kind in kinds:
            function.register(kind, method)
        return method

    return registered


def around(function: Any, kind: type) -> Callable[[Function], Function]:
    """A decorator for what a generic does for all of a class, given the method to call in turn."""
    return register(function.outer, kind)


def _checked(name: str, method: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
    try:
        return method(*given, **named)
    except TypeError:
        check_arguments(name, method, given, named)
        raise


def _directly(method: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
    return method(*given, **named)


def has_method(function: Any, subject: object) -> bool:
    """Whether the subject's class has registered a method, or inherits one."""
    return function.dispatch(type(subject)) is not function.dispatch(object)


class NoMethod(RlinregError):
    """A function that does not hold for this model, or was given no model."""

    def __init__(self, subject: object, function: str = "This") -> None:
        super().__init__(refusal(subject, function))
        self.subject = subject

    def __reduce__(self) -> tuple[Any, ...]:
        return RlinregError, self.args


@hook
def refusal(subject: object, function: str) -> str:
    """Why a function has no method for something."""
    return f"{function}() needs a fit, such as one from lm(), not a {type(subject).__name__}."


def _no_method(subject: object, *_: Any, **__: Any) -> Any:
    raise NoMethod(subject)

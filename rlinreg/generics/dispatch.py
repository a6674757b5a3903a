"""The one way to dispatch: on the class of the first argument."""

import inspect
from collections.abc import Callable
from functools import singledispatch, wraps
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from rlinreg.errors import ArgumentError, RlinregError, listing
from rlinreg.porting import check_arguments

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result", covariant=True)
Method = TypeVar("Method", bound=Callable[..., Any])


class Generic(Protocol[Parameters, Result]):
    __name__: str

    def __call__(self, *given: Parameters.args, **named: Parameters.kwargs) -> Result: ...

    def register(self, kind: type) -> Callable[[Method], Method]:
        """A decorator for the method of a class and its subclasses."""

    def handles(self, thing: object) -> bool:
        """Whether a method is registered for it."""


class NoMethod(RlinregError):
    """Each generic on the way out puts its own name to this, so users see the one they called."""

    def __init__(self, subject: object, function: str = "This") -> None:
        super().__init__(refusal(subject, function))
        self.subject = subject

    def __reduce__(self) -> tuple[Any, ...]:
        return RlinregError, self.args


@singledispatch
def refusal(subject: object, function: str) -> str:
    """Why a function has no method for something. A model registers its own reason."""
    return f"{function}() needs a fit, such as one from lm(), not a {type(subject).__name__}."


def _no_method(subject: object, *_: Any, **__: Any) -> Any:
    raise NoMethod(subject)


def generic(function: Callable[Parameters, Result]) -> Generic[Parameters, Result]:
    """Make a generic, with the function as its method for the class of its first parameter.

    If that class is `object`, the function only declares the generic, and raises `NoMethod`.
    """
    name, methods = function.__name__, singledispatch(_no_method)
    first = next(iter(inspect.signature(function).parameters.values()))
    if first.annotation is not object:
        methods.register(first.annotation, function)

    @wraps(function)
    def dispatcher(*given: Any, **named: Any) -> Any:
        given = given or (named.pop(first.name, None),)
        method = methods.dispatch(type(given[0]))
        try:
            return method(*given, **named)
        except NoMethod as error:
            if given[0] is None and named:
                # The fit may have come under R's name for it, as in coef(object=fit).
                raise ArgumentError(
                    f"{name}() got {listing(named)} but no {first.name!r}. Pass the fit first, "
                    "with no keyword."
                ) from None
            raise NoMethod(error.subject, name) from None
        except TypeError:
            check_arguments(name, method, given, named)
            raise

    def handles(thing: object) -> bool:
        return methods.dispatch(type(thing)) is not _no_method

    vars(dispatcher).update(register=methods.register, handles=handles)
    return cast(Generic[Parameters, Result], dispatcher)

"""Errors as a user of R meets them: at their own line, and with the full spelling of a name."""

import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from functools import wraps
from typing import Any, NoReturn, TypeVar, cast

from rlinreg.errors import ArgumentError, NeedsData, RlinregError, listing, suggestion

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# What R's functions call their first argument. Each of our generics takes any of them.
_FIT_KEYWORDS = ("object", "model", "mod", "obj", "x", "fit")
# Our spellings of what statsmodels' results have.
_STATSMODELS = {
    "fit": "nothing: a model is fitted when it is made",
    "params": "coef(fit)",
    "bse": 'tidy(fit)["std.error"]',
    "tvalues": 'tidy(fit)["statistic"]',
    "pvalues": 'tidy(fit)["p.value"]',
    "conf_int": "confint(fit)",
    "cov_params": "vcov(fit)",
    "fittedvalues": "fitted(fit)",
    "rsquared": "summary(fit).r_squared",
    "rsquared_adj": 'glance(fit)["adj.r.squared"]',
    "fvalue": 'glance(fit)["statistic"]',
    "f_pvalue": 'glance(fit)["p.value"]',
    "llf": "logLik(fit)",
    "aic": "AIC(fit)",
    "bic": "BIC(fit)",
    "df_resid": "df_residual(fit)",
    "ssr": "deviance(fit)",
    "get_prediction": 'predict(fit, newdata, interval="confidence")',
    "get_influence": "influence_measures(fit)",
    "get_robustcov_results": 'summary(fit, vcov="HC3")',
    **dict.fromkeys(["f_test", "t_test", "wald_test"], 'linearHypothesis(fit, "x = 0")'),
}


def pop_fit(named: dict[str, Any], own: str = "fit") -> Any:
    """Take the first argument out of the keywords, under our name for it or one of R's."""
    return named.pop(next(filter(named.__contains__, (own, *_FIT_KEYWORDS)), own), None)


def _completions(name: str, known: Collection[str]) -> str:
    """A sentence that offers the names that this one abbreviates, or nothing."""
    full = [each for each in known if each.startswith(name)]
    return f" Did you mean {' or '.join(map(repr, full[:3]))}?" if full else ""


def check_keywords(function: str, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            advice = _completions(name, known) or suggestion(name, known)
            raise ArgumentError(
                f"{function}() got an unexpected keyword argument {name!r}."
                + (advice or f" Here it takes {listing(known, 20)}.")
            )


def check_arguments(
    name: str, function: Callable[..., Any], given: tuple[Any, ...], named: Mapping[str, Any]
) -> None:
    """Called after a TypeError, to explain it if the arguments were the cause."""
    signature = inspect.signature(function)
    parameters = signature.parameters
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        known = [key for key, each in parameters.items() if each.kind is not each.VAR_POSITIONAL]
        check_keywords(name, named, known)
    try:
        signature.bind(*given, **named)
    except TypeError as error:
        raise ArgumentError(f"{name}(): {error}. It takes {listing(parameters, 20)}.") from None


def public(function: Function, checks_arguments: bool = True, label: str = "{}()") -> Function:
    """What every function that users call has: hints for its keywords, and a short traceback.

    Our own errors are about the user's input, so they show only the user's line. Under
    `python -X dev` they show ours too.
    """

    @wraps(function)
    def wrapper(*given: Any, **named: Any) -> Any:
        try:
            try:
                return function(*given, **named)
            except TypeError:
                if checks_arguments:
                    check_arguments(function.__name__, function, given, named)
                raise
        except RlinregError as error:
            if isinstance(error, NeedsData):
                # An outer call, the user's, renames it.
                error.caller = label.format(function.__name__)
            if not sys.flags.dev_mode:
                error.__traceback__, error.__suppress_context__ = None, True
            raise

    return cast(Function, wrapper)


def public_field(getter: Function) -> Function:
    """`public`, for a property that can be refused, as when a saved fit lacks its rows."""
    return public(getter, checks_arguments=False, label="The field {}")


def _missing_field(self: object, name: str) -> NoReturn:
    advice = ""
    if not name.startswith("_"):
        advice = _completions(name, [each for each in dir(self) if each != name])
        if hasattr(getattr(sys.modules["rlinreg"], name, None), "dispatch"):
            advice += f" As in R, {name} is a function: call {name}(fit)."
        if name in _STATSMODELS:
            advice += f" For statsmodels' {name}, write {_STATSMODELS[name]}."
    raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}.{advice}")


def with_field_hints(cls: Class) -> Class:
    # Set from outside, since a type checker accepts any attribute of a class that defines this.
    setattr(cls, "__getattr__", _missing_field)  # noqa: B010
    return cls

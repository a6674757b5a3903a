"""R's d, p and q functions. Each only names its arguments and its row of the table."""

import inspect
from typing import Any, TypeVar

import numpy as np

from rlinreg import checks
from rlinreg.classical import central
from rlinreg.classical.probabilities import density, evaluate, probability, quantile
from rlinreg.classical.variables import labelled_like, numeric
from rlinreg.errors import RlinregError
from rlinreg.porting import Function, public

# To a type checker, floats give a float. Arrays give whatever has their shape and labels.
Real = TypeVar("Real", Any, float)

_ARGUMENTS = {
    "x": "The values.",
    "q": "The values.",
    "p": "The probabilities.",
    "ncp": "The non-centrality parameter.",
    "nranges": "Only 1.",
    "log": "Whether to give the logarithm.",
    "lower_tail": "Whether a probability is P(X <= x). Otherwise it is P(X > x).",
    "log_p": "Whether probabilities are logarithms.",
}
_RETURNS = (
    "A float for scalars, a Series or DataFrame with the labels of one that is given, and\n"
    "    otherwise an array. It is NaN, with a warning, where a parameter is invalid."
)


def _documented(function: Function) -> Function:
    """A public function, with the help that all of these share."""
    names = inspect.signature(function).parameters
    shared = "".join(f"    {name}: {_ARGUMENTS[name]}\n" for name in names if name in _ARGUMENTS)
    function.__doc__ = f"{function.__doc__}\n\nArgs:\n{shared}\nReturns:\n    {_RETURNS}"
    return public(function)


def _with_scale(given: dict[str, Any]) -> dict[str, Any]:
    """The gamma's arguments, with a rate turned into a scale."""
    if given["rate"] is not None and given["scale"] is not None:
        raise RlinregError("Give rate or scale, but not both: scale is 1 / rate.")
    if given["scale"] is None:
        rate = 1 if given["rate"] is None else given["rate"]
        with np.errstate(all="ignore"):
            given = given | {"scale": labelled_like(rate, 1 / numeric("rate", rate))}
    return {name: each for name, each in given.items() if name != "rate"}


def _of_one_range(given: dict[str, Any]) -> dict[str, Any]:
    checks.count("nranges", given["nranges"], 1, 1)
    return {name: each for name, each in given.items() if name != "nranges"}


@_documented
def dnorm(x: Real, mean: Real = 0, sd: Real = 1, log: bool = False) -> Real:
    """The normal density, with this `mean` and `sd`."""
    return evaluate(density, central.NORMAL, locals())


@_documented
def pnorm(
    q: Real, mean: Real = 0, sd: Real = 1, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The normal distribution function, with this `mean` and `sd`."""
    return evaluate(probability, central.NORMAL, locals())


@_documented
def qnorm(
    p: Real, mean: Real = 0, sd: Real = 1, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The normal quantile, with this `mean` and `sd`."""
    return evaluate(quantile, central.NORMAL, locals())


@_documented
def dt(x: Real, df: Real, ncp: Real = 0, log: bool = False) -> Real:
    """The t density, on `df` degrees of freedom."""
    return evaluate(density, central.T, locals())


@_documented
def pt(q: Real, df: Real, ncp: Real = 0, lower_tail: bool = True, log_p: bool = False) -> Real:
    """The t distribution function, on `df` degrees of freedom."""
    return evaluate(probability, central.T, locals())


@_documented
def qt(p: Real, df: Real, ncp: Real = 0, lower_tail: bool = True, log_p: bool = False) -> Real:
    """The t quantile, on `df` degrees of freedom."""
    return evaluate(quantile, central.T, locals())


@_documented
def df(x: Real, df1: Real, df2: Real, ncp: Real = 0, log: bool = False) -> Real:
    """The F density, on `df1` and `df2` degrees of freedom."""
    return evaluate(density, central.F, locals())


@_documented
def pf(
    q: Real, df1: Real, df2: Real, ncp: Real = 0, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The F distribution function, on `df1` and `df2` degrees of freedom."""
    return evaluate(probability, central.F, locals())


@_documented
def qf(
    p: Real, df1: Real, df2: Real, ncp: Real = 0, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The F quantile, on `df1` and `df2` degrees of freedom."""
    return evaluate(quantile, central.F, locals())


@_documented
def dchisq(x: Real, df: Real, ncp: Real = 0, log: bool = False) -> Real:
    """The chi-squared density, on `df` degrees of freedom."""
    return evaluate(density, central.CHI_SQUARED, locals())


@_documented
def pchisq(q: Real, df: Real, ncp: Real = 0, lower_tail: bool = True, log_p: bool = False) -> Real:
    """The chi-squared distribution function, on `df` degrees of freedom."""
    return evaluate(probability, central.CHI_SQUARED, locals())


@_documented
def qchisq(p: Real, df: Real, ncp: Real = 0, lower_tail: bool = True, log_p: bool = False) -> Real:
    """The chi-squared quantile, on `df` degrees of freedom."""
    return evaluate(quantile, central.CHI_SQUARED, locals())


@_documented
def dbinom(x: Real, size: Real, prob: Real, log: bool = False) -> Real:
    """The binomial probability, for `size` trials of chance `prob`."""
    return evaluate(density, central.BINOMIAL, locals())


@_documented
def pbinom(q: Real, size: Real, prob: Real, lower_tail: bool = True, log_p: bool = False) -> Real:
    """The binomial distribution function, for `size` trials of chance `prob`."""
    return evaluate(probability, central.BINOMIAL, locals())


@_documented
def qbinom(p: Real, size: Real, prob: Real, lower_tail: bool = True, log_p: bool = False) -> Real:
    """The binomial quantile, for `size` trials of chance `prob`."""
    return evaluate(quantile, central.BINOMIAL, locals())


@_documented
def dpois(x: Real, lambda_: Real, log: bool = False) -> Real:
    """The Poisson probability, with mean `lambda_`."""
    return evaluate(density, central.POISSON, locals())


@_documented
def ppois(q: Real, lambda_: Real, lower_tail: bool = True, log_p: bool = False) -> Real:
    """The Poisson distribution function, with mean `lambda_`."""
    return evaluate(probability, central.POISSON, locals())


@_documented
def qpois(p: Real, lambda_: Real, lower_tail: bool = True, log_p: bool = False) -> Real:
    """The Poisson quantile, with mean `lambda_`."""
    return evaluate(quantile, central.POISSON, locals())


@_documented
def dlogis(x: Real, location: Real = 0, scale: Real = 1, log: bool = False) -> Real:
    """The logistic density, with this `location` and `scale`."""
    return evaluate(density, central.LOGISTIC, locals())


@_documented
def plogis(
    q: Real, location: Real = 0, scale: Real = 1, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The logistic distribution function, with this `location` and `scale`."""
    return evaluate(probability, central.LOGISTIC, locals())


@_documented
def qlogis(
    p: Real, location: Real = 0, scale: Real = 1, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The logistic quantile, with this `location` and `scale`."""
    return evaluate(quantile, central.LOGISTIC, locals())


@_documented
def dexp(x: Real, rate: Real = 1, log: bool = False) -> Real:
    """The exponential density, with this `rate`."""
    return evaluate(density, central.EXPONENTIAL, locals())


@_documented
def pexp(q: Real, rate: Real = 1, lower_tail: bool = True, log_p: bool = False) -> Real:
    """The exponential distribution function, with this `rate`."""
    return evaluate(probability, central.EXPONENTIAL, locals())


@_documented
def qexp(p: Real, rate: Real = 1, lower_tail: bool = True, log_p: bool = False) -> Real:
    """The exponential quantile, with this `rate`."""
    return evaluate(quantile, central.EXPONENTIAL, locals())


@_documented
def dgamma(
    x: Real, shape: Real, rate: Real | None = None, scale: Real | None = None, log: bool = False
) -> Real:
    """The gamma density, with a `shape`, and a `rate` (by default 1) or `scale`."""
    return evaluate(density, central.GAMMA, _with_scale(locals()))


@_documented
def pgamma(
    q: Real,
    shape: Real,
    rate: Real | None = None,
    scale: Real | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Real:
    """The gamma distribution function, with a `shape`, and a `rate` (by default 1) or `scale`."""
    return evaluate(probability, central.GAMMA, _with_scale(locals()))


@_documented
def qgamma(
    p: Real,
    shape: Real,
    rate: Real | None = None,
    scale: Real | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Real:
    """The gamma quantile, with a `shape`, and a `rate` (by default 1) or `scale`."""
    return evaluate(quantile, central.GAMMA, _with_scale(locals()))


@_documented
def dbeta(x: Real, shape1: Real, shape2: Real, ncp: Real = 0, log: bool = False) -> Real:
    """The beta density, with `shape1` and `shape2`."""
    return evaluate(density, central.BETA, locals())


@_documented
def pbeta(
    q: Real, shape1: Real, shape2: Real, ncp: Real = 0, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The beta distribution function, with `shape1` and `shape2`."""
    return evaluate(probability, central.BETA, locals())


@_documented
def qbeta(
    p: Real, shape1: Real, shape2: Real, ncp: Real = 0, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The beta quantile, with `shape1` and `shape2`."""
    return evaluate(quantile, central.BETA, locals())


@_documented
def dunif(x: Real, min: Real = 0, max: Real = 1, log: bool = False) -> Real:
    """The uniform density, from `min` to `max`."""
    return evaluate(density, central.UNIFORM, locals())


@_documented
def punif(
    q: Real, min: Real = 0, max: Real = 1, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The uniform distribution function, from `min` to `max`."""
    return evaluate(probability, central.UNIFORM, locals())


@_documented
def qunif(
    p: Real, min: Real = 0, max: Real = 1, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The uniform quantile, from `min` to `max`."""
    return evaluate(quantile, central.UNIFORM, locals())


@_documented
def dlnorm(x: Real, meanlog: Real = 0, sdlog: Real = 1, log: bool = False) -> Real:
    """The log-normal density, whose log has `meanlog` and `sdlog`."""
    return evaluate(density, central.LOGNORMAL, locals())


@_documented
def plnorm(
    q: Real, meanlog: Real = 0, sdlog: Real = 1, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The log-normal distribution function, whose log has `meanlog` and `sdlog`."""
    return evaluate(probability, central.LOGNORMAL, locals())


@_documented
def qlnorm(
    p: Real, meanlog: Real = 0, sdlog: Real = 1, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The log-normal quantile, whose log has `meanlog` and `sdlog`."""
    return evaluate(quantile, central.LOGNORMAL, locals())


@_documented
def ptukey(
    q: Real, nmeans: Real, df: Real, nranges: int = 1, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The studentized range's distribution function, for `nmeans` means and `df`."""
    return evaluate(probability, central.STUDENTIZED_RANGE, _of_one_range(locals()))


@_documented
def qtukey(
    p: Real, nmeans: Real, df: Real, nranges: int = 1, lower_tail: bool = True, log_p: bool = False
) -> Real:
    """The studentized range's quantile, for `nmeans` means and `df`."""
    return evaluate(quantile, central.STUDENTIZED_RANGE, _of_one_range(locals()))

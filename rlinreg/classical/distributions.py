"""R's d, p and q functions. Each only names its arguments and its row of the table of laws."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike as Numbers

from rlinreg import checks
from rlinreg.classical import laws
from rlinreg.classical.probabilities import density, evaluate, probability, quantile
from rlinreg.classical.variables import labelled_like, numeric
from rlinreg.errors import RlinregError
from rlinreg.porting import Function, public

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
        with np.errstate(divide="ignore"):
            given = given | {"scale": labelled_like(rate, 1 / numeric("rate", rate))}
    return {name: each for name, each in given.items() if name != "rate"}


def _of_one_range(given: dict[str, Any]) -> dict[str, Any]:
    if not np.array_equal(given["nranges"], 1):
        raise checks.refusal("nranges", "1", given["nranges"])
    return {name: each for name, each in given.items() if name != "nranges"}


@_documented
def dnorm(x: Numbers, mean: Numbers = 0, sd: Numbers = 1, log: bool = False) -> Any:
    """The normal density, with this `mean` and `sd`."""
    return evaluate(density, laws.NORMAL, locals())


@_documented
def pnorm(
    q: Numbers, mean: Numbers = 0, sd: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The normal distribution function, with this `mean` and `sd`."""
    return evaluate(probability, laws.NORMAL, locals())


@_documented
def qnorm(
    p: Numbers, mean: Numbers = 0, sd: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The normal quantile, with this `mean` and `sd`."""
    return evaluate(quantile, laws.NORMAL, locals())


@_documented
def dt(x: Numbers, df: Numbers, ncp: Numbers | None = None, log: bool = False) -> Any:
    """The t density, on `df` degrees of freedom."""
    return evaluate(density, laws.T, locals())


@_documented
def pt(
    q: Numbers,
    df: Numbers,
    ncp: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The t distribution function, on `df` degrees of freedom."""
    return evaluate(probability, laws.T, locals())


@_documented
def qt(
    p: Numbers,
    df: Numbers,
    ncp: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The t quantile, on `df` degrees of freedom."""
    return evaluate(quantile, laws.T, locals())


@_documented
def df(
    x: Numbers, df1: Numbers, df2: Numbers, ncp: Numbers | None = None, log: bool = False
) -> Any:
    """The F density, on `df1` and `df2` degrees of freedom."""
    return evaluate(density, laws.F, locals())


@_documented
def pf(
    q: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The F distribution function, on `df1` and `df2` degrees of freedom."""
    return evaluate(probability, laws.F, locals())


@_documented
def qf(
    p: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The F quantile, on `df1` and `df2` degrees of freedom."""
    return evaluate(quantile, laws.F, locals())


@_documented
def dchisq(x: Numbers, df: Numbers, ncp: Numbers = 0, log: bool = False) -> Any:
    """The chi-squared density, on `df` degrees of freedom."""
    return evaluate(density, laws.CHI_SQUARED, locals())


@_documented
def pchisq(
    q: Numbers, df: Numbers, ncp: Numbers = 0, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chi-squared distribution function, on `df` degrees of freedom."""
    return evaluate(probability, laws.CHI_SQUARED, locals())


@_documented
def qchisq(
    p: Numbers, df: Numbers, ncp: Numbers = 0, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chi-squared quantile, on `df` degrees of freedom."""
    return evaluate(quantile, laws.CHI_SQUARED, locals())


@_documented
def dbinom(x: Numbers, size: Numbers, prob: Numbers, log: bool = False) -> Any:
    """The binomial probability, for `size` trials of chance `prob`."""
    return evaluate(density, laws.BINOMIAL, locals())


@_documented
def pbinom(
    q: Numbers, size: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The binomial distribution function, for `size` trials of chance `prob`."""
    return evaluate(probability, laws.BINOMIAL, locals())


@_documented
def qbinom(
    p: Numbers, size: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The binomial quantile, for `size` trials of chance `prob`."""
    return evaluate(quantile, laws.BINOMIAL, locals())


@_documented
def dpois(x: Numbers, lambda_: Numbers, log: bool = False) -> Any:
    """The Poisson probability, with mean `lambda_`."""
    return evaluate(density, laws.POISSON, locals())


@_documented
def ppois(q: Numbers, lambda_: Numbers, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Poisson distribution function, with mean `lambda_`."""
    return evaluate(probability, laws.POISSON, locals())


@_documented
def qpois(p: Numbers, lambda_: Numbers, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The Poisson quantile, with mean `lambda_`."""
    return evaluate(quantile, laws.POISSON, locals())


@_documented
def dlogis(x: Numbers, location: Numbers = 0, scale: Numbers = 1, log: bool = False) -> Any:
    """The logistic density, with this `location` and `scale`."""
    return evaluate(density, laws.LOGISTIC, locals())


@_documented
def plogis(
    q: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The logistic distribution function, with this `location` and `scale`."""
    return evaluate(probability, laws.LOGISTIC, locals())


@_documented
def qlogis(
    p: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The logistic quantile, with this `location` and `scale`."""
    return evaluate(quantile, laws.LOGISTIC, locals())


@_documented
def dexp(x: Numbers, rate: Numbers = 1, log: bool = False) -> Any:
    """The exponential density, with this `rate`."""
    return evaluate(density, laws.EXPONENTIAL, locals())


@_documented
def pexp(q: Numbers, rate: Numbers = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The exponential distribution function, with this `rate`."""
    return evaluate(probability, laws.EXPONENTIAL, locals())


@_documented
def qexp(p: Numbers, rate: Numbers = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The exponential quantile, with this `rate`."""
    return evaluate(quantile, laws.EXPONENTIAL, locals())


@_documented
def dgamma(
    x: Numbers,
    shape: Numbers,
    rate: Numbers | None = None,
    scale: Numbers | None = None,
    log: bool = False,
) -> Any:
    """The gamma density, with a `shape`, and a `rate` (by default 1) or `scale`."""
    return evaluate(density, laws.GAMMA, _with_scale(locals()))


@_documented
def pgamma(
    q: Numbers,
    shape: Numbers,
    rate: Numbers | None = None,
    scale: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The gamma distribution function, with a `shape`, and a `rate` (by default 1) or `scale`."""
    return evaluate(probability, laws.GAMMA, _with_scale(locals()))


@_documented
def qgamma(
    p: Numbers,
    shape: Numbers,
    rate: Numbers | None = None,
    scale: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The gamma quantile, with a `shape`, and a `rate` (by default 1) or `scale`."""
    return evaluate(quantile, laws.GAMMA, _with_scale(locals()))


@_documented
def dbeta(x: Numbers, shape1: Numbers, shape2: Numbers, ncp: Numbers = 0, log: bool = False) -> Any:
    """The beta density, with `shape1` and `shape2`."""
    return evaluate(density, laws.BETA, locals())


@_documented
def pbeta(
    q: Numbers,
    shape1: Numbers,
    shape2: Numbers,
    ncp: Numbers = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The beta distribution function, with `shape1` and `shape2`."""
    return evaluate(probability, laws.BETA, locals())


@_documented
def qbeta(
    p: Numbers,
    shape1: Numbers,
    shape2: Numbers,
    ncp: Numbers = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The beta quantile, with `shape1` and `shape2`."""
    return evaluate(quantile, laws.BETA, locals())


@_documented
def dunif(x: Numbers, min: Numbers = 0, max: Numbers = 1, log: bool = False) -> Any:
    """The uniform density, from `min` to `max`."""
    return evaluate(density, laws.UNIFORM, locals())


@_documented
def punif(
    q: Numbers, min: Numbers = 0, max: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The uniform distribution function, from `min` to `max`."""
    return evaluate(probability, laws.UNIFORM, locals())


@_documented
def qunif(
    p: Numbers, min: Numbers = 0, max: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The uniform quantile, from `min` to `max`."""
    return evaluate(quantile, laws.UNIFORM, locals())


@_documented
def dlnorm(x: Numbers, meanlog: Numbers = 0, sdlog: Numbers = 1, log: bool = False) -> Any:
    """The log-normal density, whose log has `meanlog` and `sdlog`."""
    return evaluate(density, laws.LOGNORMAL, locals())


@_documented
def plnorm(
    q: Numbers,
    meanlog: Numbers = 0,
    sdlog: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The log-normal distribution function, whose log has `meanlog` and `sdlog`."""
    return evaluate(probability, laws.LOGNORMAL, locals())


@_documented
def qlnorm(
    p: Numbers,
    meanlog: Numbers = 0,
    sdlog: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The log-normal quantile, whose log has `meanlog` and `sdlog`."""
    return evaluate(quantile, laws.LOGNORMAL, locals())


@_documented
def ptukey(
    q: Numbers,
    nmeans: Numbers,
    df: Numbers,
    nranges: int = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The studentized range's distribution function, for `nmeans` means and `df`."""
    return evaluate(probability, laws.STUDENTIZED_RANGE, _of_one_range(locals()))


@_documented
def qtukey(
    p: Numbers,
    nmeans: Numbers,
    df: Numbers,
    nranges: int = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The studentized range's quantile, for `nmeans` means and `df`."""
    return evaluate(quantile, laws.STUDENTIZED_RANGE, _of_one_range(locals()))

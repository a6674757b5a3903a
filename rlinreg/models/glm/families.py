"""R's families: a distribution and a link, held as plain data."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from rlinreg import checks
from rlinreg.display.numbers import format_number
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.inference.links import LINKS, Link, power_link
from rlinreg.models.glm import distributions
from rlinreg.porting import public, with_field_hints

Variance = Literal["constant", "mu(1-mu)", "mu", "mu^2", "mu^3"]
FamilyName = Literal[
    "gaussian",
    "binomial",
    "poisson",
    "Gamma",
    "inverse.gaussian",
    "inverse_gaussian",
    "quasibinomial",
    "quasipoisson",
    "quasi",
]

_DISTRIBUTIONS = {
    "gaussian": distributions.Normal(),
    "binomial": distributions.Binomial(),
    "poisson": distributions.Poisson(),
    "Gamma": distributions.Gamma(),
    "inverse.gaussian": distributions.InverseGaussian(),
}
NEGATIVE_BINOMIAL = "negative.binomial"
_PROBABILITY_LINKS = ("logit", "probit", "cauchit", "cloglog")


@with_field_hints
@dataclass(frozen=True, repr=False)
class Family:
    """A response's distribution, and the link from its mean to the linear predictor.

    It has R's `family`, `link`, `linkfun`, `linkinv`, `mu_eta` and `variance`.
    """

    name: str
    link: str
    varfun: str = ""
    theta: float | None = None

    @property
    def family(self) -> str:
        if self.theta is None:
            return self.name
        return f"Negative Binomial({format_number(round(self.theta, 4), 15)})"

    @cached_property
    def link_functions(self) -> Link:
        return LINKS.get(self.link) or power_link(self.link, float(self.link.removeprefix("mu^")))

    @cached_property
    def distribution(self) -> distributions.Normal:
        if self.varfun:
            return distributions.BY_VARIANCE[self.varfun]
        if self.theta is None:
            return _DISTRIBUTIONS[self.name.removeprefix("quasi")]
        is_poisson = self.theta == math.inf
        return distributions.Poisson() if is_poisson else distributions.NegativeBinomial(self.theta)

    @property
    def has_likelihood(self) -> bool:
        return not self.name.startswith("quasi")

    @property
    def has_unit_dispersion(self) -> bool:
        return self.name in ("binomial", "poisson")

    def linkfun(self, mu: Any) -> Any:
        """The linear predictor at which the mean is `mu`."""
        return self.link_functions.forward(np.add(mu, 0.0))

    def linkinv(self, eta: Any) -> Any:
        """The mean at the linear predictor `eta`."""
        return self.link_functions.inverse(np.add(eta, 0.0))

    def mu_eta(self, eta: Any) -> Any:
        """The mean's derivative at the linear predictor `eta`."""
        return self.link_functions.derivative(np.add(eta, 0.0))

    def variance(self, mu: Any) -> Any:
        """The variance at the mean `mu`, for a dispersion of 1."""
        return self.distribution.variance(np.add(mu, 0.0))

    @property
    def is_canonical(self) -> bool:
        """Whether the mean's derivative is the variance, so that scoring is Newton's method."""
        return self.link == self.distribution.canonical_link

    @property
    def is_power(self) -> bool:
        """Whether the linear predictor is a power of the mean, and so has units."""
        return self.link_functions.exponent != 0

    @property
    def is_concave(self) -> bool:
        """Whether the log-likelihood is so for any data, and so has no maximum but the highest."""
        if self.link in _PROBABILITY_LINKS:
            return self.link != "cauchit" and self.distribution.ends == (0, 1)
        lowest, highest = self.distribution.concave_powers
        return lowest <= self.link_functions.exponent <= highest

    @cached_property
    def ends(self) -> tuple[float, float]:
        """Those of the means that both the distribution and the link allow."""
        if self.link in _PROBABILITY_LINKS:
            return 0, 1
        lowest, highest = self.distribution.ends
        return 0 if self.link in ("log", "inverse", "1/mu^2") else lowest, highest

    @property
    def has_narrow_link(self) -> bool:
        """Whether a response may lie beyond every mean, as a negative one does for a log link."""
        return self.ends != self.distribution.ends

    @cached_property
    def end_sides(self) -> tuple[float, ...]:
        """The way in which the linear predictor runs off to each end of the range, or 0."""
        ends = np.array(self.ends, dtype=float)
        with np.errstate(all="ignore"):
            limits = self.link_functions.forward(ends)
        is_reached = np.isinf(limits) & np.isfinite(ends) & ~self.distribution.outside(ends)
        return tuple(np.where(is_reached, np.sign(limits), 0).tolist())

    @cached_property
    def edges(self) -> tuple[float, ...]:
        """The ends of the range that a finite linear predictor reaches, and a maximum may be at."""
        if isinstance(self.distribution, distributions.InverseGaussian) and self.link == "inverse":
            return (math.inf,)  # There the deviance and its slope are still finite.
        ends = np.array(self.distribution.ends, dtype=float)
        with np.errstate(all="ignore"):
            is_reached = np.isfinite(self.link_functions.forward(ends) + ends)
        return tuple(ends[is_reached & ~self.distribution.outside(ends)].tolist())

    def __repr__(self) -> str:
        return f"\nFamily: {self.family} \nLink function: {self.link} \n"


FamilyLike = Family | Callable[[], Family] | FamilyName


def read_link(name: str, given: Any) -> str:
    if isinstance(given, str) and given in LINKS:
        return given
    if isinstance(given, str) and given.startswith("mu^"):
        exponent = checks.float_array(name, given[3:], 'a power such as "mu^0.25"').item()
        return f"mu^{checks.positive('The power of a link', exponent)}"
    raise checks.refusal(name, f'one of {listing(LINKS, 10)}, or a power such as "mu^0.25"', given)


def _family(name: str, link: Any, varfun: str = "", theta: float | None = None) -> Family:
    family = Family(name, read_link("link", link), varfun, theta)
    if link in _PROBABILITY_LINKS and family.distribution.ends == (0, math.inf) and not varfun:
        raise RlinregError(
            f'The {link} link is for probabilities, not the {name} family. Try link="log".'
        )
    return family


@public
def gaussian(link: str = "identity") -> Family:
    """The normal family, for measurements of constant variance: R's `gaussian`.

    Args:
        link: Usually "identity", "log" or "inverse".

    Returns:
        A family for `glm`.

    >>> gaussian("log").link
    'log'
    """
    return _family("gaussian", link)


@public
def binomial(link: str = "logit") -> Family:
    """The family for successes and failures: R's `binomial`.

    Args:
        link: Usually "logit", "probit", "cloglog", "cauchit" or "log".

    Returns:
        A family for `glm`.

    >>> float(binomial(link="probit").linkinv(0))
    0.5
    """
    return _family("binomial", link)


@public
def poisson(link: str = "log") -> Family:
    """The family for counts: R's `poisson`.

    Args:
        link: Usually "log", "sqrt" or "identity".

    Returns:
        A family for `glm`.

    >>> float(poisson().variance(3))
    3.0
    """
    return _family("poisson", link)


@public
def Gamma(link: str = "inverse") -> Family:
    """The family for positive amounts whose spread is in proportion to their mean: R's `Gamma`.

    Args:
        link: Usually "inverse", "log" or "identity".

    Returns:
        A family for `glm`.

    >>> float(Gamma(link="log").variance(3))
    9.0
    """
    return _family("Gamma", link)


@public
def inverse_gaussian(link: str = "1/mu^2") -> Family:
    """The family whose variance is the cube of its mean: R's `inverse.gaussian`.

    Args:
        link: Usually "1/mu^2", "inverse", "log" or "identity".

    Returns:
        A family for `glm`.

    >>> inverse_gaussian().family
    'inverse.gaussian'
    """
    return _family("inverse.gaussian", link)


@public
def quasibinomial(link: str = "logit") -> Family:
    """`binomial` with an estimated dispersion, and so no likelihood: R's `quasibinomial`.

    Args:
        link: As in `binomial`.

    Returns:
        A family for `glm`.

    >>> quasibinomial().link
    'logit'
    """
    return _family("quasibinomial", link)


@public
def quasipoisson(link: str = "log") -> Family:
    """`poisson` with an estimated dispersion, and so no likelihood: R's `quasipoisson`.

    Args:
        link: As in `poisson`.

    Returns:
        A family for `glm`.

    >>> quasipoisson().link
    'log'
    """
    return _family("quasipoisson", link)


@public
def quasi(link: str = "identity", variance: Variance = "constant") -> Family:
    """A family given by its link and its variance alone: R's `quasi`.

    Args:
        link: Any family's, or a power. R's `power(0.25)` is "mu^0.25".
        variance: "constant", "mu(1-mu)", "mu", "mu^2" or "mu^3".

    Returns:
        A family for `glm`.

    >>> float(quasi(link="mu^0.25", variance="mu").linkinv(2))
    16.0
    """
    return _family("quasi", link, checks.choice("variance", variance, distributions.BY_VARIANCE))


@public
def negative_binomial(theta: float, link: str = "log") -> Family:
    """The family for counts of variance mu + mu²/theta: MASS's `negative.binomial`.

    Args:
        theta: A positive number. To estimate it, use `glm_nb`.
        link: As in `poisson`.

    Returns:
        A family for `glm`.

    >>> negative_binomial(2).family
    'Negative Binomial(2)'
    """
    return _family(NEGATIVE_BINOMIAL, link, theta=checks.positive("theta", theta))


MAKERS: dict[str, Callable[[], Family]] = {
    each().name: each
    for each in (
        *(gaussian, binomial, poisson, Gamma, inverse_gaussian),
        *(quasibinomial, quasipoisson, quasi),
    )
}


@dataclass(frozen=True)
class FamilyArgument:
    """A family that prints as it is written in a call."""

    family: Family

    def __str__(self) -> str:
        family = self.family
        given = [] if family.theta is None else [format_number(family.theta)]
        if family.link != MAKERS.get(family.name, poisson)().link:
            given.append(f'link = "{family.link}"')
        if family.varfun:
            given.append(f'variance = "{family.varfun}"')
        return f"{family.name}({', '.join(given)})" if given else family.name


def read_family(name: str, given: Any) -> FamilyArgument:
    if isinstance(given, Family):
        return FamilyArgument(given)
    if isinstance(given, FamilyArgument):
        return given
    if any(given is maker for maker in MAKERS.values()):
        return FamilyArgument(given())
    spelled = given.replace("_", ".") if isinstance(given, str) else ""
    if spelled in MAKERS:
        return FamilyArgument(MAKERS[spelled]())
    if given is negative_binomial or spelled == NEGATIVE_BINOMIAL:
        raise RlinregError("Give theta, as in negative_binomial(2), or estimate it with glm_nb().")
    error = checks.refusal(name, 'a family, such as poisson or binomial(link="probit")', given)
    advice = suggestion(spelled, MAKERS)
    if hasattr(given, "columns") or isinstance(given, dict):
        advice = " As in R, the family comes before the data, so write data= or family=."
    raise RlinregError(f"{error}{advice}")

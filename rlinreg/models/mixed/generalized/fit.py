"""`glmer`: read its arguments, and fit. It starts from `glm`'s fit, which also finds separation."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import DataError, RlinregError, counted, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter, Reader
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.frame.model_frame import OUTCOMES
from rlinreg.linalg.least_squares import least_squares
from rlinreg.models.glm.estimation import estimate
from rlinreg.models.glm.families import FamilyLike, read_family
from rlinreg.models.glm.fit import OPTIONS
from rlinreg.models.glm.notes import failures, success_notes
from rlinreg.models.glm.problem import Problem
from rlinreg.models.glm.separation import find_separation
from rlinreg.models.mixed.control import read_control
from rlinreg.models.mixed.formula import Bars
from rlinreg.models.mixed.generalized.laplace import Integrand, Laplace
from rlinreg.models.mixed.generalized.model import GeneralizedMixedFit, integrand, spans
from rlinreg.models.mixed.generalized.search import fixed_factor, maximised
from rlinreg.models.mixed.solver.covariances import is_singular
from rlinreg.models.mixed.solver.newton import SCOUTING_STEPS
from rlinreg.models.mixed.structure import Structure, random_structure
from rlinreg.porting import public

_FEW_ROWS = 300
_FAMILIES = (
    "glmer() needs a family, and takes binomial and poisson. For measurements, use lmer(). For "
    "overdispersed counts, add a term such as (1 | row), which has a level for each row."
)
_PURE = (
    "No level of {} has both successes and failures, so the data do not settle its variance, and "
    "the estimates mean little. Fit glm() to a row for each level."
)
_UNFINISHED = "glmer() stopped short of the optimum. Simplify the random terms."
_SINGULAR = "R's errors of a singular fit take its variances as known, so they differ from these."
_CONSTANT = "With nAGQ above 1, R leaves a constant out of the log-likelihood. Here it is whole."


@public
def glmer(
    formula: str,
    data: Any = None,
    family: FamilyLike | None = None,
    *,
    nAGQ: int = 1,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction = "omit",
    offset: Any = None,
    contrasts: Any = None,
    control: Any = None,
    verbose: int = 0,
    env: Any = None,
) -> GeneralizedMixedFit:
    """Fit a generalized linear mixed model by maximum likelihood: R's `lme4::glmer`.

    `formula`, `control` and `verbose` are as in `lmer`. `data`, which must be in memory, `subset`,
    `weights`, `na_action`, `offset`, `contrasts` and `env` are as in `glm`, and so is the response.

    Args:
        family: `binomial` or `poisson`, with any link, as in `binomial(link="probit")`.
        nAGQ: 1 for Laplace's approximation, or up to 100 nodes of adaptive quadrature, which is
            more exact but needs one term with one effect.

    Returns:
        The fit, which works with `summary`, `fixef`, `ranef`, `predict`, `anova` and the rest.

    >>> from rlinreg import data, fixef, glmer, poisson
    >>> fit = glmer("breaks ~ wool + (1 | tension)", data("warpbreaks"), poisson)
    >>> fixef(fit).round(3).to_dict()
    {'(Intercept)': 3.413, 'woolB': -0.206}
    """
    return GLMER.call(formula, data, locals()).fit()


def _read_family(name: str, given: Any) -> Any:
    if given is not None and not read_family(name, given).family.has_unit_dispersion:
        raise RlinregError(_FAMILIES)
    return given if given is None else read_family(name, given)


def _fit(call: Call) -> GeneralizedMixedFit:
    if not call.options["family"]:
        raise RlinregError(_FAMILIES)
    per_row = {name: node for name, node in call.per_row.items() if name != OUTCOMES}
    if call.options["family"].family.name == "binomial" and call.formula.left:
        per_row[OUTCOMES] = call.formula.left
    model = prepare(call.but(per_row=per_row))
    problem = _plain_problem(model)
    random, codes = random_structure(model)
    if call.options["nAGQ"] > 1 and random.pattern.size > 1:
        raise RlinregError("nAGQ above 1 needs one random term with one effect, such as (1 | g).")
    family, responses, plain = problem.family, problem.responses, estimate(problem)
    # A typical row's error stands for the residual one, so a root means the same as in lmer.
    error = family.variance(responses.mean) ** 0.5 / family.mu_eta(family.linkfun(responses.mean))
    random = replace(random, bases=tuple(each * abs(error) for each in random.bases))
    ordinary = least_squares(reduce_rows(model).triangle, model.tolerances)
    basis = ordinary.zero_filled(ordinary.covariance_root) * responses.weight**0.5
    coordinates = ordinary.rows[:, :-1] / responses.weight**0.5
    arrays, start = integrand(model, random, codes, basis), coordinates @ plain.coefficients
    point, hessian, converged = _optimum(arrays, start, responses.mean, random.counts)

    separation = find_separation(problem, plain)
    notes = list(failures(model.design, plain._replace(converged=True, boundary=False), separation))
    pure = [] if separation else list(_pure_factors(arrays, random))
    notes += [_PURE.format(name) for name in pure]
    for note in notes + [_UNFINISHED] * (not converged):
        warn(note)
    saturated = plain.log_likelihood + plain.deviance / 2
    notes += success_notes(model, responses)
    notes += [_CONSTANT] * (arrays.nodes > 1 and saturated < -1e-6)
    upper = fixed_factor(point, hessian if converged and not separation else None)
    roots = tuple(random.pattern.roots(point.theta))
    if is_singular(roots) and not np.allclose(np.diag(fixed_factor(point)), np.diag(upper), 0.01):
        notes.append(_SINGULAR)
    coefficients = np.where(np.isnan(ordinary.coefficients), np.nan, basis @ point.beta)
    rows = upper @ np.column_stack([coordinates, point.beta])
    factors = zip(random.bases, roots, spans(random), strict=True)
    return GeneralizedMixedFit.of(
        model,
        responses.tally,
        random,
        replace(ordinary, coefficients=coefficients, rows=rows),
        roots,
        tuple((b @ root @ point.u[span].reshape(len(b), -1)).T for b, root, span in factors),
        scale=1.0,
        criterion=point.deviance - 2 * saturated,
        observations=responses.observations,
        converged=converged,
        deviance=float(point.terms.deviances.sum()),
        infinite=tuple(model.design.names[separation.columns] if separation else pure),
        notes=tuple(notes),
    )


def _plain_problem(model: Prepared) -> Problem:
    """That of `glm`, with no random effects."""
    model.rows.whole("glmer()")
    family, call = model.call.options["family"].family, model.call
    problem = Problem.of(replace(model, call=call.but(options=dict.fromkeys(OPTIONS))), family)
    mean, fractions = problem.responses.mean, problem.responses.fractions
    opening = f"The count is not whole in {counted(fractions, 'row')}."
    if mean in family.ends:
        raise DataError(f"Every response is {mean:.0f}, so there is nothing to estimate.")
    if fractions and family.name == "poisson":
        raise DataError(f"{opening} For a rate, fit the count with offset(log(exposure)).")
    if fractions:
        warn(f"{opening} Give proportions their numbers of trials as weights.")
    return problem


def _optimum(
    model: Integrand, beta: Floats, mean: float, levels: list[int]
) -> tuple[Laplace, Floats, bool]:
    """As `maximised`, with a variance that is all but 0 set to 0."""
    pattern, family, eta = model.pattern, model.family, model.family.linkfun((model.y + mean) / 2)
    # Each effect starts by moving the linear predictor by 0.5, or less if a mean leaves its range.
    theta = np.trace(model.derivatives / (2 * np.sqrt(np.square(model.z).mean(axis=1))), 0, 1, 2)
    thetas = theta, theta / 10, theta / 1000
    starts = (Laplace(model, np.append(each, beta), eta, model.terms(eta)) for each in thetas)
    if start := next((each for each in starts if each.deviance < math.inf), None):
        point, hessian, converged = maximised(start)
        # The boundary may hold a higher maximum of its own, and in a small problem so may others.
        others = [point.at(np.append(0 * theta, beta))]
        if pattern.size > 1 and len(eta) <= _FEW_ROWS:
            further = pattern.further_starts(pattern.roots(point.theta), levels)[:6]
            near = (point.at(np.append(pattern.parameters(r) / 4, point.beta)) for r in further)
            others += [
                maximised(each, SCOUTING_STEPS)[0] for each in near if each.deviance < math.inf
            ]
        if (best := min(others, key=lambda each: each.deviance)).deviance < point.deviance - 1e-6:
            point, hessian, converged = maximised(best)
        if is_singular(roots := pattern.roots(point.theta)):
            point = point.at(np.append(pattern.parameters(pattern.rounded(roots)), point.beta))
        # An edge is at 0, and only the square root's information stays finite there.
        if not family.edges or (converged and family.link == "sqrt"):
            return point, hessian, converged
        if (np.square(point.eta) > (point.precision.pulls() * point.entries).sum(axis=0)).all():
            return point, hessian, converged
    raise DataError(
        f"Under the {family.link} link, some means are at the edge of their range, where the "
        "random effects cannot be integrated out. Use the default link."
    )


def _pure_factors(model: Integrand, random: Structure) -> Iterator[str]:
    """The grouping factors of which no level has both successes and failures."""
    y = np.broadcast_to(model.y, model.z.shape)
    is_mixed = model.layout.sums(y) * model.layout.sums(1 - y) > 0
    for each, span in zip(random.groupings, spans(random), strict=True):
        if model.family.name == "binomial" and not is_mixed[span].any():
            yield each.name


def _read_nodes(name: str, given: Any) -> int:
    if not (nodes := checks.count(name, given, 0, 100)):
        raise RlinregError("nAGQ=0, R's rough shortcut, is not included. Leave nAGQ out.")
    return nodes


_OPTIONS: dict[str, Reader] = {"family": _read_family, "nAGQ": _read_nodes, "control": read_control}
GLMER = Fitter(glmer, _fit, _OPTIONS | {"verbose": checks.non_negative}, extension=Bars())

"""`lmer`, and the fit that it makes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import Design
from rlinreg.display.layout import Block
from rlinreg.errors import DataError, NeedsData, RlinregError, shortened, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Fitter
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.extractors import residuals_by, response_residuals
from rlinreg.inference.restricted import by_ml, is_restricted
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import LogLikelihood
from rlinreg.linalg.dense import solve_upper
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.models.mixed.base import MixedFit, mixed_notes
from rlinreg.models.mixed.control import read_control
from rlinreg.models.mixed.formula import Bars
from rlinreg.models.mixed.solver.likelihood import Likelihood
from rlinreg.models.mixed.solver.newton import maximised, moment_estimate, variance_errors
from rlinreg.models.mixed.solver.sums import Split, Sums
from rlinreg.models.mixed.structure import Structure, random_structure
from rlinreg.models.mixed.summary import MixedSummary
from rlinreg.porting import public
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import PerRow
from rlinreg.saving.withheld import NO_ROWS

_ROWS_AT_ONCE = 2**15
_FLAT = (
    "Other variances fit just as well as these. Drop a random term that repeats another, or a "
    "fixed one."
)


@dataclass(frozen=True, eq=False)
class Problem:
    """The model on an orthonormal basis of X, with the residuals of `ordinary` least squares for y.

    Those have a mean square of 1, since they are divided by `unit`.
    """

    split: Split
    ordinary: LeastSquares
    unit: float
    log_weight: float


@dataclass(frozen=True, eq=False, repr=False)
class LinearMixedFit(MixedFit):
    """What `lmer` returns. It has `ngrps`, `npar` and `converged`."""

    title = "a linear mixed model"

    # A loaded fit has no sums, so its file holds what its tests need of them.
    problem: Problem | None
    saved_errors: Floats | None = None

    def optimum(self) -> Likelihood:
        if self.problem is None:
            raise NeedsData(NO_ROWS)
        return Likelihood(self.problem.split, self.roots, self.observations, self.is_reml)

    @cached_property
    def variance_errors(self) -> Floats:
        if self.saved_errors is not None:
            return self.saved_errors
        return variance_errors(self.optimum(), self.random.pattern)

    def refitted(self, reml: bool) -> "LinearMixedFit":
        """By REML or by maximum likelihood, from the same sums."""
        if reml == self.is_reml:
            return self
        start = self.random.pattern.rounded(self.roots, least=0.3)
        point = Likelihood(self.optimum().split, start, self.observations, reml)
        assert self.problem
        parts = _estimates(self.problem, self.random, point)
        return replace(self, call=self.call.changed({"REML": reml}), **parts)

    def conditional_variances(self) -> list[Floats]:
        return self.optimum().conditional_variances()

    def heading(self, of_summary: bool) -> list[Block]:
        opening = f"Linear mixed model fit by {'REML' if self.is_reml else 'maximum likelihood '}"
        if not of_summary:
            return [f"{opening} ['lmerModLmerTest']"]
        ending = " method [\n" if self.is_reml else "\n  method ["
        return [f"{opening}. t-tests use Satterthwaite's{ending}lmerModLmerTest]"]

    if TYPE_CHECKING:

        def summary(self, correlation: bool | None = None, ddf: str = ...) -> MixedSummary: ...


@public
def lmer(
    formula: str,
    data: Any = None,
    REML: bool = True,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction = "omit",
    offset: Any = None,
    contrasts: Any = None,
    control: Any = None,
    verbose: int = 0,
    env: Any = None,
) -> LinearMixedFit:
    """Fit a linear mixed model: R's `lmerTest::lmer`.

    `data`, `subset`, `weights`, `na_action`, `offset`, `contrasts` and `env` are as in `lm`. With
    one grouping factor, the data may be a Dask DataFrame.

    Args:
        formula: As in `lm`, plus random terms: `(1 | g)` for an intercept by level, `(x | g)` for
            a slope too, `(x || g)` for uncorrelated ones, and `(1 | a/b)` for b nested in a.
        REML: Whether to maximise the restricted likelihood, or the likelihood itself.
        control: R's `lmerControl(...)`, which changes nothing here.
        verbose: R's request for progress, which a long fit always shows here.

    Returns:
        A `LinearMixedFit`, for `summary`, `fixef`, `ranef`, `VarCorr`, `anova` and `ranova`.

    >>> from rlinreg import data, fixef, lmer
    >>> fixef(lmer("extra ~ group + (1 | ID)", data("sleep"))).round(2).to_dict()
    {'(Intercept)': 0.75, 'group2': 1.58}
    """
    return LMER.call(formula, data, locals()).fit()


def fit_prepared(model: Prepared) -> LinearMixedFit:
    reml, reduced = model.call.options["REML"], reduce_rows(model)
    random, codes = random_structure(model)
    ordinary = least_squares(reduced.triangle, model.tolerances)
    rows = reduced.triangle.observations
    _check_rows(random, rows)
    if ordinary.rss <= 1e-28 * np.square(ordinary.effects).sum():
        raise DataError("The fixed effects fit the response exactly, so no variance is left.")
    unit, rank = math.sqrt(ordinary.rss / rows), len(ordinary.kept)
    basis = np.zeros((model.design.width + 1, rank + 1))
    basis[ordinary.kept, :-1] = ordinary.covariance_root
    basis[:, -1] = np.append(-ordinary.effective, 1) / unit
    sums = model.rows.reduce(partial(_sums, model.design, basis, random, codes))
    problem = Problem(Split.of(sums), ordinary, unit, reduced.log_weight)
    start = moment_estimate(sums, problem.split, random.pattern, rows)
    parts = _estimates(problem, random, Likelihood(problem.split, start, rows, reml))
    return LinearMixedFit.of(model, reduced.tally, random, problem=problem, **parts)


def _check_rows(random: Structure, rows: int) -> None:
    for term in random.terms:
        count, text = random.groupings[term.factor].count, shortened(term.bar.node.text)
        if (effects := count * term.design.width) >= rows:
            cause = "a level for each row" if count == rows else f"{effects:,} effects"
            raise DataError(
                f"{text} has {cause}, and there are {rows:,} rows, so its variance cannot be told "
                "from the errors'. Drop a slope, or group by something with more rows to a level."
            )


def _sums(
    design: Design,
    basis: Floats,
    random: Structure,
    codes: Sequence[Integers] | None,
    frame: ModelFrame,
) -> Sums:
    levels = codes or [each.find(frame) for each in random.groupings]
    tall, counts = augmented(design, frame), [len(each.sizes) for each in random.groupings]

    def of_rows(rows: slice) -> Sums:
        z = [random.columns(f, frame, rows) @ each for f, each in enumerate(random.bases)]
        xy, *z = (tall.weighted(each, rows) for each in (tall.read(rows) @ basis, *z))
        return Sums.of(xy, z, [each[rows] for each in levels], counts)

    height = max(_ROWS_AT_ONCE, 2 * max(counts))
    blocks = (slice(start, start + height) for start in range(0, max(frame.size, 1), height))
    return reduce(Sums.merge, map(of_rows, blocks))


def _estimates(problem: Problem, random: Structure, start: Likelihood) -> dict[str, Any]:
    """The fields of the fit, in the data's units."""
    point, converged = maximised(start, random.pattern, random.counts)
    if point.is_exact_fit:
        raise DataError(
            "The effects fit the response almost exactly, so the errors' variance cannot be "
            "estimated. If the response is constant within groups, fit lm() to a row for each."
        )
    if not converged:
        warn("lmer() stopped short of the optimum. Simplify the random terms.")
    ordinary, unit, factor = problem.ordinary, problem.unit, point.fixed_factor[:-1]
    rows = factor[:, :-1] @ ordinary.rows
    rows[:, -1] += unit * factor[:, -1]
    coefficients = ordinary.coefficients.copy()
    change = ordinary.covariance_root @ solve_upper(factor[:, :-1], factor[:, -1])
    coefficients[ordinary.kept] += unit * change
    criterion = point.deviance + 2 * point.df * math.log(unit) - problem.log_weight
    if point.reml:
        criterion += 2 * float(np.log(np.abs(ordinary.upper.diagonal())).sum())
    return {
        "solution": replace(
            ordinary, coefficients=coefficients, rss=point.rss * unit**2, rows=rows
        ),
        "roots": tuple(point.roots),
        "modes": tuple((unit * b @ m).T for b, m in zip(random.bases, point.modes, strict=True)),
        "scale": unit * math.sqrt(point.rss / point.df),
        "criterion": criterion,
        "observations": point.rows,
        "converged": converged,
    }


LMER = Fitter(
    lmer,
    lambda call: fit_prepared(prepare(call)),
    options={"REML": checks.flag, "control": read_control, "verbose": checks.non_negative},
    extension=Bars(),
)

register(is_restricted, LinearMixedFit)(lambda fit: fit.is_reml)
register(by_ml, LinearMixedFit)(lambda fit: fit.refitted(False))
register(hooks.method_name, LinearMixedFit)(lambda _: ("linear", "mixed-effects"))


@register(hooks.notes, LinearMixedFit)
def _notes(fit: LinearMixedFit) -> list[str]:
    is_flat = fit.converged and len(fit.variance_errors) < fit.random.pattern.size
    return [*mixed_notes(fit), *[_FLAT] * is_flat]


@register(generics.logLik, LinearMixedFit)
def _log_likelihood(fit: LinearMixedFit, REML: bool | None = None) -> LogLikelihood:
    if REML is not None:
        fit = fit.refitted(checks.flag("REML", REML))
    return LogLikelihood(-fit.criterion / 2, fit.npar, fit.observations)


@register(generics.deviance, LinearMixedFit)
def _deviance(fit: LinearMixedFit) -> float:
    if fit.is_reml:
        raise RlinregError(
            "A fit by REML has no deviance. Fit with REML=False, or take -2 * logLik(fit) for the "
            "REML criterion."
        )
    return fit.criterion


@register(generics.resid, LinearMixedFit)
def _resid(fit: LinearMixedFit, type: str = "response", scaled: bool = False) -> PerRow:
    kind = checks.choice("type", type, ("response", "working", "pearson", "deviance"))
    is_weighted = kind in ("pearson", "deviance")
    residuals = residuals_by(_pearson if is_weighted else response_residuals, fit)
    return residuals / fit.scale if checks.flag("scaled", scaled) else residuals


def _pearson(means: OfFrame[Floats], frame: ModelFrame) -> Floats:
    raw = response_residuals(means, frame)
    return raw if frame.weights is None else raw * np.sqrt(frame.weights)

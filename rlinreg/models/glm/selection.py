"""Refit with other terms for `drop1`, `add1` and `step`, and without each fold for `cv_glm`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rlinreg.arrays import Floats, Integers, ratio
from rlinreg.errors import counted, warn
from rlinreg.formula.terms import Term
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import Refitter, candidates_class, refitter
from rlinreg.models.glm.estimation import has_several_maxima, refit, warn_if_unfinished
from rlinreg.models.glm.model import GLM, problem_of
from rlinreg.models.glm.problem import Problem, observations
from rlinreg.models.glm.solver.irls import with_coefficients
from rlinreg.models.glm.submodels import rao_score, submodel
from rlinreg.selection.candidates import Candidates, Outcome


def warn_of_f_test(fit: GLM) -> None:
    warn(
        f"The {fit.family.family} family has a known dispersion, so an F test does not suit it. "
        'Use test="LRT" or, for overdispersed data, a quasi family.'
    )


class _Candidates(Candidates):
    """As in R, changes are judged with the dispersion, or theta, of the model last visited."""

    fit: GLM
    tests = ("Rao", "LRT", "Chisq", "F")

    def read(self) -> None:
        self._problem = problem_of(self.fit, self.pool)
        self.tally, self.observations, *_ = self._problem.responses

    def visit(self, terms: Sequence[Term]) -> Outcome:
        self._columns, self._here = sorted(self.columns_in(self.spans_of(terms))), self.fit.estimate
        if self.pool.design is not self.fit.design or len(self._columns) < self._problem.width:
            self._here = self.fit.estimate_again(self._problem.select(self._columns))
            warn_if_unfinished(self._here)
        if self._here.departure:
            self.note(self._here.departure)
        self._tried: list[list[int]] = []
        return Outcome(self._here.rank, self._here.deviance)

    def fitted(self, columns: list[int]) -> Outcome:
        self._tried.append(columns := sorted(columns))
        problem = replace(self._problem, family=self._here.family)
        found = submodel(problem, columns, self._columns, self._here)
        return Outcome(found.rank, found.deviance)

    def score(self, outcome: Outcome) -> float:
        change = self._misfits(outcome.deviance) + self.k * (outcome.rank - self._here.rank)
        return self._here.selection_score(self.k) + float(np.nan_to_num(change))

    @property
    def _dispersion(self) -> float:
        return self.scale or self._here.dispersion

    @np.errstate(divide="ignore")
    def _misfits(self, deviances: Any) -> Any:
        """How much lower twice the log-likelihood is than that of the model last visited."""
        if self._here.family.name == "gaussian" and not self.scale:
            return self.observations * np.log(ratio(deviances, self._here.deviance))
        return ratio(deviances - self._here.deviance, self._dispersion)

    def columns(self, base: Outcome, others: Sequence[Outcome]) -> dict[str, Floats]:
        ranks, deviances = np.array([base, *others], dtype=float).T
        # With no change of rank, any change in the deviance is only that of stopping.
        deviances[ranks == base.rank] = base.deviance
        dfs = np.abs(ranks - base.rank)
        dfs[0] = np.nan
        columns = {"Df": dfs, "Deviance": deviances}
        if self._here.family.has_likelihood:
            columns["AIC"] = np.array([*map(self.score, map(Outcome, ranks, deviances))])
        return columns

    def tested(
        self, test: str, base: Outcome, columns: dict[str, Floats], is_adding: bool
    ) -> dict[str, Any]:
        dfs, deviances, is_unit = columns["Df"], columns["Deviance"], self._dispersion == 1
        if test == "F":
            if self._here.has_known_dispersion and not self.scale:
                warn_of_f_test(self.fit)
            return self.f_tests(base, dfs, deviances, is_adding)
        if test == "Rao":
            name = "Rao score" if is_unit else "scaled Rao sc."
            pairs = [sorted([self._columns, tried], key=len) for tried in self._tried]
            problem = replace(self._problem, family=self._here.family)
            scores = [rao_score(problem, one, two) for one, two in pairs]
            statistics = ratio([np.nan, *scores], self._dispersion)
        else:
            name = "LRT" if is_unit else "scaled dev."
            statistics = np.maximum(self._misfits(deviances) * (-1 if is_adding else 1), 0)
            statistics[0] = np.nan
        return {name: statistics, "Pr(>Chi)": chi_squared_p_value(statistics, dfs)}


register(candidates_class, GLM)(lambda fit: _Candidates)


@register(refitter, GLM)
def _refitter(fit: GLM) -> Refitter | None:
    is_least_squares = (fit.family.name, fit.family.link) == ("gaussian", "identity")
    return None if is_least_squares else partial(_without_each, fit)


def _without_each(fit: GLM, frame: ModelFrame, folds: Sequence[Integers]) -> Iterator[Floats]:
    whole, held, unfinished = Problem.of(fit, fit.family), observations(fit.design, frame), 0
    is_alone = not has_several_maxima(whole, fit.estimate)
    # Coefficients that separate all the rows would stand still, and so keep the held-out ones.
    guess = fit.estimate.coefficients if fit.converged and not fit.infinite else None
    for fold in folds:
        training = whole.on(held.take(np.delete(np.arange(frame.size), fold)).weighted_only())
        # The maximum moves little without a few rows, but without many it may be another.
        is_near = is_alone and len(fold) <= frame.size / 100
        found = (
            fit.estimate_again(training)
            if fit.estimate.has_free_theta
            else refit(training, guess, is_near)
        )
        unfinished += not found.converged
        yield with_coefficients(found.solution, found.coefficients).coefficients
    if unfinished:
        warn(f"The fit did not converge without {counted(unfinished, 'fold')}. Raise its maxit=.")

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
from rlinreg.models.glm.model import GLM, selection_score
from rlinreg.models.glm.problem import Problem, ResponseSummary, observations
from rlinreg.models.glm.solver.irls import with_coefficients
from rlinreg.models.glm.solver.scoring import Observations, Response
from rlinreg.models.glm.submodels import Submodels, guess_at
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
        self._models = Submodels.of(self.fit, self.pool)
        self.tally, self.observations, *_ = self._models.responses

    def visit(self, terms: Sequence[Term]) -> Outcome:
        self._columns = sorted(self.columns_in(self.spans_of(terms)))
        self._here = self._models.estimate(self._columns)
        if self._here.departure:
            self.note(self._here.departure)
        self._tried: list[list[int]] = []
        return Outcome(self._here.rank, self._here.deviance)

    def fitted(self, columns: list[int]) -> Outcome:
        self._tried.append(columns := sorted(columns))
        guess = guess_at(columns, self._columns, self._here.solution)
        found = self._models.minimum(columns, self._here.family, guess)
        return Outcome(found.rank, found.deviance)

    def score(self, outcome: Outcome) -> float:
        change = self._misfits(outcome.deviance) + self.k * (outcome.rank - self._here.rank)
        return selection_score(self._here, self.k) + float(np.nan_to_num(change))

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
            scores = [self._models.score(one, two, self._here.family) for one, two in pairs]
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
    return None if is_least_squares else partial(_without_each, fit, Problem.of(fit))


def _without_each(
    fit: GLM, whole: Problem, frame: ModelFrame, folds: Sequence[Integers]
) -> Iterator[Floats]:
    held, unfinished = observations(fit.design, frame), 0
    for fold in folds:
        training = held.take(np.delete(np.arange(frame.size), fold)).weighted_only()
        problem = replace(whole, read=partial(_given, training))
        found = fit.minimum_again(problem, _summary_of(fit, training.y))
        unfinished += not found.converged
        yield with_coefficients(found.solution, found.coefficients).coefficients
    if unfinished:
        warn(f"The fit did not converge without {counted(unfinished, 'fold')}. Raise its maxit=.")


def _given(rows: Observations, _: ModelFrame) -> Observations:
    return rows


def _summary_of(fit: GLM, y: Response) -> ResponseSummary:
    weights = np.ones_like(y.values) if y.weights is None else y.weights
    count, total = len(weights), y.total(y.values)
    return fit.responses._replace(observations=count, weight=float(weights.sum()), total=total)

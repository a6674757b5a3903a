"""Likelihood-ratio comparisons: `anova`, and the models of `drop1`, `add1`, `step` and `Anova`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.tables import PlainTable
from rlinreg.errors import RlinregError, warn
from rlinreg.inference.comparison import check_comparable, response_text
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import anova, df_residual
from rlinreg.interface.hooks import candidates_class
from rlinreg.models.categorical.model import CategoricalFit
from rlinreg.models.categorical.problem import Problem, likelihood_of
from rlinreg.selection.candidates import Candidates, Outcome


@register(anova, CategoricalFit)
def _anova(fit: CategoricalFit, *others: CategoricalFit, test: str | None = "Chisq") -> PlainTable:
    """As in R, the fits are put in order of size."""
    test = checks.choice("test", "none" if test is None else test, ("Chisq", "LRT", "none"))
    if not others:
        raise RlinregError("anova() compares two or more such fits. For one, use Anova(fit).")
    check_comparable([fit, *others])
    fits = sorted([fit, *others], key=lambda each: each.edf)
    columns: dict[str, Any] = {
        "Model": [each.recipe.formula.right.text for each in fits],
        "Resid. df": [df_residual(each) for each in fits],
        "Resid. Dev": [each.deviance for each in fits],
    }
    if test != "none":
        dfs = np.diff([each.edf for each in fits], prepend=np.nan)
        gains = -np.diff(columns["Resid. Dev"], prepend=np.nan)
        columns["Test"] = ["", *(f"{at} vs {at + 1}" for at in range(1, len(fits)))]
        columns |= {"   Df": dfs, "LR stat.": gains, "Pr(Chi)": chi_squared_p_value(gains, dfs)}
    kind = (
        "ordinal regression models" if likelihood_of(fit).has_thresholds else "Multinomial Models"
    )
    heading = [f"Likelihood ratio tests of {kind}\n", f"Response: {response_text(fit)}"]
    return PlainTable.of(pd.DataFrame(columns, range(1, len(fits) + 1)), heading)


class _Candidates(Candidates):
    tests = ("Chisq", "LRT")

    def read(self) -> None:
        if self.scale:
            raise RlinregError("A model of classes has no dispersion. Leave scale out.")
        self._problem, self._outcomes = Problem.of(self.pool), dict[frozenset[int], Outcome]()
        self.tally, triangle = self._problem.reduced.tally, self._problem.reduced.triangle
        self._is_ordinal = likelihood_of(self.pool).has_thresholds
        self.observations = round(triangle.weight) if self._is_ordinal else triangle.observations

    def fitted(self, columns: list[int]) -> Outcome:
        if (key := frozenset(columns)) not in self._outcomes:
            problem = self._problem.select(columns)
            found = problem.maximum()
            if not found.converged:
                warn("A model that was compared did not converge. Fit with a larger maxit=.")
            self._outcomes[key] = Outcome(len(found.at), found.deviance)
        return self._outcomes[key]

    def score(self, outcome: Outcome) -> float:
        return outcome.deviance + self.k * outcome.rank

    def columns(self, base: Outcome, others: Sequence[Outcome]) -> dict[str, Floats]:
        """As in R, `multinom`'s Df is each model's number of parameters, unless it is tested."""
        ranks = np.array([each.rank for each in (base, *others)], dtype=float)
        self._changes = np.abs(np.array([(np.nan, np.nan), *others]) - base).T
        scores = np.array([*map(self.score, (base, *others))])
        return {"Df": self._changes[0] if self._is_ordinal else ranks, "AIC": scores}

    def tested(
        self, test: str, base: Outcome, columns: dict[str, Floats], is_adding: bool
    ) -> dict[str, Any]:
        checks.choice("test", test, self.tests)
        dfs, gains = self._changes[0], self._changes[1] * (self._changes[0] > 0)
        return {"Df": dfs, "LRT": gains, "Pr(>Chi)": chi_squared_p_value(gains, dfs)}


register(candidates_class, CategoricalFit)(lambda _: _Candidates)

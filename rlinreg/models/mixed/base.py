"""What every mixed model's fit holds, and the hooks that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.display.layout import Block
from rlinreg.display.tables import AnovaTable
from rlinreg.formula.syntax import Formula
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.estimates import sigma
from rlinreg.inference.term_tests import Anova
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import LogLikelihood
from rlinreg.interface.model import Regression, default_method
from rlinreg.interface.printing import styled
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.models.mixed.formula import Bar, joined
from rlinreg.models.mixed.solver.covariances import is_singular
from rlinreg.models.mixed.structure import RandomTerm, Structure
from rlinreg.regression_tables.description import Statistic

if TYPE_CHECKING:
    from rlinreg.models.mixed.effects import ByGroup


@dataclass(frozen=True, eq=False, repr=False)
class MixedFit(Regression):
    """A model with fixed and random effects. Its `estimates` are the fixed ones."""

    advice = "To compare models, use anova() with a mixed one first."
    # Whether the errors have a variance of their own, which is then one more parameter.
    has_residual: ClassVar[bool] = True

    random: Structure
    # The fixed effects, with the factor of the inverse of their covariance over `scale` squared.
    solution: LeastSquares
    # For each grouping factor, a root of its effects' covariance over that, on its basis.
    roots: tuple[Floats, ...]
    # And its conditional modes in the data's units, with a row for each level.
    modes: tuple[Floats, ...]
    scale: float
    # Minus twice the log-likelihood that was maximised.
    criterion: float
    observations: int
    converged: bool

    if TYPE_CHECKING:

        @property
        def coefficients(self) -> ByGroup: ...  # type: ignore[override]

    @property
    def is_reml(self) -> bool:
        return bool(self.call.options.get("REML"))

    @property
    def npar(self) -> int:
        """The number of parameters."""
        return len(self.solution.kept) + self.random.pattern.size + self.has_residual

    @property
    def ngrps(self) -> pd.Series:
        """The number of levels of each grouping factor."""
        return pd.Series({name: self.random.counts[at] for name, at in self.random.named.items()})

    @cached_property
    def is_singular(self) -> bool:
        return is_singular(self.roots)

    def covariance(self, term: RandomTerm) -> Floats:
        """Of a term's effects, in the data's units."""
        root = (self.random.bases[term.factor] @ self.roots[term.factor])[term.columns] * self.scale
        return root @ root.T

    def smaller(self, fixed: Formula, bars: Sequence[Bar]) -> Self:
        """With only these terms. A row stays out if it lacks a variable that they do without."""
        spec = self.recipe.spec
        variables = (*spec.auxiliary, *spec.predictors.values(), *spec.extras.values())
        return self.call.with_formula(joined(fixed, bars), variables).fit()

    def _blocks(self) -> list[Block]:
        return styled(self)

    # Each kind of model fills these in.

    def conditional_variances(self) -> list[Floats]:
        """For each grouping factor, effects by effects by levels: on its basis, over `scale`²."""
        raise NotImplementedError

    def heading(self, of_summary: bool) -> list[Block]:
        """The lines of a printout before the formula."""
        raise NotImplementedError


register(hooks.estimates, MixedFit)(lambda fit: fit.solution.coefficients)
register(hooks.solution, MixedFit)(lambda fit: fit.solution)
register(hooks.covariance_root, MixedFit)(lambda fit: fit.solution.covariance_root)
register(hooks.residual_scale, MixedFit)(lambda fit: fit.scale)
register(hooks.fit_failure, MixedFit)(lambda fit: "" if fit.converged else "did not converge")
register(hooks.large_sample, MixedFit)(
    lambda _: {"confint", "linearHypothesis", "waldtest", "predict"}
)
register(sigma, MixedFit)(lambda fit: fit.scale)
register(generics.nobs, MixedFit)(lambda fit: fit.observations)
register(generics.df_residual, MixedFit)(lambda fit: max(fit.observations - fit.npar, 0))
register(generics.logLik, MixedFit)(
    lambda fit: LogLikelihood(-fit.criterion / 2, fit.npar, fit.observations)
)
register(hooks.table_statistics, MixedFit)(
    lambda fit, glanced: (
        {code: glanced[code] for code in ("n", "ll", "aic")} | {"bic": Statistic(BIC(fit))}
    )
)


def mixed_notes(fit: MixedFit) -> list[str]:
    notes = {
        "The search stopped short of the optimum, so these estimates are not final. Simplify the "
        "random terms.": not fit.converged,
        "The fit is singular: at the optimum, some combination of the random effects has no "
        "variance.": fit.is_singular,
    }
    return [note for note, holds in notes.items() if holds]


@register(Anova, MixedFit)
@wraps(Anova)
def _wald_tests(mod: MixedFit, *given: Any, **options: Any) -> AnovaTable:
    """car gives mixed models another heading, and puts the statistic first."""
    table = default_method(Anova)(mod, *given, **options)
    statistic = "Chisq" if "Chisq" in table else "F"
    tests = "Wald chisquare tests" if statistic == "Chisq" else "Wald F tests"
    if "Df.res" in table:
        tests += " with Satterthwaite df"
        table.noting("these tests are Satterthwaite's. R's are Kenward and Roger's.")
    table.insert(0, statistic, table.pop(statistic))
    table.heading = (table.heading[0].replace("tests", tests), *table.heading[1:])
    return table


@register(generics.glance, MixedFit)
def _glance(fit: MixedFit) -> pd.DataFrame:
    row = {"nobs": fit.observations, "sigma": fit.scale, "logLik": -fit.criterion / 2}
    row |= {"AIC": AIC(fit), "BIC": BIC(fit)}
    row |= {"REMLcrit": fit.criterion} if fit.is_reml else {"deviance": generics.deviance(fit)}
    return pd.DataFrame([row | {"df.residual": generics.df_residual(fit)}])

"""`multinom`: the log odds of each unordered class against the first."""

import math
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.broom.tidy import tidy
from rlinreg.display.layout import Block, Grid, matrix_text, named_vector_text
from rlinreg.errors import FormulaError
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.estimates import chosen_coefficients, confint, confint_default
from rlinreg.inference.summary import ModelSummary
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.model import default_method
from rlinreg.models.categorical.methods import Equation, places_of, stores_categorical
from rlinreg.models.categorical.model import CategoricalFit, correlation_blocks, prepare_classes
from rlinreg.models.categorical.problem import shares_of
from rlinreg.porting import public, with_field_hints
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling, PerRow


@dataclass(frozen=True, eq=False, repr=False)
class MultinomialFit(CategoricalFit):
    """What `multinom` returns.

    It has R's fields `coefficients` (or `coef`), with a row for each class but the first, `lev`,
    `fitted_values`, `residuals`, `deviance`, `edf` and `AIC`, and also `converged` and `infinite`.
    """

    title = "a multinomial fit"

    @cached_property
    def names(self) -> pd.Index:
        if self.is_binomial:
            return self.design.names
        return pd.Index([f"{each}:{name}" for each in self.lev[1:] for name in self.design.names])

    @property
    def columns(self) -> Integers:
        return np.tile(np.arange(self.design.width), len(self.lev) - 1)

    def probabilities(self, is_new: bool) -> OfFrame[Floats]:
        by_class = np.append(np.zeros(self.design.width), self.estimates).reshape(len(self.lev), -1)
        return partial(_probabilities, self.predictor(by_class.T, is_new).values)

    def by_class(self, values: Floats) -> Any:
        """A number for each estimate, laid out as the coefficients are."""
        if self.is_binomial:
            return pd.Series(values, self.design.names.view(), copy=True)
        rows = values.reshape(len(self.lev) - 1, -1)
        return pd.DataFrame(rows, list(self.lev[1:]), self.design.names.view(), copy=True)

    def _blocks(self) -> list[Block]:
        return self.framed(["\nCoefficients:", _printed(self.by_class(self.estimates), 7)])

    if TYPE_CHECKING:

        def summary(
            self, correlation: bool = False, digits: int = 7, Wald_ratios: bool = False
        ) -> "MultinomialSummary": ...


@np.errstate(all="ignore")
def _probabilities(log_odds: OfFrame[Floats], frame: ModelFrame) -> Floats:
    return softmax(log_odds(frame), axis=1)


def _printed(table: pd.Series | pd.DataFrame, digits: int) -> Block:
    if isinstance(table, pd.Series):
        return named_vector_text(table.index, table, digits)
    return matrix_text(table.index, table.columns, table.to_numpy(), digits)


@public
def multinom(
    formula: str,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    contrasts: Any = None,
    *,
    maxit: int = 100,
    Hess: bool = False,
    trace: bool = True,
    env: Any = None,
) -> MultinomialFit:
    """Fit a multinomial logit model by maximum likelihood: R's `nnet::multinom`.

    `data`, `subset`, `na_action`, `contrasts` and `env` are as in `lm`.

    Args:
        formula: Its response is a factor, text, or numbers that label the classes, of which the
            first is the baseline. Or it is a column of counts for each, as in `cbind(a, b, c)`.
        weights: The number of cases that each row stands for.
        maxit: The most steps of Newton's method.
        Hess: R's request for the covariance, which every fit has here.
        trace: R's request to print its iterations, which are not those taken here.

    Returns:
        The fit. It warns of separation, an empty class or an aliased column, and prints a note.

    >>> from rlinreg import data, multinom
    >>> multinom("Species ~ Sepal.Width", data("iris")).coefficients.round(2)
                (Intercept)  Sepal.Width
    versicolor        18.86        -6.12
    virginica         13.00        -4.08
    """
    return _MULTINOM.call(formula, data, locals()).fit()


def _fit(call: Call) -> MultinomialFit:
    model = prepare_classes(call)
    if model.recipe.spec.offsets:
        raise FormulaError("multinom() takes no offset. For two classes, use glm() with binomial.")
    return MultinomialFit.fitted_to(model)


_MULTINOM = Fitter(
    multinom,
    _fit,
    {
        "maxit": partial(checks.count, lowest=1, highest=100_000),
        "Hess": checks.flag,
        "trace": checks.flag,
    },
)
stores_categorical("multinom", MultinomialFit)

register(generics.coef, MultinomialFit)(lambda fit: fit.by_class(fit.estimates))
register(generics.nobs, MultinomialFit)(lambda fit: fit.observations)
register(generics.df_residual, MultinomialFit)(
    lambda fit: fit.observations * (len(fit.lev) - 1) - fit.edf
)
register(hooks.contrast_df, MultinomialFit)(lambda *_: math.inf)
register(hooks.method_name, MultinomialFit)(lambda _: ("multinomial", "log-linear"))


@register(hooks.equations, MultinomialFit)
def _equations(fit: MultinomialFit) -> list[Equation]:
    rows = np.arange(len(fit.estimates)).reshape(len(fit.lev) - 1, -1)
    labels = fit.lev[1:]
    return [Equation.within(fit, *each, aic=fit.AIC) for each in zip(labels, rows, strict=True)]


@register(generics.resid, MultinomialFit)
def _resid(fit: MultinomialFit, type: str = "response") -> PerRow:
    """Each class's share of the row, less its probability."""
    checks.choice("type", type, ("response",))
    residuals = partial(_residuals, places_of(fit), fit.probabilities(False))
    table = fit.rows.per_row(residuals, Labelling(fit.lev))
    return table[fit.lev[1]].rename(None) if fit.is_binomial else table


def _residuals(classes: Integers, probabilities: OfFrame[Floats], frame: ModelFrame) -> Floats:
    return shares_of(classes, frame).T - probabilities(frame)


@register(confint, MultinomialFit)
def _confint(fit: MultinomialFit, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """Wald's. As in R, `parm` picks columns of the design, in every class."""
    chosen = np.isin(fit.columns, chosen_coefficients(fit.design.names, parm))
    return confint_default(fit, level=level)[chosen]


@register(tidy, MultinomialFit)
@wraps(tidy)
def _tidy(x: MultinomialFit, *arguments: Any, **options: Any) -> pd.DataFrame:
    table = default_method(tidy)(x, *arguments, **options).assign(term=x.design.names[x.columns])
    table.insert(0, "y.level", np.repeat(x.lev[1:], x.design.width))
    return table


@register(generics.glance, MultinomialFit)
def _glance(fit: MultinomialFit) -> pd.DataFrame:
    row = {"edf": fit.edf, "deviance": fit.deviance, "AIC": fit.AIC, "nobs": fit.observations}
    return pd.DataFrame([row])


@register(generics.summary, MultinomialFit)
@with_field_hints
class MultinomialSummary(ModelSummary):
    """It has R's `coefficients`, `standard_errors` and `Wald_ratios`, each with a row a class."""

    _fit: MultinomialFit

    def __init__(
        self,
        fit: MultinomialFit,
        correlation: bool = False,
        digits: int = 7,
        Wald_ratios: bool = False,
    ) -> None:
        super().__init__(fit, correlation)
        self._digits = checks.count("digits", digits, 1, 22)
        self._shown = 3 if checks.flag("Wald_ratios", Wald_ratios) else 2
        self.coefficients, self.standard_errors, self.Wald_ratios = map(
            fit.by_class, self._table.T[:3]
        )
        self.deviance, self.edf, self.AIC = fit.deviance, fit.edf, fit.AIC

    def _sections(self) -> list[Block]:
        fit, digits, blocks = self._fit, self._digits, list[Block]()
        if fit.is_binomial:
            table = pd.DataFrame(self._table[:, :3], fit.names, ["Values", "Std. Err.", "Value/SE"])
            blocks += ["\nCoefficients:", _printed(table.iloc[:, : self._shown], digits)]
        else:
            titles = "Coefficients", "Std. Errors", "Value/SE (Wald statistics)"
            for title, values in zip(titles[: self._shown], self._table.T, strict=False):
                blocks += [f"\n{title}:", _printed(fit.by_class(values), digits)]
        return fit.framed(blocks) + (
            correlation_blocks(self.correlation, digits, Grid) if self._shows_correlation else []
        )

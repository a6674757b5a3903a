"""The hooks and methods that `multinom` and `polr` share, and what is saved."""

import math
from dataclasses import dataclass, replace
from functools import partial, wraps
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.broom.augment import as_pandas, augment
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.errors import RlinregError
from rlinreg.formula import syntax
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.estimates import kept, over_all_coefficients
from rlinreg.inference.prediction import rows_to_predict
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import LogLikelihood, predict
from rlinreg.interface.hooks import Scores
from rlinreg.interface.model import Model, default_method
from rlinreg.linalg.tall import Built, RowIndex, TallMatrix
from rlinreg.marginal_means.glht import glht
from rlinreg.models.categorical.model import CategoricalFit
from rlinreg.models.categorical.problem import Likelihood, Observations, Problem, likelihood_of
from rlinreg.regression_tables.description import Statistic
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling, PerRow
from rlinreg.saving import factors
from rlinreg.saving.codecs import AMOUNT, FLAG, POSITIVE_COUNT, TEXT, floats, require, sequence
from rlinreg.saving.documents import stores

# Estimates and tests

register(hooks.estimates, CategoricalFit)(lambda fit: fit.estimates)
register(hooks.coefficient_names, CategoricalFit)(lambda fit: fit.names)
register(hooks.design_columns, CategoricalFit)(lambda fit: fit.columns)
register(hooks.covariance_root, CategoricalFit)(lambda fit: fit.root)
register(hooks.bread_root, CategoricalFit)(lambda fit: fit.root)
register(generics.deviance, CategoricalFit)(lambda fit: fit.deviance)


def cases(fit: CategoricalFit) -> Any:
    """Weights count cases."""
    return int(fit.weight) if fit.weight.is_integer() and fit.weight < 2**53 else fit.weight


@register(generics.logLik, CategoricalFit)
def _log_likelihood(fit: CategoricalFit) -> LogLikelihood:
    return LogLikelihood(-fit.deviance / 2, fit.edf, cases(fit))


@register(generics.extractAIC, CategoricalFit)
def _extract_aic(fit: CategoricalFit, scale: float = 0, k: float = 2) -> tuple[int, float]:
    return fit.edf, fit.deviance + checks.non_negative("k", k) * fit.edf


@register(glht, CategoricalFit)
@wraps(glht)
def _glht(fit: CategoricalFit, *arguments: Any, **options: Any) -> Any:
    if not fit.solution.is_full_rank:
        raise RlinregError("The fit has aliased columns. Leave those terms out first.")
    return default_method(glht)(fit, *arguments, **options)


@register(hooks.estfun, CategoricalFit)
def _estfun(fit: CategoricalFit) -> OfFrame[Scores]:
    columns = np.eye(fit.design.width)[:, int(likelihood_of(fit).has_thresholds) :]
    at = np.nan_to_num(fit.estimates)
    return partial(_scores, likelihood_of(fit), fit.design, places_of(fit), columns, at)


def places_of(fit: CategoricalFit) -> Integers:
    """Where the fit's classes stand among the levels of the response."""
    return fit.cached(places_of, lambda: Problem.of(fit).classes)


def _scores(
    likelihood: Likelihood,
    design: Design,
    classes: Integers,
    columns: Floats,
    at: Floats,
    frame: ModelFrame,
) -> Scores:
    rows = Observations(frame, predictors(design, frame), classes)

    def read(some: RowIndex) -> Floats:
        block = rows.block(columns, some)
        return np.where(block.counts.any(axis=0), likelihood.scores(at, block), 0).T

    return Scores(TallMatrix([Built(len(at), read)], range(frame.size)), np.ones(frame.size))


@register(hooks.sandwich_notes, CategoricalFit)
def _sandwich_notes(fit: CategoricalFit, _: bool) -> list[str]:
    note = "The sandwich's parts take the weights as the estimates do. R's do not."
    return [note] if fit.weight != fit.observations else []


# Predictions


@register(predict, CategoricalFit)
def _predict(fit: CategoricalFit, newdata: Any = None, type: str = "class") -> PerRow:
    kind, rows = checks.choice("type", type, ("class", "probs")), rows_to_predict(fit, newdata)
    probabilities = fit.probabilities(newdata is not None)
    if kind == "probs":
        table = rows.per_row(probabilities, Labelling(fit.lev))
        return table[fit.lev[1]].rename(None) if fit.is_binomial else table
    codes = rows.per_row(partial(_likeliest, probabilities))
    is_ordered = bool(fit.levels and fit.levels.ordered)
    dtype = pd.CategoricalDtype(pd.Index(range(len(fit.lev)), dtype=float), is_ordered)
    return codes.astype(dtype).cat.rename_categories(_as_in_data(fit))


def _likeliest(probabilities: OfFrame[Floats], frame: ModelFrame) -> Floats:
    table = probabilities(frame)
    return np.where(np.isnan(table[:, 0]), np.nan, table.argmax(axis=1))


def _as_in_data(fit: CategoricalFit) -> list[Any]:
    """Classes that were numbers or booleans stay so, or no prediction would equal its response."""
    keys = dict(zip(fit.levels.labels, fit.levels.keys, strict=False)) if fit.levels else {}
    values = [keys.get(label) for label in fit.lev]
    if not all(isinstance(value, int | float) for value in values):
        return list(fit.lev)
    if fit.lev == ("FALSE", "TRUE"):
        return [False, True]
    is_numeric = pd.to_numeric(pd.Series(fit.lev), errors="coerce").notna().all()
    return pd.to_numeric(values, downcast="integer").tolist() if is_numeric else list(fit.lev)


register(generics.fitted, CategoricalFit)(lambda fit: _predict(fit, type="probs"))


@register(augment, CategoricalFit)
def _augment(fit: CategoricalFit, data: Any = None, newdata: Any = None) -> pd.DataFrame:
    """As in R, it adds the likeliest class."""
    if data is not None and newdata is not None:
        raise RlinregError("Pass data for the rows that were fitted, or newdata, but not both.")
    if (given := newdata if data is None else data) is None:
        frame, classes = fit.rows.whole("augment()"), predict(fit).array
        is_padded = frame.padded and frame.complete is not None
        return fit.model.assign(**{".fitted": classes[frame.complete] if is_padded else classes})
    table = as_pandas(given, "newdata" if data is None else "data")
    return table.assign(**{".fitted": predict(fit, given).array})


# Printouts and tables


@register(hooks.fit_failure, CategoricalFit)
def _failure(fit: CategoricalFit) -> str:
    return "has infinite estimates" if fit.infinite else "" if fit.converged else "did not converge"


@register(hooks.notes, CategoricalFit)
def _notes(fit: CategoricalFit) -> list[str]:
    offset = "Predictions for new data include the offset. R's leave it out."
    return [*fit.troubles(), *[offset] * bool(fit.recipe.spec.offsets)]


@dataclass(frozen=True, eq=False, repr=False)
class Equation(Model):
    """Some of a fit's estimates, as a column in a table of models."""

    title = "a function as the errors of a model of classes"
    advice = "Give each column its standard errors as a Series."

    fit: CategoricalFit
    positions: Integers
    statistics: dict[str, Statistic]

    @classmethod
    def within(
        cls, fit: CategoricalFit, response: str, positions: Integers, **statistics: float
    ) -> "Equation":
        written = syntax.Formula(syntax.Name(response, response), fit.recipe.written.right)
        shown = {code: Statistic(value) for code, value in statistics.items()}
        recipe = replace(fit.recipe, written=written)
        return cls(fit.call, recipe, fit.rows, fit.tally, fit, positions, shown)


@register(hooks.covariance_root, Equation)
def _equation_root(part: Equation) -> Floats:
    own = np.intersect1d(part.positions, kept(part.fit))
    return over_all_coefficients(part.fit, part.fit.root)[own]


register(hooks.estimates, Equation)(lambda part: part.fit.estimates[part.positions])
register(hooks.coefficient_names, Equation)(
    lambda part: part.design.names[part.fit.columns[part.positions]]
)
register(hooks.contrast_df, Equation)(lambda *_: math.inf)
register(hooks.method_name, Equation)(lambda part: hooks.method_name(part.fit))
register(hooks.fit_failure, Equation)(lambda part: hooks.fit_failure(part.fit))
register(hooks.table_statistics, Equation)(lambda part, _: part.statistics)


def stores_categorical(name: str, kind: type[CategoricalFit]) -> None:
    def restore(*parts: Any, **estimates: Any) -> CategoricalFit:
        fit = kind.of(*parts, **estimates)
        require(len(set(fit.lev)) == len(fit.lev) > 1, "it lacks distinct classes")
        require(len(fit.estimates) == len(fit.names), "its estimates are not those of its classes")
        require(len(kept(fit)) == fit.edf, "its covariance is of another size")
        return fit

    stores(
        name,
        kind,
        restore=restore,
        classes=sequence(TEXT).of("lev"),
        empty_classes=sequence(TEXT).of("empty"),
        estimates=floats(None, finite=False),
        covariance_root=floats("rank", "rank").of("root"),
        solution=factors.solution(),
        deviance=AMOUNT,
        observations=POSITIVE_COUNT,
        weight=AMOUNT.where(lambda weight: 0 < weight < math.inf, "it is not positive"),
        converged=FLAG,
        infinite=sequence(TEXT),
    )

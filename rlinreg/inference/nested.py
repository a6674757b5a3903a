"""lmtest's comparisons of nested fits: Wald tests, and likelihood-ratio tests."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.errors import RlinregError, listing
from rlinreg.fitting.call import Call
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.inference.comparison import Comparison, are_one_kind, check_comparable
from rlinreg.inference.contributions import chosen_terms
from rlinreg.inference.covariances.given import annotated_covariance
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.inference.estimates import kept, kept_names, require_tests
from rlinreg.inference.update import updated
from rlinreg.inference.wald import WaldTest, read_test, wald_statistic, wald_test
from rlinreg.interface.dispatch import generic, has_method
from rlinreg.interface.generics import df_residual, logLik
from rlinreg.interface.hooks import design_columns, estimates, joint_df, large_sample
from rlinreg.interface.model import Model, default_method


def _nested_fits(
    first: Model, others: tuple[Any, ...], last: Callable[[Model, Call], Any]
) -> list[Any]:
    """The fits, where terms to drop or a formula stand for a change to the one before.

    `last` makes the final model, if that is such a change.
    """
    fits = [first]
    for number, each in enumerate(others, 1):
        if not isinstance(each, Model):
            call = _changed(fits[-1], each)
            each = call.fit() if number < len(others) else last(fits[-1], call)
        fits.append(each)
    # A change of predictors that loses no row leaves nothing to check.
    if any(isinstance(each, Model) for each in others) or not all(
        _has_same_rows(first, each) for each in fits
    ):
        # Models of different kinds may be nested, as Poisson is in the negative binomial.
        check_comparable([Model.of(fit, fit.tally) for fit in fits if isinstance(fit, Model)])
    return fits


def _has_same_rows(fit: Model, changed: Prepared) -> bool:
    has_rows = not isinstance(changed, Model) or changed.tally.kept == fit.tally.kept
    return has_rows and changed.recipe.terms.response == fit.recipe.terms.response


def _fitted_if_needed(fit: Model, call: Call) -> Prepared:
    """Of a model that only lacks some of the fit's columns, a Wald test needs no estimates.

    It may have none, as when a panel's effects absorb all that is left.
    """
    if has_method(design_columns, fit):
        return call.fit()
    model = prepare(call)
    is_part = {*model.design.names} < {*kept_names(fit)}
    return model if is_part and _has_same_rows(fit, model) else call.fit()


def _names(model: Prepared) -> pd.Index:
    if not isinstance(model, Model):
        return model.design.names
    require_tests(model)
    return kept_names(model)


def _null_formula(fit: Model, has_intercept: bool) -> str:
    offsets = (node.text for node in fit.recipe.terms.offsets)
    return " + ".join([f". ~ {has_intercept:d}", *offsets])


def _changed(fit: Model, change: Any) -> Call:
    """Rows that a dropped variable kept out of the fit stay out."""
    terms, spec = fit.recipe.terms, fit.recipe.spec
    if not (isinstance(change, str) and "~" in change):
        if change is None or not (chosen := chosen_terms(fit.design, change)):
            raise RlinregError("There is no term to drop. Name one, or pass another fit.")
        dropped = [each.variables for each in fit.design.terms if each.label in chosen]
        change = (
            f". ~ . - ({replace(terms, intercept=True, offsets=()).formula(dropped).right.text})"
        )
    call = updated(fit.call, fit.recipe.formula, change, {})
    return call.with_formula(call.formula, (*spec.predictors.values(), *spec.auxiliary))


@generic
def waldtest(
    fit: Model, *others: Any, vcov: Any = None, test: WaldTest | None = None, **options: Any
) -> Comparison:
    """Wald tests between each nested fit and the next: R's `lmtest::waldtest`.

    Args:
        fit: A fit.
        *others: Each is a fit, a formula for `update`, or terms to drop from the one before, by
            name or by number from 1. With none, the fit is compared with its intercept alone, or
            with no coefficient if it has none.
        vcov: The larger fit's covariance, with any further keywords as in `coeftest`.
        test: "Chisq", or "F", which is the default for `lm` and `glm`.

    Returns:
        A DataFrame with a row for each fit, which prints as R's table does.

    >>> from rlinreg import data, lm, vcovHC, waldtest
    >>> waldtest(lm("mpg ~ wt + hp + qsec", data("mtcars")), ["hp", "qsec"], vcov=vcovHC)
    Wald test
    <BLANKLINE>
    Model 1: mpg ~ wt + hp + qsec
    Model 2: mpg ~ wt
      Res.Df Df      F   Pr(>F)
    1     28
    2     30 -2 8.4905 0.001312 **
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    """
    require_tests(fit)
    kind = read_test(test, "waldtest" in large_sample(fit))
    others = others or (_null_formula(fit, fit.recipe.terms.intercept),)
    fits = _nested_fits(fit, others, _fitted_if_needed)
    if len(fits) > 2 and not (vcov is None or callable(vcov)):
        raise RlinregError(
            "One matrix cannot serve several tests. Pass a function, such as vcovHC."
        )
    rows, notes = [(math.nan,) * 3], list[str]()
    for number, pair in enumerate(pairwise(fits), 1):
        smaller, larger = sorted(pair, key=lambda each: len(_names(each)))
        tested = _tested_coefficients(smaller, larger, f"Models {number} and {number + 1}")
        values, positions, count = estimates(larger), kept(larger), len(tested)
        contrasts = np.eye(len(values))[positions[tested]]
        covariance, _, found = annotated_covariance(larger, vcov, **options)
        notes += [note for note in found if note not in notes]
        gaps = values[positions[tested]]
        wald = wald_statistic(larger, contrasts[:, positions], gaps, covariance)
        test_result = wald_test(kind, wald, count, joint_df(larger, contrasts))
        rows.append((count if larger is pair[1] else -count, *test_result))
    changes = dict(zip(("Df", kind, f"Pr(>{kind})"), np.array(rows).T, strict=True))
    columns = {"Res.Df": df_residual(fit) - np.nancumsum(changes["Df"])} | changes
    return Comparison.between(fits, "Wald test\n", columns).noting(*notes)


wald_comparison = default_method(waldtest)


def _tested_coefficients(smaller: Prepared, larger: Model, pair: str) -> list[int]:
    """Where they lie among those that the larger fit estimates. Here a:b and b:a are the same."""
    names = _names(smaller), _names(larger)
    few, many = ({tuple(sorted(name.split(":"))): name for name in each} for each in names)
    offsets = [sorted(node.text for node in fit.recipe.spec.offsets) for fit in (smaller, larger)]
    if strays := [name for key, name in few.items() if key not in many]:
        fault = f"only the smaller has {listing(strays)}"
    elif offsets[0] != offsets[1] or (
        isinstance(smaller, Model) and not are_one_kind(smaller, larger)
    ):
        fault = "they differ in their offsets or their kind"
    elif len(few) == len(many):
        fault = "they have the same coefficients"
    elif len(many) < len(names[1]):
        fault = "the names of the larger's coefficients repeat"
    else:
        return [at for at, key in enumerate(many) if key not in few]
    raise RlinregError(
        f"{pair} are not nested by name: {fault}. For other restrictions, use linearHypothesis()."
    )


@generic
def lrtest(fit: Model, *others: Any) -> Comparison:
    """Likelihood-ratio tests between each nested fit and the next: R's `lmtest::lrtest`.

    `fit` and `others` are as in `waldtest`.

    Returns:
        A DataFrame with a row for each fit, which prints as R's table does.

    >>> from rlinreg import data, lm, lrtest
    >>> lrtest(lm("mpg ~ wt + hp", data("mtcars")), "hp")["Chisq"].dropna().round(3).tolist()
    [11.377]
    """
    logLik(fit)
    # Without an intercept, a term of factors alone still spans the constant.
    has_constant = fit.recipe.terms.intercept or any(
        all(fit.design.variables[text].levels for text in term.variables)
        for term in fit.design.terms
    )
    changes = others or (_null_formula(fit, has_constant),)
    fits = _nested_fits(fit, changes, lambda _, call: call.fit())
    likelihoods, counts = np.array([(each, each.df) for each in map(logLik, fits)]).T
    with np.errstate(invalid="ignore"):  # A perfect fit's likelihood is infinite.
        dfs, gains = np.diff([counts, likelihoods], prepend=np.nan)
    statistics = 2 * np.abs(gains)
    # A larger model that fits worse does not nest the smaller.
    p_values = chi_squared_p_value(np.where(dfs * gains < -1e-3, np.nan, statistics), np.abs(dfs))
    columns = {"#Df": counts, "LogLik": likelihoods, "Df": dfs, "Chisq": statistics}
    table = Comparison.between(fits, "Likelihood ratio test\n", columns | {"Pr(>Chisq)": p_values})
    if not others and (fit.recipe.terms.offsets or not has_constant):
        table.noting("Model 2 is nested in model 1. R's is an intercept alone, which is not.")
    if (np.isnan(p_values) & ~np.isnan(statistics)).any():
        table.noting("Models that cannot be nested have no p-value. R gives one.")
    return table

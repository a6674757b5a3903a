"""Analysis of deviance: sequential for one fit, and a comparison for several."""

import math
from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError
from rlinreg.inference.comparison import Comparison, check_comparable, response_text
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.inference.estimates import shared_df
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import anova
from rlinreg.models.glm.model import GLM, final_estimate, problem_of, with_dispersion
from rlinreg.models.glm.selection import warn_of_f_test
from rlinreg.models.glm.submodels import rao_score, submodel
from rlinreg.selection.scope import difference

Test = Literal["Chisq", "LRT", "Rao", "F", "Cp", "none"]

_TITLE = "Analysis of Deviance Table\n"


@generic
def anova_glm(
    fit: GLM,
    *others: GLM,
    dispersion: float | None = None,
    test: Test | Literal[False] | None = None,
) -> AnovaTable:
    """An analysis of deviance, which is `anova` of a generalized linear model: R's `anova.glm`.

    Args:
        fit: A fit of `glm`, whose terms are added in turn if there are no `others`.
        *others: Nested fits to the same rows.
        dispersion: One to take as known. By default, the largest model's.
        test: By default "LRT", or "F" where the dispersion is estimated.

    Returns:
        A DataFrame that prints as R's table does.

    >>> from rlinreg import anova_glm, binomial, data, glm
    >>> round(float(anova_glm(glm("am ~ wt", binomial, data("mtcars"))).loc["wt", "Deviance"]), 2)
    24.05
    """
    return analysis_of_deviance(fit, *others, dispersion=dispersion, test=test)


@register(anova, GLM)
def analysis_of_deviance(
    fit: GLM, *others: GLM, dispersion: float | None = None, test: str | bool | None = None
) -> AnovaTable:
    fits = [fit, *others]
    check_comparable(fits)
    if links := {each.family.link for each in others} - {fit.family.link}:
        raise RlinregError(
            f"The fits have different links ({fit.family.link} and {links.pop()}), so neither is "
            "nested in the other. Compare them with AIC()."
        )
    largest = min(fits, key=lambda each: each.df_residual)
    test = _read_test(test, largest, dispersion)
    table = (
        _comparison(fits, largest, test, dispersion)
        if others
        else _sequential(fit, test, dispersion)
    )
    return table.noting(*dict.fromkeys(filter(None, (each.estimate.departure for each in fits))))


def _read_test(test: Any, fit: GLM, dispersion: float | None) -> str:
    is_known = fit.estimate.has_known_dispersion
    if test is None:
        if is_known or dispersion is not None:
            return "LRT"
        return "F" if fit.family.theta is None else "none"
    if test is False:
        return "none"
    test = checks.choice("test", test, get_args(Test))
    if test == "F" and is_known and dispersion is None:
        warn_of_f_test(fit)
    return test


def _sequential(fit: GLM, test: str, dispersion: float | None) -> AnovaTable:
    # A fit of one term needs no refit, so it has this table even when saved without its rows.
    design, problem = fit.design, cache(partial(problem_of, fit))
    widths = [int(design.intercept), *(span.stop for span in design.spans)]
    outcomes = [(fit.df_null, fit.null_deviance)]
    for width in widths[1:-1]:
        found = submodel(problem(), range(width), range(design.width), fit.estimate)
        outcomes.append((fit.estimate.observations - found.rank, found.deviance))
    if design.terms:
        outcomes.append((fit.df_residual, fit.deviance))
    changes, residuals = _columns(outcomes)
    changes["Deviance"] = np.where(changes["Df"] == 0, 0, np.maximum(changes["Deviance"], 0))
    columns = changes | residuals
    if test == "Rao":
        scores = [rao_score(problem(), range(a), range(b)) for a, b in pairwise(widths)]
        columns["Rao"] = np.array([np.nan, *scores])
    columns |= _tests(test, columns, fit, dispersion)
    heading = (
        f"{_TITLE}\nModel: {fit.family.family}, link: {fit.family.link}\n\n"
        f"Response: {response_text(fit)}\n\nTerms added sequentially (first to last)\n\n"
    )
    labels = ["NULL", *(term.label for term in design.terms)]
    return AnovaTable.of(pd.DataFrame(columns, labels), [heading])


def _comparison(fits: list[GLM], largest: GLM, test: str, dispersion: float | None) -> Comparison:
    changes, residuals = _columns([(fit.df_residual, final_estimate(fit).deviance) for fit in fits])
    columns = residuals | changes
    if test == "Rao":
        columns["Rao"] = np.array([np.nan, *(_score(*pair) for pair in pairwise(fits))])
    return Comparison.between(fits, _TITLE, columns | _tests(test, columns, largest, dispersion))


def _score(first: GLM, second: GLM) -> float:
    """Rao's statistic for the larger fit's terms, which is negative if that fit comes first."""
    if first.df_residual < second.df_residual:
        return -_score(second, first)
    own, theirs = first.recipe.terms, second.recipe.terms
    if not (extra := difference(theirs.terms, own.terms)):
        return math.nan
    pool = first.with_terms(extra, theirs)
    spans = zip(pool.design.terms, pool.design.spans, strict=True)
    shared = [span for term, span in spans if not difference([term.variables], own.terms)]
    columns = [0] * own.intercept + [column for span in shared for column in span]
    return rao_score(problem_of(first, pool), columns, range(pool.design.width))


def _columns(outcomes: Sequence[tuple[int, float]]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The changes from each model to the next, and what each leaves."""
    dfs, deviances = (np.array(each) for each in zip(*outcomes, strict=True))
    gained, explained = (0 - np.diff(each, prepend=np.nan) for each in (dfs, deviances))
    return {"Df": gained, "Deviance": explained}, {"Resid. Df": dfs, "Resid. Dev": deviances}


def _tests(test: str, columns: dict[str, Any], fit: GLM, known: float | None) -> dict[str, Floats]:
    """On the dispersion of the largest fit, unless one is known."""
    dispersion, df, dfs = (
        with_dispersion(fit, known).estimate.dispersion,
        shared_df(fit),
        columns["Df"],
    )
    if test == "none":
        return {}
    if test == "Cp":
        ranks = fit.estimate.observations - columns["Resid. Df"]
        return {"Cp": columns["Resid. Dev"] + 2 * dispersion * ranks}
    scaled = ratio(columns.get("Rao", columns["Deviance"]) * np.sign(dfs), dispersion)
    # Such a step nests neither model in the other.
    scaled[(dfs == 0) | (scaled < 0)] = np.nan
    chi_squared = chi_squared_p_value(scaled, np.abs(dfs))
    if test != "F":
        return {"Pr(>Chi)": chi_squared}
    f = ratio(scaled, np.abs(dfs))
    return {"F": f, "Pr(>F)": chi_squared if df == math.inf else f_p_value(f, np.abs(dfs), df)}

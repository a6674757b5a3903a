"""Tests that choose between panel models."""

from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import ratio
from rlinreg.design.specification import INTERCEPT
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import RlinregError
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.inference.estimates import vcov
from rlinreg.interface.dispatch import has_method
from rlinreg.interface.generics import coef, deviance, df_residual
from rlinreg.interface.hooks import minimised_rss
from rlinreg.interface.model import Model
from rlinreg.models.panel.fit import FITTER, PanelFit, plm
from rlinreg.models.panel.index import ROLES
from rlinreg.porting import check_keywords, public

# Two covariances that differ by a smaller share than this differ by their rounding.
_SINGULAR = 1e-11


@public
def phtest(x: PanelFit | str, x2: Any = None, **options: Any) -> HypothesisTest:
    """Hausman's test that two panel models estimate the same slopes: R's `plm::phtest`.

    Args:
        x: A fit from `plm`, or a formula.
        x2: Another fit, or the formula's data.
        **options: With a formula, the other arguments of `plm`. `model` is then a pair, by default
            `["within", "random"]`.

    Returns:
        A test with `statistic`, `parameter` and `p_value`.

    >>> from rlinreg import data, phtest
    >>> round(phtest("Ozone ~ Temp", data("airquality"), index=["Month", "Day"]).p_value, 3)
    0.433
    """
    models = options.pop("model", ("within", "random")) if isinstance(x, str) else ()
    one, other = _pair("phtest", x, x2, options, models)
    if not isinstance(other, PanelFit):
        raise checks.refusal("The second model", "a fit from plm()", other)
    _check_same_data(one, other)
    shared = one.design.names.intersection(other.design.names, sort=False)
    shared = shared.drop(INTERCEPT, errors="ignore")
    if shared.empty:
        raise RlinregError("The two models have no slope in common. Fit both with one formula.")
    first, second = (vcov(fit).loc[shared, shared].to_numpy() for fit in (one, other))
    scale = np.sqrt(first.diagonal() + second.diagonal())
    gaps = ratio((coef(one)[shared] - coef(other)[shared]).to_numpy(), scale)
    difference = ratio(first - second, np.outer(scale, scale))
    if not (np.isfinite(difference).all() and min(abs(np.linalg.eigvalsh(difference))) > _SINGULAR):
        raise RlinregError(
            "The two models' covariances do not differ in every direction, so the test is "
            "undefined. Compare two estimators, such as the within and the random one."
        )
    statistic = abs(float(gaps @ np.linalg.solve(difference, gaps)))
    p_value = float(chi_squared_p_value(statistic, len(shared)))
    data, claim = one.recipe.formula.text, "one model is inconsistent"
    return HypothesisTest("Hausman Test", data, "chisq", statistic, len(shared), p_value, claim)


@public
def pFtest(x: PanelFit | str, z: Any = None, **options: Any) -> HypothesisTest:
    """The F test that a within model's effects are all equal: R's `plm::pFtest`.

    Args:
        x: A within fit from `plm`, or a formula.
        z: A pooled fit from `plm` or `lm`, a within fit with fewer effects, or the formula's data.
        **options: With a formula, the other arguments of `plm`.

    Returns:
        A test with `statistic`, `parameter` and `p_value`.

    >>> from rlinreg import data, pFtest
    >>> round(pFtest("len ~ dose", data("ToothGrowth"), index="supp").statistic, 3)
    11.447
    """
    within, pooled = _pair("pFtest", x, z, options, ("within", "pooling"))
    is_panel = isinstance(pooled, PanelFit) and pooled.estimator in ("within", "pooling")
    if within.estimator != "within" or not (is_panel or has_method(minimised_rss, pooled)):
        raise RlinregError(
            'pFtest() compares a fit with model="within" to one with model="pooling", or from '
            "lm(), in that order."
        )
    _check_same_data(within, pooled)
    df, gain = within.df_residual, deviance(pooled) - deviance(within)
    count = df_residual(pooled) - df
    if count <= 0 or not _is_nested(pooled, within):
        raise RlinregError(
            "The second model must be the first without some of its effects. Fit both with one "
            "formula, and give the one with more effects first."
        )
    statistic = float(ratio(gain / count, ratio(deviance(within), df)))
    return HypothesisTest(
        f"F test for {within.effect} effects",
        within.recipe.formula.text,
        "F",
        statistic,
        {"df1": count, "df2": df},
        float(f_p_value(statistic, count, df)),
        "significant effects",
    )


def _pair(
    function: str, first: Any, second: Any, options: dict[str, Any], models: Any
) -> tuple[PanelFit, Any]:
    if isinstance(first, str):
        if not (isinstance(models, list | tuple) and len(models) == 2):
            raise checks.refusal("model", 'two models, such as ["within", "random"]', models)
        check_keywords(function, options, {"data", *FITTER.defaults} - {"model"})
        options = {"data": second} | options
        one, other = (plm(first, model=model, **options) for model in models)
        return one, other
    if not isinstance(first, PanelFit):
        raise checks.refusal(f"{function}()'s first model", "a fit from plm(), or a formula", first)
    if options:
        raise RlinregError(f"With two fits, {function}() takes no {next(iter(options))}=.")
    return first, second


def _check_same_data(one: Model, other: Model) -> None:
    frames = [fit.rows.whole("Comparing the models") for fit in (one, other)]

    def is_same(part: str) -> bool:
        first, second = (getattr(frame, part) for frame in frames)
        if first is None or second is None:
            return first is second
        return np.array_equal(first, second) or np.array_equal(np.sort(first), np.sort(second))

    if not all(map(is_same, ("response", "weights", "offset"))):
        raise RlinregError(
            "The two models differ in their rows, response, weights or offset. Fit both to the "
            "same complete rows."
        )


def _is_nested(smaller: Model, within: PanelFit) -> bool:
    has_effects = isinstance(smaller, PanelFit) and smaller.estimator == "within"
    if has_effects and within.effect not in ("twoways", smaller.call.options["effect"]):
        return False
    terms = [{frozenset(term) for term in fit.recipe.terms.terms} for fit in (smaller, within)]
    names = [node.name for node in within.recipe.memory.index.values()]
    absorbed = [n for n, role in zip(names, ROLES, strict=True) if role in within.panel.dimensions]
    spellings = ("{}", "factor({})", "as.factor({})")
    return terms[0] <= terms[1] | {frozenset([s.format(n)]) for s in spellings for n in absorbed}

"""Likelihood-ratio tests: `anova` of several fits, and `ranova`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.display.deparse import wrapped
from rlinreg.display.tables import AnovaTable
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Formula
from rlinreg.formula.terms import expand, label
from rlinreg.frame.callers import variable_name
from rlinreg.inference.comparison import check_comparable
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.inference.restricted import by_ml, comparable, is_restricted
from rlinreg.interface.dispatch import generic
from rlinreg.interface.generics import logLik
from rlinreg.models.mixed.formula import ZERO, Bar, joined, separated
from rlinreg.models.mixed.lmer import LinearMixedFit
from rlinreg.progress import progress
from rlinreg.selection.scope import droppable


def compared(fits: Sequence[Any], test: str | None, refit: bool = True) -> AnovaTable:
    """Each fit against the next smaller, by ML if `refit`. Some may have no random terms."""
    checks.choice("test", test or "Chisq", ("Chisq", "LRT"))
    check_comparable(fits, any_kind=True)
    names = [variable_name(fit, f"MODEL{number}") for number, fit in enumerate(fits, 1)]
    is_refitted = checks.flag("refit", refit) and any(map(is_restricted, fits))
    fits, notes = comparable([*map(by_ml, fits)] if refit else fits)
    pairs = sorted(zip(names, fits, strict=True), key=lambda pair: logLik(pair[1]).df)
    table = pd.DataFrame(
        [(logLik(fit).df, AIC(fit), BIC(fit), logLik(fit), -2 * logLik(fit)) for _, fit in pairs],
        [name for name, _ in pairs],
        ["npar", "AIC", "BIC", "logLik", "-2*log(L)"],
    )
    heading = ["refitting model(s) with ML (instead of REML)"] * is_refitted
    heading += [f"Data: {fits[0].call.data_name}"] * bool(fits[0].call.data_name)
    heading += ["Models:", *(f"{name}: {fit.recipe.formula.text}" for name, fit in pairs)]
    tests = _tests("Chisq", -table["-2*log(L)"].diff(), table["npar"].diff())
    return AnovaTable.of(table.assign(**tests), heading).noting(*notes)


def _tests(name: str, gains: pd.Series, dfs: pd.Series) -> dict[str, Any]:
    gains = gains.clip(lower=0)
    p_values = chi_squared_p_value(gains.to_numpy(), dfs.where(dfs > 0).to_numpy())
    return {name: gains, "Df": dfs, "Pr(>Chisq)": p_values}


@generic
def ranova(fit: LinearMixedFit, reduce_terms: bool = True) -> AnovaTable:
    """A likelihood-ratio test of each random term: R's `lmerTest::ranova`.

    A variance of 0 is on the boundary, so the p-values are up to twice too large, as in R.

    Args:
        fit: A fit of `lmer`.
        reduce_terms: Whether to drop a term's slopes one at a time, or only whole terms.

    Returns:
        A table with a row for the fit, `<none>`, and one for each smaller model.

    >>> from rlinreg import data, lmer, ranova
    >>> fit = lmer("extra ~ group + (1 | ID)", data("sleep"))
    >>> ranova(fit)["LRT"].dropna().round(1).to_dict()
    {'(1 | ID)': 8.8}
    """
    fixed, bars = separated(fit.recipe.formula)
    rows = {"<none>": (fit.npar, fit.criterion)}
    smaller = list(_reduced(bars, checks.flag("reduce_terms", reduce_terms)))
    for name, left in progress(smaller, "Refitting"):
        if left:
            refit = fit.smaller(fixed, left)
            rows[name] = refit.npar, refit.criterion
        else:
            best = fit.optimum()
            rise = best.at([0 * root for root in fit.roots]).deviance - best.deviance
            rows[name] = fit.npar - fit.random.pattern.size, fit.criterion + rise
    npar, criteria = (pd.Series(each, list(rows)) for each in zip(*rows.values(), strict=True))
    is_test = np.arange(len(rows)) > 0
    columns = {"npar": npar, "logLik": -criteria / 2, "AIC": criteria + 2 * npar}
    columns |= _tests(
        "LRT", (criteria - fit.criterion).where(is_test), (fit.npar - npar).where(is_test)
    )
    title = "ANOVA-like table for random-effects: Single term deletions"
    return AnovaTable.of(
        pd.DataFrame(columns), [title, "\nModel:", wrapped(joined(fixed, bars).text)]
    )


def _reduced(bars: Sequence[Bar], by_slope: bool) -> Iterator[tuple[str, list[Bar]]]:
    """The name and the random terms of each smaller model. A lone slope leaves an intercept."""
    for bar in bars:
        terms, others = expand(Formula(None, bar.effects)), [each for each in bars if each != bar]
        if not (by_slope and terms.terms):
            yield bar.node.text, others
            continue
        for term in droppable(terms.terms):
            left = [each for each in terms.terms if each != term]
            effects = replace(terms, intercept=True).formula(left).right
            if left and not terms.intercept:
                effects = syntax.joined("+", [ZERO, effects])
            yield f"{label(term)} in {bar.node.text}", [*others, bar._replace(effects=effects)]

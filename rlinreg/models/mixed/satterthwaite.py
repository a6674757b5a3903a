"""Satterthwaite's tests of the fixed effects, as in Kuznetsova and others (2017)."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.design.centred import centred, change_of_coding
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import Design
from rlinreg.display.deparse import wrapped
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError
from rlinreg.formula.terms import label
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.distributions import f_p_value
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import anova
from rlinreg.interface.model import default_method
from rlinreg.linalg.dense import upper_factor
from rlinreg.linalg.least_squares import echelon
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.triangle import Triangle
from rlinreg.marginal_means.marginal import emmeans, emtrends
from rlinreg.models.mixed.comparison import compared
from rlinreg.models.mixed.lmer import LinearMixedFit
from rlinreg.models.mixed.summary import read_ddf
from rlinreg.selection.scope import Scope, droppable
from rlinreg.selection.single_terms import drop1, terms_to_drop

_NESTED = "a term is tested over all the levels nested in it. R tests it at the first of them."
_ALIASED = "a term is tested for what it adds to the others. R drops the aliased columns first."
_TYPES = {"1": "I", "2": "II", "3": "III", "I": "I", "II": "II", "III": "III"}

register(hooks.df_method, LinearMixedFit)(lambda _: "satterthwaite")


@register(hooks.contrast_df, LinearMixedFit)
def _contrast_df(fit: LinearMixedFit, contrasts: Floats | None) -> Floats:
    root = fit.solution.zero_filled(fit.solution.covariance_root)
    return _degrees_of_freedom(fit, root if contrasts is None else contrasts @ root)


def _degrees_of_freedom(fit: LinearMixedFit, rows: Floats) -> Floats:
    """Two over the variance of the log of each contrast's estimated variance.

    The contrasts are in the coordinates in which `vcov` is the identity.
    """
    changes = ratio(((rows @ fit.variance_errors) * rows).sum(axis=2), np.square(rows).sum(axis=1))
    df = fit.observations - len(fit.solution.kept) * fit.is_reml
    return 2 / (np.square(changes).sum(axis=0) + 2 / df)


@register(hooks.joint_df, LinearMixedFit)
def _joint_df(fit: LinearMixedFit, contrasts: Floats) -> float:
    """Fai and Cornelius's: F gets the mean of the independent squared t's that it averages."""
    rows = contrasts @ fit.solution.zero_filled(fit.solution.covariance_root)
    dfs = _degrees_of_freedom(fit, np.linalg.svd(rows, full_matrices=False)[2])
    if np.ptp(dfs) < 1e-6:
        return float(dfs.mean())
    return 2.0 if dfs.min() <= 2 else float(2 + len(dfs) / (1 / (dfs - 2)).sum())


def _f_tests(fit: LinearMixedFit, hypotheses: dict[str, Floats]) -> pd.DataFrame:
    solved, rows = fit.solution, []
    for contrasts in hypotheses.values():
        count, squares, df = len(contrasts), math.nan, math.nan
        if count:
            basis = np.linalg.qr((contrasts[:, solved.kept] @ solved.covariance_root).T)[0]
            squares, df = np.square(solved.effects @ basis).sum(), _joint_df(fit, contrasts)
        f = squares / max(count, 1) / fit.scale**2
        rows.append((squares, f * fit.scale**2, count, df, f, f_p_value(f, count, df)))
    columns = ["Sum Sq", "Mean Sq", "NumDF", "DenDF", "F value", "Pr(>F)"]
    return pd.DataFrame(np.reshape(rows, (-1, 6)), list(hypotheses), columns).astype({"NumDF": int})


def _unweighted(design: Design, frame: ModelFrame) -> Triangle:
    """As in R, weights are precisions, and so do not change which means are compared."""
    weights = None if frame.weights is None else np.sign(frame.weights)
    return triangulate(augmented(design, replace(frame, weights=weights)))


def _after_others(fit: LinearMixedFit, own: range, ignored: list[int]) -> Floats:
    """What least squares would test of these columns, after all others but the `ignored` ones."""
    width = fit.design.width
    cells = fit.cached("cells", lambda: fit.rows.reduce(partial(_unweighted, fit.design)))
    order = np.array([*np.delete(np.arange(width), [*own, *ignored]), *own, *ignored, width])
    factor = upper_factor(cells.unshifted()[:, order])
    kept, rows, _ = echelon(factor, fit.tolerances[order[:-1]])
    rows = rows[:, np.argsort(order)[:-1]] / rows[np.arange(len(kept)), kept, None]
    return rows[np.isin(order[kept], own)]


def _after_all(fit: LinearMixedFit, own: range) -> Floats:
    if fit.solution.is_full_rank:
        return np.eye(fit.design.width)[own]
    return _after_others(fit, own, [])


def _containing(design: Design, place: int) -> list[int]:
    """The columns of the terms that multiply this one by factors."""
    own = set(design.terms[place].variables)
    return [
        column
        for term, span in zip(design.terms, design.spans, strict=True)
        if own < set(term.variables)
        and all(design.variables[v].levels for v in {*term.variables} - own)
        for column in span
    ]


def _hypothesis(fit: LinearMixedFit, place: int, kind: str) -> Floats:
    design, own = fit.design, fit.design.spans[place]
    ignored = list(range(own.stop, design.width)) if kind == "I" else _containing(design, place)
    if kind == "I" or (kind == "II" and ignored):
        return _after_others(fit, own, ignored)
    if not ignored:
        return _after_all(fit, own)
    if not fit.solution.is_full_rank:
        raise RlinregError(
            "The fit has aliased coefficients, as an empty cell leaves, so tests of type III do "
            "not compare means. Pass type=2, or drop the terms that are aliased."
        )
    rows = fit.cached("type III", lambda: change_of_coding(design, centred(design, ())))[own]
    # The degrees of freedom depend a little on the rows, and R's are the identity in the term.
    return np.linalg.pinv(rows[:, own]) @ rows


@register(anova, LinearMixedFit)
def _anova(
    fit: LinearMixedFit,
    *others: Any,
    type: Any = "III",
    ddf: str = "Satterthwaite",
    test: str | None = "Chisq",
    refit: bool = True,
) -> AnovaTable:
    if others:
        return compared([fit, *others], test, refit)
    read_ddf(ddf)
    kind = _TYPES[checks.choice("type", str(type), _TYPES)]
    terms = enumerate(fit.design.terms)
    table = _f_tests(fit, {t.label: _hypothesis(fit, at, kind) for at, t in terms})
    title = f"Type {kind} Analysis of Variance Table with Satterthwaite's method"
    kept = [np.isin(span, fit.solution.kept).sum() for span in fit.design.spans]
    notes = {_NESTED: _has_nesting(fit.design, kind), _ALIASED: (table["NumDF"] != kept).any()}
    return AnovaTable.of(table, [title]).noting(*(note for note, holds in notes.items() if holds))


def _has_nesting(design: Design, kind: str) -> bool:
    """Whether factors are coded within each level of a term, as b is in a / b and in 0 + a * b."""
    own = [set(term.variables) for term in design.terms]
    factors = {text for text, each in design.variables.items() if each.levels}
    # Without an intercept, the first factor has a column for every level.
    full = [each for each in own if each <= factors][: kind == "III" and not design.intercept]
    inner = [b - a for a in own for b in own if a < b and (b - a not in own or a in full)]
    return kind != "I" and any(each <= factors for each in inner)


@register(drop1, LinearMixedFit)
def _drop1(
    fit: LinearMixedFit, scope: Scope | None = None, test: str = "F", ddf: str = "Satterthwaite"
) -> AnovaTable:
    read_ddf(ddf)
    if not isinstance(test, str) or test != "F":
        raise RlinregError(
            "drop1() gives a linear mixed model Satterthwaite's F tests. For a likelihood-ratio "
            'test, write anova(fit, update(fit, ". ~ . - x")).'
        )
    terms = droppable(fit.recipe.terms.terms) if scope is None else terms_to_drop(fit, scope)
    spans = dict(fit.design.labelled_spans())
    table = _f_tests(fit, {name: _after_all(fit, spans[name]) for name in map(label, terms)})
    title = "Single term deletions using Satterthwaite's method:"
    return AnovaTable.of(table, [title, "\nModel:", wrapped(fit.recipe.formula.text)])


def _with_lmer_df(function: Callable[..., Any]) -> None:
    @register(function, LinearMixedFit)
    def method(
        fit: LinearMixedFit, *given: Any, lmer_df: str = "satterthwaite", **options: Any
    ) -> Any:
        if read_ddf(lmer_df, "lmer_df", "asymptotic") == "asymptotic":
            options.setdefault("df", math.inf)
        return default_method(function)(fit, *given, **options)


_with_lmer_df(emmeans)
_with_lmer_df(emtrends)

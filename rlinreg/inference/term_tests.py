"""car's `Anova`: a test of each term, by type II or type III."""

import math
from dataclasses import replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.design.centred import centred, change_of_coding
from rlinreg.design.specification import INTERCEPT, Design
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError, listing, warn
from rlinreg.formula.syntax import Call, spelled, walk
from rlinreg.inference.comparison import response_text
from rlinreg.inference.covariances.given import (
    CarType,
    adjusted_covariance,
    either_spelling,
    given_root,
)
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.inference.estimates import (
    check_singular_ok,
    is_normal,
    is_rank_deficient,
    kept,
    require_residual_df,
    require_tests,
)
from rlinreg.interface.dispatch import NoMethod, generic, has_method
from rlinreg.interface.generics import deviance, df_residual
from rlinreg.interface.hooks import (
    candidates_class,
    coefficient_names,
    contrast_df,
    covariance_root,
    design_columns,
    estimates,
    joint_df,
    minimised_rss,
    pearson_statistic,
    residual_scale,
    solution,
)
from rlinreg.interface.model import Model
from rlinreg.linalg.dense import column_norms, solve_upper, upper_factor
from rlinreg.linalg.least_squares import LeastSquares, echelon

ErrorEstimate = Literal["pearson", "dispersion", "deviance"]
Statistic = Literal["F", "Wald", "Chisq", "LR"]

_TYPES = {"2": "II", "II": "II", "3": "III", "III": "III"}


class _Hypothesis(NamedTuple):
    """That a term's `columns` of the design add nothing to a model without the `ignored` ones."""

    label: str
    columns: list[int]
    ignored: list[int]


@generic
def Anova(
    mod: Model,
    type: Literal[2, 3, "2", "3", "II", "III"] = "II",
    test_statistic: Statistic | None = None,
    *,
    white_adjust: bool | CarType = False,
    vcov: Any = None,
    vcov_: Any = None,
    error_estimate: ErrorEstimate | None = None,
    singular_ok: bool | None = None,
) -> AnovaTable:
    """A test of each term that does not depend on the terms' order: R's `car::Anova`.

    Args:
        mod: A fit.
        type: 2 tests a term after all others but those that contain it. 3 tests it after all
            others, with sum-to-zero contrasts for each factor that `contrasts=` or `C()` gave none.
        test_statistic: "F", "Wald" (or "Chisq") or "LR". The default is "F" for least squares,
            "LR" for a GLM, and else "Wald".
        white_adjust: True or "hc0" to "hc4", for tests that allow for heteroskedasticity.
        vcov: Another covariance for Wald tests, as in `coeftest`. It is also spelled `vcov_`.
        error_estimate: For a GLM's F tests: "pearson", "dispersion" or "deviance".
        singular_ok: Whether to test a fit with aliased coefficients. By default type II does.

    Returns:
        A DataFrame with a row for each term, which prints as R's table does.

    >>> from rlinreg import Anova, data, lm
    >>> Anova(lm("mpg ~ factor(cyl) * factor(am)", data("mtcars")))["Sum Sq"].round(1).tolist()
    [456.4, 36.8, 25.4, 239.1]
    """
    require_tests(mod)
    kind = _read_type(type, mod.design)
    require_residual_df(mod)
    if singular_ok is not None:
        check_singular_ok(mod, singular_ok)
    elif kind == "III":
        _check_not_aliased(mod)
    covariance, _, found = adjusted_covariance(mod, either_spelling(vcov, vcov_), white_adjust)
    test = _read_test(mod, test_statistic, covariance is not None)
    by_deviance = covariance is None and test != "Wald" and has_method(candidates_class, mod)
    is_linear = has_method(minimised_rss, mod)
    if error_estimate is not None and (is_linear or not by_deviance or test != "F"):
        raise RlinregError('error_estimate applies only to a GLM, with test_statistic="F".')
    with_intercept = (is_linear or not by_deviance) and not is_rank_deficient(mod)
    hypotheses = _hypotheses(mod.design, kind, with_intercept)
    change, recoded = None, []
    if kind == "III":
        change = _to_type_three(mod)
        recoded = [each.label for each in hypotheses if _is_recoded(each, change)]
    labels = [each.label for each in hypotheses]
    title = "Anova Table" if is_linear and by_deviance else "Analysis of Deviance Table"
    heading = [f"{title} (Type {kind} tests)\n", f"Response: {response_text(mod)}"]
    error_dfs: list[float] = []
    if by_deviance and not is_linear:
        dfs, gains = _by_comparison(_refitted(mod) if recoded else mod, hypotheses)
    else:
        dfs, gains, error_dfs = _by_wald(mod, change if recoded else None, hypotheses, covariance)
    variance = residual_scale(mod) ** 2 if covariance is None else 1.0
    if test != "F":
        table = _chi_squared_table(labels, dfs, ratio(gains, variance), test)
    elif error_dfs and np.ndim(contrast_df(mod, None)):
        f = ratio(ratio(gains, variance), dfs)
        columns = {"F": f, "Df": dfs, "Df.res": error_dfs, "Pr(>F)": f_p_value(f, dfs, error_dfs)}
        table = pd.DataFrame(columns, labels)
    elif by_deviance:
        estimate = "deviance" if is_linear else _read_estimate(mod, error_estimate)
        source = estimate.replace("pearson", "Pearson residuals")
        heading += [] if is_linear else [f"Error estimate based on {source} \n"]
        table = _f_table(labels, dfs, gains, df_residual(mod), _error(mod, estimate))
    else:
        df = float(contrast_df(mod, None)) if error_dfs else df_residual(mod)
        table = _f_table(labels, dfs, gains, df, variance * df)
        table = table.drop(columns="Sum Sq").rename(columns={"F value": "F"})
    notes = [*found]
    if recoded:
        notes.append(
            "contrasts that were not given sum to zero here. R's default contrasts test at the "
            f"baseline levels, so its rows for {listing(recoded)} differ."
        )
    elif kind == "III" and is_linear and mod.call.contrasts and is_rank_deficient(mod):
        notes.append("the contrasts are those given. With aliased coefficients, R ignores them.")
    is_glm = has_method(candidates_class, mod) and not is_linear
    has_vcov = covariance is not None and not white_adjust
    if is_glm and has_vcov and (test_statistic is None or test == "F"):
        notes.append('these are Wald tests under vcov. R ignores it unless the test is "Wald".')
    return AnovaTable.of(table, heading).noting(*notes)


def _read_type(given: Any, design: Design) -> str:
    kind = _TYPES.get(str(given).removesuffix(".0"))
    if kind is None:
        raise checks.refusal("type", '2, 3, "II" or "III" (for type I, call anova)', given)
    if not design.width:
        raise RlinregError("The model has no terms to test. Add some to its formula.")
    if kind == "II" and not design.terms:
        warn("The model has only an intercept, so its test is of type III.")
        return "III"
    return kind


def _read_test(fit: Model, given: Any, has_covariance: bool) -> str:
    is_linear = has_method(minimised_rss, fit)
    has_deviance = has_method(candidates_class, fit) and not is_linear and not has_covariance
    if given is None:
        return "F" if is_linear else "LR" if has_deviance else "Wald"
    test = checks.choice("test_statistic", given, get_args(Statistic))
    if test == "LR" and not has_deviance:
        raise RlinregError(
            'test_statistic="LR" is for a GLM with its own covariance. Use "F" or "Wald".'
        )
    return "Wald" if test == "Chisq" else test


def _read_estimate(fit: Model, given: Any) -> str:
    """As in R, a dispersion that the family fixes is no estimate, so Pearson's stands in."""
    if given is None:
        return "pearson"
    estimate = checks.choice("error_estimate", given, get_args(ErrorEstimate))
    return "pearson" if estimate == "dispersion" and is_normal(contrast_df(fit, None)) else estimate


def _check_not_aliased(fit: Model) -> None:
    if is_rank_deficient(fit):
        aliased = listing(coefficient_names(fit)[np.isnan(estimates(fit))])
        raise RlinregError(
            f"The fit has aliased coefficients ({aliased}), as an empty cell leaves, so tests of "
            "type III do not compare means. Use type II, or drop the terms that are aliased. To "
            "drop each term's columns all the same, pass singular_ok=True."
        )


def _hypotheses(design: Design, kind: str, with_intercept: bool) -> list[_Hypothesis]:
    spans = {frozenset(t.variables): s for t, s in zip(design.terms, design.spans, strict=True)}
    hypotheses = []
    if kind == "III" and design.intercept and (with_intercept or not design.terms):
        hypotheses.append(_Hypothesis(INTERCEPT, [0], []))
    for term, (own, span) in zip(design.terms, spans.items(), strict=True):
        relatives = [] if kind == "III" else [s for other, s in spans.items() if own < other]
        ignored = [column for each in relatives for column in each]
        hypotheses.append(_Hypothesis(term.label, list(span), ignored))
    return hypotheses


def _by_wald(
    fit: Model, change: Floats | None, hypotheses: list[_Hypothesis], covariance: Floats | None
) -> tuple[Floats, Floats, list[float]]:
    """Each test's degrees of freedom, and its statistic times the dispersion of the covariance.

    Last come those of each F's denominator, if the model says that they depend on the test.
    """
    if change is not None and (has_method(design_columns, fit) or is_rank_deficient(fit)):
        # The change holds only for a coefficient to each column of the design.
        if covariance is not None:
            raise RlinregError('For type III under vcov, fit with "contr.sum" for each factor.')
        fit, change = _refitted(fit), None
    root = covariance_root(fit) if covariance is None else given_root(covariance)
    values, width = estimates(fit), root.shape[1]
    # One product recodes the root, the estimates and, if `joint_df` needs them, the multipliers.
    multipliers = [np.eye(len(values))[kept(fit)]] if has_method(joint_df, fit) else []
    stacked = np.column_stack([root, values[kept(fit)], *multipliers])
    stacked = stacked if change is None else change @ stacked
    dfs, gains, error_dfs = [], [], []
    for hypothesis in hypotheses:
        tested, df = _tested_rows(fit, stacked, hypothesis)
        dfs.append(df)
        gain, contrasts = _last_rows(tested, width, df, hypothesis.label)
        gains.append(gain)
        if multipliers:
            error_dfs.append(joint_df(fit, contrasts) if df else math.nan)
    return np.array(dfs), np.array(gains), error_dfs


def _tested_rows(fit: Model, stacked: Floats, hypothesis: _Hypothesis) -> tuple[Floats, int]:
    """The rows of the ignored coefficients and then of the term's own, and the number of those."""
    _, columns, ignored = hypothesis
    if not is_rank_deficient(fit):
        before, own = (stacked[np.isin(design_columns(fit), each)] for each in (ignored, columns))
        return np.vstack([before, own]), len(own)
    solved = solution(fit)
    if not isinstance(solved, LeastSquares):
        raise NoMethod(fit)
    # Which columns are aliased depends on their order, and here the term must come after the rest.
    rest = np.delete(np.arange(fit.design.width), columns + ignored)
    order = np.array([*rest, *columns, *ignored])
    used = order[echelon(upper_factor(solved.rows[:, [*order, -1]]), fit.call.tol).kept]
    changed: Any = np.linalg.lstsq(solved.rows[:, used], solved.upper @ stacked, rcond=0)[0]
    own = changed[np.isin(used, columns)]
    return np.vstack([changed[np.isin(used, ignored)], own]), len(own)


def _last_rows(tested: Floats, width: int, count: int, label: str) -> tuple[float, Floats]:
    """The Wald statistic and multipliers of the last `count` rows, adjusted for the earlier ones.

    The first `width` columns are the root of their covariance, and the next has their estimates.
    """
    if not count:
        return math.nan, tested[:0]
    root = tested[:, :width].T
    factor = upper_factor(root)
    if (np.abs(factor.diagonal()) <= 1e-12 * column_norms(root)).any():
        raise RlinregError(f"vcov is singular in the test of {label}. Use another covariance.")
    standardized = solve_upper(factor, tested[:, width:], transposed=True)[-count:]
    contrasts = factor[-count:, -count:].T @ standardized[:, 1:]
    return float(np.square(standardized[:, 0]).sum()), contrasts


def _type_three_coding(fit: Model, design: Design) -> Design:
    """Contrasts that sum to zero, but for the factors whose contrasts the user chose."""
    named = {text for name in fit.call.contrasts for text in (name, spelled(name))}
    chosen = {
        text
        for text, each in design.variables.items()
        if text in named
        or any(
            isinstance(n, Call) and n.function == "C" and n.arguments[1:] for n in walk(each.node)
        )
    }
    return centred(design, chosen)


def _to_type_three(fit: Model) -> Floats:
    """The matrix that turns the estimates into those under the contrasts of type III."""
    whole, design = fit.recipe.design, fit.design
    if design.width == whole.width:
        return change_of_coding(whole, _type_three_coding(fit, whole))
    uses = (term for term in whole.terms if any(whole.variables[v].levels for v in term.variables))
    if any(design.intercept or len(term.variables) > 1 for term in uses):
        raise RlinregError(
            "The fit leaves out some columns of its design, so its factors' effects cannot be made "
            "to sum to zero. Use type II."
        )
    return np.eye(design.width)


def _is_recoded(hypothesis: _Hypothesis, change: Floats) -> bool:
    """Whether its new coefficients depend on other terms' old ones, which changes its test."""
    rows = np.abs(change[hypothesis.columns])
    return bool(np.delete(rows, hypothesis.columns, axis=1).max(initial=0) > 1e-9 * rows.max())


def _refitted(fit: Model) -> Model:
    variables = _type_three_coding(fit, fit.design).variables
    contrasts = {text: each.contrast for text, each in variables.items() if each.contrast}
    return replace(fit.call, contrasts=contrasts).fit()


def _by_comparison(fit: Model, hypotheses: list[_Hypothesis]) -> tuple[Floats, Floats]:
    """Each test's loss of rank, and its rise in the deviance."""
    candidates = candidates_class(fit)(fit, None, 2, 0)
    outcomes = {frozenset[int](): candidates.visit(fit.recipe.terms.terms)}

    def without(columns: list[int]) -> Floats:
        dropped = frozenset(columns)
        if dropped not in outcomes:
            others = [column for column in range(fit.design.width) if column not in dropped]
            outcomes[dropped] = candidates.fitted(others)
        return np.array(outcomes[dropped])

    changes = [without(ignored + columns) - without(ignored) for _, columns, ignored in hypotheses]
    ranks, rises = np.transpose(changes)
    return -ranks.astype(int), np.where(ranks < 0, np.maximum(rises, 0), np.nan)


def _error(fit: Model, estimate: str) -> float:
    """The sum of squares of the table's last row."""
    if estimate == "deviance":
        return deviance(fit)
    if estimate == "dispersion":
        return residual_scale(fit) ** 2 * df_residual(fit)
    return pearson_statistic(fit)


def _chi_squared_table(labels: list[str], dfs: Floats, values: Floats, test: str) -> pd.DataFrame:
    columns = {"LR Chisq": values, "Df": dfs} if test == "LR" else {"Df": dfs, "Chisq": values}
    return pd.DataFrame(columns | {"Pr(>Chisq)": chi_squared_p_value(values, dfs)}, labels)


def _f_table(labels: list[str], dfs: Floats, sums: Floats, df: float, error: float) -> pd.DataFrame:
    f, dfs = np.append(ratio(ratio(sums, dfs), error / df), math.nan), np.append(dfs, df)
    columns = {"Sum Sq": np.append(sums, error), "Df": dfs, "F value": f}
    return pd.DataFrame(columns | {"Pr(>F)": f_p_value(f, dfs, df)}, [*labels, "Residuals"])

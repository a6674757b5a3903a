"""What a nonlinear fit tells the rest of the package: its hooks, its methods, and what is saved."""

import math
from functools import partial
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.display.checking import correlation_section
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block
from rlinreg.display.summary import coefficient_section, residual_error_line
from rlinreg.errors import RlinregError
from rlinreg.inference.comparison import Comparison, check_comparable
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.distributions import f_p_value
from rlinreg.inference.estimates import sigma
from rlinreg.inference.extractors import model_matrix, residuals_by, response_residuals
from rlinreg.inference.summary import ModelSummary
from rlinreg.inference.term_tests import Anova
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import NoMethod, register
from rlinreg.interface.generics import LogLikelihood, logLik
from rlinreg.models.nls.fit import NonlinearFit, names_of
from rlinreg.models.nls.formula import names_in
from rlinreg.porting import with_field_hints
from rlinreg.rows.labels import PerRow
from rlinreg.saving import codecs
from rlinreg.saving.documents import stores
from rlinreg.saving.plain import PLAIN

register(hooks.estimates, NonlinearFit)(lambda fit: fit.estimates)
register(hooks.coefficient_names, NonlinearFit)(
    lambda fit: pd.Index(names_of(fit.sizes), dtype=object)
)
register(hooks.design_columns, NonlinearFit)(lambda fit: np.full(len(fit.estimates), -1))
register(hooks.mean_function, NonlinearFit)(lambda fit: partial(fit.curve.means, fit.estimates))
register(hooks.covariance_root, NonlinearFit)(lambda fit: fit.covariance_root)
register(hooks.residual_scale, NonlinearFit)(lambda fit: sigma(fit))
register(hooks.contrast_df, NonlinearFit)(lambda fit, _: fit.df_residual)
register(hooks.fit_failure, NonlinearFit)(lambda fit: "" if fit.converged else "did not converge")
register(generics.nobs, NonlinearFit)(lambda fit: fit.observations)
register(generics.df_residual, NonlinearFit)(lambda fit: fit.df_residual)
register(generics.deviance, NonlinearFit)(lambda fit: fit.rss)


@register(hooks.notes, NonlinearFit)
def _notes(fit: NonlinearFit) -> list[str]:
    notes = {
        "The fit did not converge, so these estimates are not final.": not fit.converged,
        "From start, the search ended at a worse fit, as R's may. These estimates came from "
        "changing the sign of a starting value.": fit.restarted,
        "Rows of zero weight do not count. R's confint counts them, and is too narrow.": (
            fit.observations < fit.tally.kept
        ),
    }
    return [note for note, holds in notes.items() if holds]


@register(Anova, NonlinearFit)
@register(model_matrix, NonlinearFit)
def _has_no_terms(fit: NonlinearFit, *_: Any, **__: Any) -> NoReturn:
    raise NoMethod(fit)


@register(generics.resid, NonlinearFit)
def _resid(fit: NonlinearFit, type: str = "response") -> PerRow:
    raw = residuals_by(response_residuals, fit)
    if checks.choice("type", type, ("response", "pearson")) == "response":
        return raw
    weights = hooks.row_weights(fit, "prior")
    return raw * (np.sqrt(fit.rows.per_row(weights).to_numpy()) if weights else 1) / sigma(fit)


@register(logLik, NonlinearFit)
def _log_likelihood(fit: NonlinearFit) -> LogLikelihood:
    rows = fit.observations
    with np.errstate(divide="ignore"):
        deviance = rows * (np.log(2 * math.pi * fit.rss / rows) + 1)
    return LogLikelihood((fit.log_weight - deviance) / 2, len(fit.estimates) + 1, rows)


@register(generics.anova, NonlinearFit)
def _anova(fit: NonlinearFit, *others: Any) -> Comparison:
    """As in R, each test takes its variance from the larger fit of its own pair."""
    if not others:
        raise RlinregError("A curve has no terms to test in turn. Pass two or more nested fits.")
    check_comparable(fits := [fit, *others])
    df, rss = np.array([(each.df_residual, each.rss) for each in fits]).T
    gaps, gains = -np.diff([df, rss], prepend=np.nan)
    larger = np.arange(len(fits)) - (gaps < 0)
    with np.errstate(all="ignore"):
        f = np.where(gaps == 0, np.nan, gains / gaps / (rss / df)[larger])
    columns = {"Res.Df": df, "Res.Sum Sq": rss, "Df": gaps, "Sum Sq": gains, "F value": f}
    columns["Pr(>F)"] = f_p_value(np.where(f < 0, np.nan, f), np.abs(gaps), df[larger])
    failed = [f"Model {at} did not converge." for at, m in enumerate(fits, 1) if not m.converged]
    return Comparison.between(fits, "Analysis of Variance Table\n", columns).noting(*failed)


@register(generics.glance, NonlinearFit)
def _glance(fit: NonlinearFit) -> pd.DataFrame:
    row = {"sigma": sigma(fit), "isConv": fit.converged, "finTol": fit.tolerance}
    row |= {"logLik": float(logLik(fit)), "AIC": AIC(fit), "BIC": BIC(fit), "deviance": fit.rss}
    return pd.DataFrame([row | {"df.residual": fit.df_residual, "nobs": fit.observations}])


@register(generics.summary, NonlinearFit)
@with_field_hints
class NonlinearSummary(ModelSummary):
    """It has R's `coefficients` (or `parameters`), `sigma`, `cov_unscaled` and `correlation`."""

    _fit: NonlinearFit

    @property
    def sigma(self) -> float:
        return sigma(self._fit)

    @property
    def parameters(self) -> pd.DataFrame:
        return self.coefficients

    def _sections(self) -> list[Block]:
        fit = self._fit
        grid = correlation_section(self.correlation)[2:] if self._shows_correlation else []
        return [
            f"\nFormula: {wrapped(fit.recipe.formula.text)}\n\nParameters:",
            *coefficient_section(names_of(fit.sizes), self._columns, self._table)[1:],
            "\n" + residual_error_line(self.sigma, str(fit.df_residual)),
            *(["\nCorrelation of Parameter Estimates:", *grid] if grid else []),
            *fit._convergence(),
            "",
        ]


def _restored(model: Any, tally: Any, **parts: Any) -> NonlinearFit:
    fit = NonlinearFit.of(model, tally, **parts)
    codecs.require(sum(fit.sizes.values()) == len(fit.estimates), "it has other parameters")
    known = {*fit.sizes, *fit.constants, *fit.design.variables}
    codecs.require({*names_in(fit.curve.tree)} <= known, "it lacks a part of the curve")
    return fit


_VALUES = codecs.optional(
    codecs.tagged(
        lambda values: "named" if isinstance(values, dict) else "in_order",
        named=codecs.mapping(codecs.sequence(codecs.NUMBER)),
        in_order=codecs.sequence(codecs.NUMBER),
    )
)
stores(
    "nls",
    NonlinearFit,
    restore=_restored,
    options={"control": codecs.mapping(PLAIN)}
    | dict.fromkeys(["start", "lower", "upper"], _VALUES),
    parameters=codecs.mapping(codecs.POSITIVE_COUNT).of("sizes"),
    constants=codecs.mapping(codecs.NUMBER),
    coefficients=codecs.floats("parameters").of("estimates"),
    covariance_root=codecs.floats("parameters", "parameters", finite=False),
    rss=codecs.AMOUNT,
    observations=codecs.POSITIVE_COUNT,
    log_weight=codecs.NUMBER,
    iterations=codecs.COUNT,
    tolerance=codecs.AMOUNT,
    restarted=codecs.FLAG,
)

"""A panel fit's transformed rows, and the tests for which plm has its own defaults."""

from typing import Any

import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.broom.augment import Style, augment, augmented_table
from rlinreg.errors import RlinregError
from rlinreg.inference.comparison import Comparison
from rlinreg.inference.extractors import model_matrix
from rlinreg.inference.nested import wald_comparison, waldtest
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import fitted, resid
from rlinreg.models.panel.fit import PanelFit
from rlinreg.rows.labels import SERIES, Labelling, PerRow

_UNWEIGHTED = Style({}, {"type": "response"})


def labelled(fit: PanelFit, values: Floats, labelling: Labelling = SERIES) -> PerRow:
    """Values for the transformed rows, on the data's index or, for a between model, by group."""
    if (rows := fit.transformed.rows) is not None:
        return labelling.label(values, fit.panel.frame_of(rows))
    [groups] = fit.panel.dimensions.values()
    values, labels = values[groups.order], groups.labels[groups.order]
    if labelling.columns is None:
        return pd.Series(values, labels)
    return pd.DataFrame(values, labels, pd.Index(labelling.columns).view())


@register(fitted, PanelFit)
def _fitted(fit: PanelFit) -> PerRow:
    return labelled(fit, fit.transformed.matrix[:, :-1] @ fit.solution.coefficients)


@register(resid, PanelFit)
def _resid(fit: PanelFit, type: str = "pearson") -> PerRow:
    """As in R, by default they are times the roots of the weights."""
    weighted = checks.choice("type", type, ("response", "pearson")) == "pearson"
    return labelled(fit, fit.transformed.residuals(fit.solution.coefficients, weighted))


@register(model_matrix, PanelFit)
def _model_matrix(fit: PanelFit) -> PerRow:
    regressors = fit.transformed.matrix[:, :-1].copy()
    return labelled(fit, regressors, Labelling(fit.design.names, padded=False))


@register(hooks.large_sample, PanelFit)
def _large_sample(fit: PanelFit) -> set[hooks.Tested]:
    functions: set[hooks.Tested] = {"confint", "linearHypothesis", "waldtest"}
    return functions | {"summary"} if fit.estimator == "random" else functions


@register(augment, PanelFit)
def _augment(
    fit: PanelFit,
    data: Any = None,
    newdata: Any = None,
    se_fit: bool = False,
    interval: str | None = None,
    conf_level: float = 0.95,
) -> pd.DataFrame:
    if fit.estimator in ("fd", "between") or fit.observations < fit.tally.kept:
        raise RlinregError(
            "augment() needs a residual for each row of the data, and this model has them only "
            "for differences, groups or rows of positive weight. Use resid() and predict()."
        )
    table = augmented_table(fit, data, newdata, se_fit, interval, conf_level, _UNWEIGHTED)
    if fit.estimator == "random" and newdata is None:
        # As in broom: the residuals are those of the quasi-demeaned rows, and this is the rest.
        is_fitted = table[".resid"].notna().to_numpy()
        residuals = table[".resid"].to_numpy()[is_fitted]
        table.loc[is_fitted, ".fitted"] = fit.panel.frame.response - residuals
    return table


@register(waldtest, PanelFit)
def _waldtest(fit: PanelFit, *others: Any, **options: Any) -> Comparison:
    fits = [each for each in (fit, *others) if isinstance(each, PanelFit)]
    if len({(each.estimator, each.effect) for each in fits}) > 1:
        raise RlinregError(
            "waldtest() needs fits with the same model and effect. To choose between those, use "
            "pFtest() or phtest()."
        )
    return wald_comparison(fit, *others, **options)

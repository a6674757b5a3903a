"""The fit's three matrices, and its Wald tests, which as in R default to large-sample forms."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design import pieces
from rlinreg.design.specification import Design
from rlinreg.errors import RlinregError
from rlinreg.fitting.call import Call
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.comparison import Comparison, check_comparable
from rlinreg.inference.extractors import design_matrix, model_matrix
from rlinreg.inference.nested import wald_comparison, waldtest
from rlinreg.inference.prediction import rows_to_predict
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import anova
from rlinreg.models.instrumental.fit import InstrumentalFit, fit_two_stages
from rlinreg.rows.labels import Labelling, PerRow

register(hooks.large_sample, InstrumentalFit)(lambda _: {"confint", "linearHypothesis", "waldtest"})


class _RestrictedCall(Call):
    """Dropping terms for a test may leave no endogenous regressor, which is then no mistake."""

    def fit(self) -> InstrumentalFit:
        return fit_two_stages(self, needs_endogenous=False)


@register(waldtest, InstrumentalFit)
def _waldtest(fit: InstrumentalFit, *others: Any, **options: Any) -> Comparison:
    return wald_comparison(replace(fit, call=_RestrictedCall(**vars(fit.call))), *others, **options)


@register(anova, InstrumentalFit)
def _anova(
    fit: InstrumentalFit,
    *others: InstrumentalFit,
    test: Literal["F", "Chisq"] = "F",
    **covariance: Any,
) -> Comparison:
    """`waldtest` of two fits. Under their own covariance, it shows their sums of squares too."""
    fits = [fit, *others]
    if len(fits) != 2:
        raise RlinregError(
            "anova() compares two instrumental-variable fits, one with some of the other's "
            "regressors. To test coefficients of one fit, use linearHypothesis()."
        )
    check_comparable(fits)
    tests = waldtest(*fits, test=test, **covariance)
    if any(given is not None for given in covariance.values()):
        return tests
    rss = np.array([each.solution.rss for each in fits])
    tests.insert(1, "RSS", rss)
    tests.insert(3, "Sum of Sq", -np.diff(rss, prepend=np.nan))
    tests.heading = ("Analysis of Variance Table\n", *tests.heading[1:])
    if "weights" in fit.call.per_row:
        return tests.noting("The sums of squares are weighted. R's are not.")
    return tests


@register(model_matrix, InstrumentalFit)
def _model_matrix(fit: InstrumentalFit, data: Any = None, component: str = "projected") -> PerRow:
    part = checks.choice("component", component, ("projected", "regressors", "instruments"))
    if part == "regressors":
        return design_matrix(fit.design, rows_to_predict(fit, data))
    if data is not None:
        raise RlinregError('Other data has only its regressors. Pass component="regressors".')
    if part == "instruments":
        return design_matrix(fit.recipe.parts[1].design, fit.rows)
    projected = partial(_projected, fit.joint, fit.to_regressors[:-1])
    return fit.rows.per_row(projected, Labelling(fit.design.names, padded=False))


def _projected(joint: Design, to_regressors: Floats, frame: ModelFrame) -> Floats:
    return np.dot(pieces.model_matrix(joint, frame), to_regressors)

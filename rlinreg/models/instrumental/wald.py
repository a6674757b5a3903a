"""Tests and intervals for the coefficients. As in R, most default to their large-sample forms."""

from dataclasses import replace
from typing import Any

import numpy as np

from rlinreg.errors import RlinregError
from rlinreg.inference.comparison import Comparison, check_comparable
from rlinreg.inference.nested import wald_comparison, waldtest
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import anova
from rlinreg.models.instrumental.fit import RESTRICTED, InstrumentalFit

register(hooks.large_sample, InstrumentalFit)(lambda _: {"confint", "linearHypothesis", "waldtest"})


@register(waldtest, InstrumentalFit)
def _waldtest(fit: InstrumentalFit, *others: Any, **options: Any) -> Comparison:
    marked = replace(fit, call=replace(fit.call, options={RESTRICTED: True}))
    return wald_comparison(marked, *others, **options)


@register(anova, InstrumentalFit)
def _anova(
    fit: InstrumentalFit, *others: InstrumentalFit, test: str = "F", **covariance: Any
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

"""Tests and intervals for the coefficients. As in R, most default to their large-sample forms."""

from dataclasses import replace
from inspect import unwrap
from typing import Any

import numpy as np

from rlinreg.errors import RlinregError
from rlinreg.generics.reports import anova
from rlinreg.inference.comparison import Comparison, check_comparable
from rlinreg.inference.estimates import confint, confint_default
from rlinreg.inference.nested import waldtest
from rlinreg.inference.wald import HypothesisTable, linearHypothesis
from rlinreg.models.instrumental.fit import RESTRICTED, InstrumentalFit

confint.register(InstrumentalFit)(confint_default)


@linearHypothesis.register(InstrumentalFit)
def _linear_hypothesis(
    fit: InstrumentalFit,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str | None = None,
    *arguments: Any,
    **options: Any,
) -> HypothesisTable:
    test = "Chisq" if test is None else test
    return unwrap(linearHypothesis)(fit, hypothesis_matrix, rhs, test, *arguments, **options)


@waldtest.register(InstrumentalFit)
def _waldtest(fit: InstrumentalFit, *others: Any, **options: Any) -> Comparison:
    marked = replace(fit, call=replace(fit.call, options={RESTRICTED: True}))
    return unwrap(waldtest)(marked, *others, **options)


@anova.register(InstrumentalFit)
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

"""As in lmtest and car, a GLM's Wald tests are asymptotic even if its dispersion is estimated."""

import inspect
import math
from typing import Any

from rlinreg.inference.wald import coeftest, linearHypothesis
from rlinreg.models.glm.model import GLM


@coeftest.register(GLM)
def _coeftest(fit: GLM, vcov: Any = None, df: float | None = None, **options: Any) -> Any:
    return inspect.unwrap(coeftest)(fit, vcov, math.inf if df is None else df, **options)


@linearHypothesis.register(GLM)
def _linear_hypothesis(
    fit: GLM,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str | None = None,
    *more: Any,
    **options: Any,
) -> Any:
    usual = inspect.unwrap(linearHypothesis)
    return usual(fit, hypothesis_matrix, rhs, "Chisq" if test is None else test, *more, **options)

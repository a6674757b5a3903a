"""What lmtest's tests are run on: a fit, or a formula with its data."""

from typing import Any

import numpy as np

from rlinreg.errors import DataError, RlinregError
from rlinreg.frame.callers import variable_name
from rlinreg.inference.update import update
from rlinreg.models.least_squares.fit import LeastSquaresFit, lm
from rlinreg.solver.linear_algebra import column_norms

Subject = LeastSquaresFit | str


def fit_of(subject: Subject, data: Any) -> Any:
    """Beside a fit, `data` is its table again, perhaps with further columns."""
    if isinstance(subject, str):
        return lm(subject, data)
    if data is None:
        return subject
    again = update(subject, data=data)
    old, new = (column_norms(fit.reduced.triangle.unshifted()) for fit in (subject, again))
    is_same = subject.tally.kept == again.tally.kept and len(old) == len(new)
    if not (is_same and np.allclose(old, new, rtol=1e-9, atol=0)):
        raise DataError("data is not what the model was fitted to. Leave it out, or refit on it.")
    return again


def tested_fit(function: str, subject: Subject, data: Any) -> tuple[LeastSquaresFit, str]:
    """A fit that has residuals to test, and its name for the printout."""
    fit = fit_of(subject, data)
    if not (fit.rss and fit.df_residual):
        raise RlinregError(
            f"{function}() needs residuals, and this fit is perfect. Use fewer terms."
        )
    if isinstance(subject, str):
        return fit, fit.call.formula.text
    return fit, variable_name(subject, "") or str(subject.call)

"""What lmtest's tests are run on: a fit, or a formula with its data."""

from typing import Any

import numpy as np

from rlinreg.errors import DataError, RlinregError
from rlinreg.frame.callers import variable_name
from rlinreg.inference.update import update
from rlinreg.linalg.dense import column_norms
from rlinreg.models.least_squares.fit import LeastSquaresFit, lm
from rlinreg.models.least_squares.summary import is_essentially_perfect

FitOrFormula = LeastSquaresFit | str

ALIASED_NOTE = "R counts aliased columns in the degrees of freedom. Here they do not count."


def fit_of(subject: FitOrFormula, data: Any) -> Any:
    """Beside a fit, `data` is its table again, perhaps with further columns."""
    if isinstance(subject, str):
        if not isinstance(fit := lm(subject, data), LeastSquaresFit):
            raise RlinregError("This is for one response, and the formula has several.")
        return fit
    if data is None:
        return subject
    again = update(subject, data=data)
    old, new = (column_norms(fit.reduced.triangle.unshifted()) for fit in (subject, again))
    is_same = subject.tally.kept == again.tally.kept and len(old) == len(new)
    if not (is_same and np.allclose(old, new, rtol=1e-9, atol=0)):
        raise DataError("data is not what the model was fitted to. Leave it out, or refit on it.")
    return again


def tested_fit(function: str, subject: FitOrFormula, data: Any) -> tuple[LeastSquaresFit, str]:
    """A fit that has residuals to test, and its name for the printout."""
    fit = fit_of(subject, data)
    if not fit.rss or is_essentially_perfect(fit):
        raise RlinregError(
            f"{function}() needs residuals, and this fit is perfect. Use fewer terms."
        )
    if isinstance(subject, str):
        return fit, fit.call.formula.text
    return fit, variable_name(subject, "") or str(subject.call)


def has_weights_other_than_one(fit: LeastSquaresFit) -> bool:
    return fit.reduced.lightest < 1 or fit.reduced.heaviest > 1


def ignored_by_r(fit: LeastSquaresFit, weights: bool = True) -> tuple[str, ...]:
    """A note, if the residuals change when lmtest refits without the offset and the `weights`."""
    ignored = []
    if weights and fit.has_unequal_weights:
        ignored.append("weights")
    # An offset that is also a term changes no residual.
    terms = {text for term in fit.design.terms for text in (term.label, f"offset({term.label})")}
    if any(offset.text not in terms for offset in fit.recipe.spec.offsets):
        ignored.append("offset")
    note = f"R ignores the {' and the '.join(ignored)}. This tests the model that was fitted."
    return (note,) if ignored else ()

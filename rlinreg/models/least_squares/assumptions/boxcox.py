"""The profile likelihood of the Box-Cox power of the response."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, RlinregError, counted, warn
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import generic
from rlinreg.linalg.dense import column_norms, upper_factor
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Built, RowIndex
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.least_squares.assumptions.subject import FitOrFormula, fit_of
from rlinreg.models.least_squares.fit import LeastSquaresFit
from rlinreg.plots.curves import draw_boxcox
from rlinreg.plots.look import Look
from rlinreg.rows.base import Total

_INTERPOLATED_POINTS = 100
_MOST_POWERS = 10_000
_POWERS_AT_ONCE = 64


class BoxCox(NamedTuple):
    """As in R: the powers in `x`, and the log-likelihood of each in `y`."""

    x: Floats
    y: Floats


@generic
def boxcox(
    fit: FitOrFormula,
    lambda_: Any = None,
    plotit: bool = True,
    interp: bool | None = None,
    ax: Any = None,
    *,
    data: Any = None,
    **style: Any,
) -> BoxCox:
    """The profile log-likelihood of a power of the response: R's `MASS::boxcox`.

    Args:
        fit: A least-squares fit with a positive response, or a formula for `data`.
        lambda_: The powers, by default -2 to 2 in steps of 0.1.
        plotit: Whether to draw the curve, on `ax`. `style` is as in `qqnorm`.
        interp: Whether to interpolate to 100 points, as by default a drawn curve of fewer is.

    Returns:
        The powers `x`, and their log-likelihoods `y`.

    >>> from rlinreg import boxcox, data, lm
    >>> profile = boxcox(lm("Volume ~ Girth + Height", data("trees")), plotit=False)
    >>> float(profile.x[profile.y.argmax()])
    0.3
    """
    plotit, look = checks.flag("plotit", plotit), Look.read("boxcox", style, boxcox)
    powers = _read_powers(lambda_)
    if interp is None:
        interp = plotit and len(powers) < _INTERPOLATED_POINTS
    profile = _profile(fit_of(fit, data), powers)
    if checks.flag("interp", interp):
        profile = _interpolated(profile)
    if plotit:
        look.apply(draw_boxcox(profile.x, profile.y, ax))
    return profile


def _profile(fit: LeastSquaresFit, powers: Floats) -> BoxCox:
    solution = fit.solution
    if not fit.df_residual:
        raise DataError("boxcox() needs residuals, and this fit is perfect. Use fewer terms.")
    if fit.recipe.spec.offsets:
        warn("As in R, boxcox() leaves out the offset, which is on the response's first scale.")
    rows = fit.reduced.triangle.observations
    log_mean = fit.rows.reduce(_sum_of_logs).value / rows
    norms = []
    for start in range(0, len(powers), _POWERS_AT_ONCE):
        some = powers[start : start + _POWERS_AT_ONCE]
        factor = fit.rows.reduce(partial(_transformed, fit.design, some, log_mean)).unshifted()
        # One factor serves many responses. Below X's rows it holds their residuals.
        kept = upper_factor(np.column_stack([factor[:, solution.kept], factor[:, -len(some) :]]))
        norms.append(column_norms(kept[fit.rank :, fit.rank :]))
    with np.errstate(divide="ignore"):
        profile = BoxCox(powers, -rows * np.log(np.concatenate(norms)))
    if not np.isfinite(profile.y).all():
        raise DataError(
            "The likelihood is not finite: a power overflows or fits perfectly. Narrow lambda_."
        )
    return profile


def _read_powers(given: Any) -> Floats:
    if given is None:
        return np.arange(-20, 21) / 10
    powers = checks.finite_array("lambda_", given, "numbers")
    if any(isinstance(each, bool | np.bool_) for each in np.array(given, dtype=object).flat):
        raise RlinregError("lambda_ must be powers, such as [-1, 0, 1], not True and False.")
    if len(powers) > _MOST_POWERS:
        raise RlinregError(f"lambda_ has over {_MOST_POWERS:,} values. Use a coarser grid.")
    return powers


def _counted_response(frame: ModelFrame) -> Floats:
    """The response, with a harmless 1 in each row of zero weight."""
    assert frame.response is not None
    if frame.weights is None:
        return frame.response
    return np.where(frame.weights > 0, frame.response, 1)


def _sum_of_logs(frame: ModelFrame) -> Total:
    response = _counted_response(frame)
    if count := int(np.count_nonzero(response <= 0)):
        raise DataError(
            f"boxcox() needs a positive response, and it is 0 or less in {counted(count, 'row')}. "
            "Add a constant to it, as in I(y + 1) ~ x."
        )
    return Total(float(np.log(response).sum()))


def _transformed(design: Design, powers: Floats, log_mean: float, frame: ModelFrame) -> Triangle:
    # Relative to the geometric mean, the transformation's Jacobian is 1.
    logs = np.log(_counted_response(frame)) - log_mean

    def read(rows: RowIndex) -> Floats:
        columns = np.expm1(np.outer(powers, logs[rows])) / np.where(powers, powers, 1)[:, None]
        columns[powers == 0] = logs[rows]
        return columns.T

    with np.errstate(over="ignore", invalid="ignore"):
        return triangulate(augmented(design, frame, Built(len(powers), read)))


def _interpolated(profile: BoxCox) -> BoxCox:
    """R's default spline, whose ends follow a cubic through the last four points."""
    # scipy.interpolate is slow to import, and little else needs it.
    from scipy.interpolate import make_interp_spline

    x, firsts = np.unique(profile.x, return_index=True)
    y, fine = profile.y[firsts], np.linspace(x[0], x[-1], _INTERPOLATED_POINTS)
    if len(x) < 4:
        return BoxCox(fine, np.asarray(np.polyval(np.polyfit(x, y, len(x) - 1), fine)))
    ends: Any = [
        [(3, 6 * np.polyfit(x[end] - x[end].mean(), y[end], 3)[0])]
        for end in (slice(4), slice(-4, None))
    ]
    return BoxCox(fine, make_interp_spline(x, y, bc_type=ends)(fine))

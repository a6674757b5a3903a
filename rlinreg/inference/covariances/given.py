"""A covariance that the user gives: how it is read, its root, and what it cannot test."""

from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.errors import ArgumentError, RlinregError, listing, warn
from rlinreg.inference.covariances.clustered import vcovCL
from rlinreg.inference.covariances.sandwich import vcovHC
from rlinreg.inference.estimates import check_singular_ok, kept
from rlinreg.interface.dispatch import NoMethod, generic, has_method
from rlinreg.interface.hooks import (
    bread_root,
    coefficient_names,
    contrast_df,
    deletion_diagnostics,
    fit_failure,
    link,
)
from rlinreg.interface.model import Model
from rlinreg.porting import check_arguments

CarType = Literal["hc0", "hc1", "hc2", "hc3", "hc4"]

_ROUNDING = 1e-13


def either_spelling(vcov: Any, vcov_: Any) -> Any:
    if vcov is not None and vcov_ is not None:
        raise ArgumentError("vcov and vcov_ are two spellings of one argument. Pass only one.")
    return vcov_ if vcov is None else vcov


def read_covariance(fit: Model, vcov: Any, vcov_: Any = None, /, **options: Any) -> Floats | None:
    """Read a `vcov` argument, in either spelling: a matrix, text, or a function with `options`.

    The result covers the coefficients that are not aliased, in their order. None is the fit's own.
    """
    return annotated_covariance(fit, vcov, vcov_, **options).matrix


def requested(vcov: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Text, or `cluster` with no function, as the function and the keywords that it stands for."""
    if not (vcov is None or isinstance(vcov, str)):
        return vcov, options
    options = {key: value for key, value in options.items() if value is not None}
    if vcov is not None:
        key = "cluster" if vcov.lstrip().startswith("~") else "type"
        if key == "type" and not (vcov.startswith("HC") or vcov in ("const", "sss")):
            raise ArgumentError(
                f'As text, vcov is a type such as "HC3", or clusters such as "~ firm". It cannot '
                f"be {listing([vcov])}. Pass a function, such as NeweyWest, without quotes."
            )
        if key in options:
            raise ArgumentError(f"vcov={vcov!r} already gives the {key}. Pass only one.")
        options[key] = vcov
    return vcovCL if "cluster" in options else vcovHC if vcov else None, options


class GivenCovariance(NamedTuple):
    """With the number of `clusters` of a clustered matrix, and `notes` on how R's would differ."""

    matrix: Floats | None = None
    clusters: int | None = None
    notes: tuple[str, ...] = ()


def annotated_covariance(
    fit: Model, vcov: Any, vcov_: Any = None, /, **options: Any
) -> GivenCovariance:
    """As `read_covariance`, with the notes that a test under that covariance prints."""
    given, options = requested(either_spelling(vcov, vcov_), options)
    notes = tuple(failure_notes(fit))
    if callable(given):
        try:
            given = given(fit, **options)
        except TypeError:
            check_arguments(getattr(given, "__name__", "vcov"), given, (fit,), options)
            raise
        except NoMethod:
            require_sandwich(fit)
            raise
    elif options:
        raise ArgumentError(
            f"There is no argument {listing(options)}. A further keyword such as type is for a "
            'function in vcov, as in vcov=vcovHC, type="HC1".'
        )
    elif given is None:
        return GivenCovariance(notes=notes)
    matrix = matched_covariance(given, coefficient_names(fit), kept(fit))
    attrs = given.attrs if isinstance(given, pd.DataFrame) else {}
    return GivenCovariance(matrix, attrs.get("clusters"), (*notes, *attrs.get("notes", ())))


def require_sandwich(fit: Model) -> None:
    if not has_method(bread_root, fit):
        advice = "coeftest() takes a matrix of your own." if has_method(contrast_df, fit) else ""
        message = f"vcov and cluster need a sandwich, which {fit.title} lacks."
        raise ArgumentError(f"{message} {advice or fit.advice}".rstrip())


def failure_notes(fit: Model) -> list[str]:
    failure = fit_failure(fit)
    return [f"The fit {failure}, so these numbers are not final."] if failure else []


def matched_covariance(given: Any, every: pd.Index, kept: Integers | None = None) -> Floats:
    """The part of a matrix that is for the `kept` ones among `every` name. Labels are matched."""
    kept = np.arange(len(every)) if kept is None else kept
    names = every if len(kept) == len(every) else every[kept]
    if isinstance(given, pd.DataFrame):
        given = _in_order(given, names, every).to_numpy()
    wanted = f"a {len(kept)} x {len(kept)} matrix, or a function such as vcovHC"
    matrix = checks.float_array("vcov", given, wanted)
    if len(kept) < len(every) and matrix.shape == (len(every), len(every)):
        matrix = matrix[np.ix_(kept, kept)]
    if matrix.shape != (len(kept), len(kept)):
        raise RlinregError(f"vcov must be {wanted}, not something of shape {matrix.shape}.")
    negative = matrix.diagonal() < 0
    if np.isinf(matrix).any() or (negative.any() and negative.all()):
        raise RlinregError("vcov has a negative or infinite variance, so it is no covariance.")
    if negative.any():
        # Clustering in two ways often does this to dummies, and the other errors still hold.
        warn(f"vcov has a negative variance for {listing(names[negative], 4)}, taken as missing.")
        return np.where(np.diag(negative), np.nan, matrix)
    return matrix


def _in_order(given: pd.DataFrame, names: pd.Index, every: pd.Index) -> pd.DataFrame:
    rows, columns = given.index, given.columns
    # Names can repeat, so a matrix that is already in order is left alone.
    if isinstance(columns, pd.RangeIndex) or (
        columns.equals(rows) and (rows.equals(names) or rows.equals(every))
    ):
        return given
    if absent := [name for name in names if name not in rows or name not in columns]:
        raise RlinregError(f"vcov has no entry for {listing(absent)}. Is it of another fit?")
    return given.loc[names, names]


@generic
def hccm(fit: Model, type: CarType = "hc3", singular_ok: bool = True) -> pd.DataFrame:
    """`vcovHC` under car's name: R's `car::hccm`.

    Args:
        fit: A fit.
        type: "hc0" to "hc4".
        singular_ok: False refuses a fit with aliased coefficients.

    Returns:
        A row and a column for each coefficient that is not aliased.

    >>> from rlinreg import data, hccm, lm
    >>> round(float(hccm(lm("dist ~ speed", data("cars"))).loc["speed", "speed"]), 3)
    0.183
    """
    deletion_diagnostics(fit)  # These types are defined by the leverages of single rows.
    check_singular_ok(fit, singular_ok)
    kind: Any = checks.choice("type", type, get_args(CarType)).upper()
    return vcovHC(fit, type=kind)


def adjusted_covariance(fit: Model, vcov: Any, white_adjust: Any) -> GivenCovariance:
    """Read car's two ways to give a covariance."""
    if not (isinstance(white_adjust, str) or checks.flag("white_adjust", white_adjust)):
        return annotated_covariance(fit, vcov)
    if vcov is not None:
        raise ArgumentError("vcov and white_adjust each give the covariance. Pass only one.")
    kind = white_adjust if isinstance(white_adjust, str) else "hc3"
    found = annotated_covariance(
        fit, hccm, type=checks.choice("white_adjust", kind, get_args(CarType))
    )
    ignored = ("R ignores white_adjust for a GLM, so its tests differ from these robust ones.",)
    return found._replace(notes=found.notes + ignored) if link(fit) else found


def given_root(covariance: Floats) -> Floats:
    """A matrix that, times its transpose, is the covariance, which may be singular."""
    if np.isnan(covariance).any():
        raise RlinregError("vcov has a missing or negative variance. Use another covariance.")
    # As a correlation, so that the units of the coefficients cost no digits.
    errors = np.sqrt(covariance.diagonal())
    units = np.where(errors > 0, errors, 1)
    sizes, axes = np.linalg.eigh(covariance / np.outer(units, units))
    if sizes.min(initial=0) < -1e-8:
        raise RlinregError("vcov gives some contrast a negative variance. Use another covariance.")
    sizes[sizes < _ROUNDING * sizes.max(initial=0)] = 0
    return errors[:, None] * axes * np.sqrt(sizes)


def combined(multipliers: Floats, covariance: Floats) -> Floats:
    """The covariance of combinations. An entry that none of them uses may be missing."""
    used = multipliers.any(axis=0)
    return multipliers[:, used] @ covariance[np.ix_(used, used)] @ multipliers[:, used].T


def is_singular(multipliers: Floats, covariance: Floats, ordinary: Floats) -> bool:
    """Whether some blend of the combinations has no variance beyond rounding, or a negative one.

    `ordinary` has their usual variances, against which one that is all rounding stands out.
    """
    among = combined(multipliers, covariance)
    if (among.diagonal() <= _ROUNDING * ordinary).any():
        return True
    # The errors before anything cancels, which set the size of the rounding.
    sizes = np.abs(multipliers) @ np.sqrt(np.nan_to_num(covariance.diagonal()))
    spreads = np.linalg.eigvalsh(among / np.outer(sizes, sizes))
    return bool(spreads[0] < _ROUNDING * max(spreads[-1], 1))

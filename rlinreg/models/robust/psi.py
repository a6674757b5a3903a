"""The psi functions, which say how far a residual may pull on the fit."""

from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError
from rlinreg.porting import public


@public
def psi_huber(u: Any, k: float = 1.345, deriv: int = 0) -> Floats:
    """Huber's psi, which is level beyond `k`: R's `MASS::psi.huber`.

    Args:
        u: Residuals, in units of their scale.
        k: Up to here, a residual has full weight.
        deriv: 1 asks for the derivative.

    Returns:
        The weights psi(u) / u, or the derivative of psi.

    >>> psi_huber([1, 4], k=2).tolist()
    [1.0, 0.5]
    """
    size, k = np.abs(u), checks.positive("k", k)
    return 1.0 * (size <= k) if checks.flag("deriv", deriv) else k / np.maximum(size, k)


@public
def psi_hampel(u: Any, a: float = 2, b: float = 4, c: float = 8, deriv: int = 0) -> Floats:
    """Hampel's psi, which rises to `a`, is level to `b`, and is 0 from `c`: R's `MASS::psi.hampel`.

    `u` and `deriv` are as in `psi_huber`.

    Returns:
        The weights psi(u) / u, or the derivative of psi.

    >>> psi_hampel([1, 4, 9]).tolist()
    [1.0, 0.5, 0.0]
    """
    if not checks.positive("a", a) <= checks.positive("b", b) < checks.positive("c", c):
        raise RlinregError(f"psi.hampel needs a <= b < c, and has {a:g}, {b:g} and {c:g}.")
    size = np.abs(u)
    if checks.flag("deriv", deriv):
        return (size <= a) - a / (c - b) * ((b < size) & (size <= c))
    return a / np.maximum(size, a) * np.clip((c - size) / (c - b), 0, 1)


@public
def psi_bisquare(u: Any, c: float = 4.685, deriv: int = 0) -> Floats:
    """Tukey's bisquare, which falls smoothly to 0 at `c`: R's `MASS::psi.bisquare`.

    `u` and `deriv` are as in `psi_huber`.

    Returns:
        The weights psi(u) / u, or the derivative of psi.

    >>> psi_bisquare([0, 1, 3], c=2).tolist()
    [1.0, 0.5625, 0.0]
    """
    square = (np.minimum(np.abs(u), checks.positive("c", c)) / c) ** 2
    return (1 - square) * (1 - 5 * square) if checks.flag("deriv", deriv) else (1 - square) ** 2

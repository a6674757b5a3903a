"""Curves that find their own starting values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats

_MOST_ROWS = 300


class SelfStart(NamedTuple):
    """The `arguments` are R's, and the `meaning` is R text in them."""

    arguments: tuple[str, ...]
    meaning: str
    search: Callable[[Floats, Floats], list[float]]

    @np.errstate(all="ignore")
    def start(self, x: Floats, y: Floats) -> list[float]:
        rows = np.lexsort((y, x))[:: len(x) // _MOST_ROWS + 1]
        return self.search(x[rows], y[rows])


def _best(shapes: Floats, y: Floats) -> tuple[int, float]:
    """The row of which a multiple is nearest to y, and that multiple."""
    products = shapes @ y
    multiples = np.nan_to_num(products / np.vecdot(shapes, shapes), posinf=0, neginf=0)
    best = int(np.nanargmax(np.append(multiples * products, -1))) % len(shapes)
    return best, multiples[best]


def _michaelis_menten(x: Floats, y: Floats) -> list[float]:
    halves = np.abs(x).max() * np.logspace(-6, 2, 33)
    best, top = _best(x / (halves[:, None] + x), y)
    return [top, halves[best]]


def _logistic(x: Floats, y: Floats) -> list[float]:
    widths = np.ptp(x) * 2.0 ** np.arange(-6, 1)
    middles = np.quantile(x, np.linspace(0, 1, 13))
    middle, scale = (each.ravel() for each in np.meshgrid(middles, [*widths, *-widths]))
    best, top = _best(1 / (1 + np.exp((middle[:, None] - x) / scale[:, None])), y)
    return [top, middle[best], scale[best]]


def _asymptotic(x: Floats, y: Floats) -> list[float]:
    rates = np.logspace(-2, 3, 31) / np.ptp(x)
    decays = np.exp(-rates[:, None] * (x - x[0]))
    best, gap = _best(decays - decays.mean(axis=1, keepdims=True), y - y.mean())
    level = y.mean() - gap * decays[best].mean()
    return [level, level + gap * np.exp(rates[best] * x[0]), np.log(rates[best])]


SELF_STARTS = {
    "SSmicmen": SelfStart(("input", "Vm", "K"), "Vm * input / (K + input)", _michaelis_menten),
    "SSlogis": SelfStart(
        ("input", "Asym", "xmid", "scal"), "Asym * plogis((input - xmid) / scal)", _logistic
    ),
    "SSasymp": SelfStart(
        ("input", "Asym", "R0", "lrc"), "Asym + (R0 - Asym) * exp(-exp(lrc) * input)", _asymptotic
    ),
}

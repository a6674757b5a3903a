"""Numbers as R's stargazer rounds and groups them."""

import math
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import EPSILON
from rlinreg.display.numbers import format_number, round_decimals
from rlinreg.regression_tables.writers.cells import Kind, Run

# Anything smaller is taken for rounding error, and earns no extra digits.
_NEGLIGIBLE = math.sqrt(EPSILON)


class Figures(NamedTuple):
    """`digits` is None for R's usual seven significant digits."""

    digits: int | None = 3
    extra: int = 2
    mark: str = "."
    separator: str = ","
    initial_zero: bool = True

    def number(self, value: float, *, upwards: bool = False) -> Run:
        """A p-value is rounded `upwards`, so that it never seems to pass a cutoff that it fails."""
        if self.digits is None or not math.isfinite(value):
            return self.exact(float(f"{value:.7g}"))
        places = self.digits
        if abs(value) < _NEGLIGIBLE and not round_decimals(value, places + self.extra):
            value = 0.0
        most = places + self.extra if places and value else places
        while places < most and not round_decimals(value, places):
            places += 1
        rounded, unit = round_decimals(value, places), 10.0**-places
        if upwards and rounded < value and value > unit / 10:
            rounded += unit
        return self._spelled(f"{rounded:,.{places}f}")

    def exact(self, value: float) -> Run:
        """A count or a cutoff, with just the digits that it has."""
        if not math.isfinite(value):
            return Run(format_number(value), Kind.NUMBER)
        places = len(np.format_float_positional(value, 12, fractional=False).partition(".")[2])
        return self._spelled(f"{value:,.{places}f}")

    def _spelled(self, text: str) -> Run:
        if not self.initial_zero and text.lstrip("-").startswith("0."):
            text = text.replace("0", "", 1)
        return Run(text.translate({ord(","): self.separator, ord("."): self.mark}), Kind.NUMBER)

"""How R rounds numbers and turns them into text."""

import math
from collections.abc import Iterable

from rlinreg.arrays import EPSILON

_RELIABLE_DIGITS = 15
_LARGEST_EXPONENT = 308


def format_numbers(values: Iterable[float], digits: int = 7, nan: str = "NA") -> list[str]:
    """R's `format()`: one notation, one width, and `digits` significant digits where needed.

    >>> format_numbers([1.5, -20.25, float("nan")])
    ['  1.50', '-20.25', '    NA']
    """
    numbers = [float(value) + 0.0 for value in values]  # Adding zero turns -0.0 into 0.0.
    notation, width = _common_notation([x for x in numbers if math.isfinite(x)], digits)
    texts = [format(x, notation) if math.isfinite(x) else _not_finite(x, nan) for x in numbers]
    width = max([width, *map(len, texts)])
    return [text.rjust(width) for text in texts]


def format_number(value: float, digits: int = 7, nan: str = "NA") -> str:
    """R's `format()` of one number."""
    return format_numbers([value], digits, nan)[0]


def format_significant(value: float, digits: int) -> str:
    """R's `format(signif())`, which rounds the digits before the point too."""
    return format_number(float(f"{value:.{digits}g}"), nan="NaN")


def format_general(value: float, digits: int) -> str:
    """R's `formatC(digits=)`: C's %g, padded to leave room for a decimal point."""
    text = f"{value + 0.0:.{digits}g}" if math.isfinite(value) else _not_finite(value, "NaN")
    return text.rjust(digits + 1)


def format_p_values(values: Iterable[float], digits: int, nan: str = "NA") -> list[str]:
    """R's `format.pval()`: moderate, small and vanishing p-values each have their own notation.

    >>> format_p_values([0.25, 0.0123, 1.5e-9, 1e-30], 3)
    ['0.2500', '0.0123', '1.5e-09', '< 2e-16']
    """
    p_values = [float(value) for value in values]
    least_moderate = 1e-4 if digits > 1 else 1e-3
    moderate = [p for p in p_values if p >= least_moderate]
    small = [p for p in p_values if EPSILON <= p < least_moderate]
    texts = dict(zip(moderate, format_numbers(moderate, digits), strict=True))
    texts.update(zip(small, format_numbers(small, digits), strict=True))
    vanishing = _below_epsilon(digits, max(map(len, texts.values()), default=0))
    return [nan if math.isnan(p) else texts.get(p, vanishing) for p in p_values]


def round_decimals(value: float, decimals: int) -> float:
    """R's `round()`: the nearer candidate as doubles measure it, or the even one in a tie."""
    if value == 0 or not math.isfinite(value):
        return value
    size = abs(value)
    if decimals > _LARGEST_EXPONENT or decimals + math.log10(size) > _RELIABLE_DIGITS:
        return round(value, decimals)
    scale = 10.0**decimals
    units = math.floor(size * scale)
    lower, upper = units / scale, (units + 1) / scale
    below, above = size - lower, upper - size
    is_lower = below < above or (below == above and units % 2 == 0)
    return math.copysign(lower if is_lower else upper, value)


def round_to_smallest(values: list[float], digits: int) -> list[float]:
    """Round to the decimals, at least one, that leave the smallest value `digits` digits."""
    smallest = min((abs(x) for x in values if x and math.isfinite(x)), default=1.0)
    decimals = max(1, digits - 1 - math.floor(math.log10(smallest)))
    return [round_decimals(x, decimals) for x in values]


def zap_small(values: list[float], digits: int) -> list[float]:
    """R's `zapsmall()`: round so that values negligible beside the largest become zero."""
    largest = max((abs(x) for x in values if not math.isnan(x)), default=0.0)
    decimals = int(max(0.0, digits - math.log10(largest or 1.0)) + 0.5)
    return [round_decimals(x, decimals) for x in values]


def _common_notation(numbers: list[float], digits: int) -> tuple[str, int]:
    """The format and width of fixed notation, unless scientific notation is narrower."""
    if not numbers:
        return "", 0
    whole_width, decimals, most_digits, exponent_width = 1, 0, 1, len("e+00")
    for number in numbers:
        size = abs(number)
        mantissa, _, power = f"{size:.{digits - 1}e}".partition("e")
        exponent = int(power)
        needed = len(mantissa.replace(".", "").rstrip("0")) or 1
        whole = exponent + 1
        if exponent >= digits and size < 10.0**exponent - 0.5:
            whole -= 1  # 99996 is 1e+05 to four digits, but fixed notation shows all five.
        whole_width = max(whole_width, max(whole, 1) + (number < 0))
        decimals = max(decimals, needed - exponent - 1)
        most_digits = max(most_digits, needed)
        exponent_width = max(exponent_width, len(power) + 1)
    fixed_width = whole_width + (decimals > 0) + decimals
    scientific_width = (min(numbers) < 0) + most_digits + (most_digits > 1) + exponent_width
    if fixed_width <= scientific_width:
        return f".{decimals}f", fixed_width
    return f".{most_digits - 1}e", scientific_width


def _not_finite(value: float, nan: str) -> str:
    if math.isnan(value):
        return nan
    return "Inf" if value > 0 else "-Inf"


def _below_epsilon(digits: int, neighbour_width: int) -> str:
    """The bound shown for a vanishing p-value, shortened to suit the p-values beside it."""
    digits = max(1, digits - 2)
    if 0 < neighbour_width < digits + 6:
        digits = max(1, neighbour_width - 7)
    is_tight = digits == 1 and neighbour_width <= 6
    return ("<" if is_tight else "< ") + format_number(EPSILON, digits)

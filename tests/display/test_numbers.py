import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlinreg.display.numbers import format_numbers, format_p_values, round_decimals, zap_small

seeded = settings(derandomize=True, deadline=None)
any_digits = st.integers(1, 15)


@seeded
@given(st.lists(st.floats(), min_size=1), any_digits)
def test_numbers_share_one_width(values, digits):
    assert len({len(text) for text in format_numbers(values, digits)}) == 1


@seeded
@given(st.lists(st.floats(-1e300, 1e300)), any_digits)
def test_every_number_keeps_its_significant_digits(values, digits):
    shown = [float(text) for text in format_numbers(values, digits)]
    assert shown == pytest.approx(values, rel=0.6 * 10.0 ** (1 - digits), abs=1e-323)


@seeded
@given(st.lists(st.floats(0, 1)), any_digits)
def test_only_a_p_value_below_machine_precision_becomes_a_bound(values, digits):
    bounded = [text.startswith("<") for text in format_p_values(values, digits)]
    assert bounded == [p < 2**-52 for p in values]


@seeded
@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(0, 330))
def test_rounding_moves_a_number_by_at_most_half_a_unit(value, decimals):
    moved = abs(round_decimals(value, decimals) - value)
    assert moved <= 0.5 * 10.0**-decimals + 8 * math.ulp(value)


def test_ties_round_as_in_r():
    ties = [0.15, 0.25, 0.35, 0.45, 0.55, 0.65, -0.15]
    assert [round_decimals(x, 1) for x in ties] == [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, -0.1]


def test_zapping_is_relative_to_the_largest_value():
    assert zap_small([1.0, 1e-9], 5) == [1.0, 0.0]
    assert zap_small([1e-8, 1e-9], 5) == pytest.approx([1e-8, 1e-9], abs=0, rel=1e-15)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import fdtrc

from rlinreg.models.least_squares.assumptions.quadratic_forms import probability_negative


@given(st.integers(1, 60), st.integers(1, 60), st.floats(-3, 3))
def test_two_weights_give_the_tail_of_f(above, below, log_f):
    f = 10.0**log_f
    weights = np.array([-1 / above] * above + [f / below] * below)
    assert probability_negative(weights) == pytest.approx(fdtrc(above, below, f), rel=1e-9, abs=0)


@pytest.mark.parametrize(("weights", "chance"), [([0, 1, 2], 0), ([-1, 0], 1)])
def test_weights_of_one_sign_leave_no_doubt(weights, chance):
    assert probability_negative(np.array(weights, dtype=float)) == chance

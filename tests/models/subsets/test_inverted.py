import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rlinreg.models.subsets.solver.branch_and_bound import _inverted


@settings(max_examples=30, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), count=st.integers(1, 30), width=st.integers(1, 10))
def test_a_stack_of_triangles_is_inverted_whatever_their_units(seed, count, width):
    rng = np.random.default_rng(seed)
    uppers = np.linalg.qr(rng.normal(size=(count, 20, width)), mode="r")
    units = 10.0 ** rng.integers(-12, 12, width)
    assert_allclose(_inverted(uppers * units) * units[:, None], np.linalg.inv(uppers), atol=1e-12)

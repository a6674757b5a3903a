"""The leverages of a matrix."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlinreg as r
from rlinreg.diagnostics.influence import hat


@given(st.sampled_from([1, 3, 40, 2500]), st.integers(1, 5), st.booleans(), st.booleans())
def test_they_are_the_diagonal_of_the_projection(rows, width, intercept, is_aliased):
    x = np.random.default_rng(rows).normal(size=(rows, width))
    design = np.column_stack([np.ones(rows), x]) if intercept else x
    given = np.column_stack([x, 2 * x[:, 0]]) if is_aliased else x
    np.testing.assert_allclose(hat(given, intercept), np.square(np.linalg.qr(design).Q).sum(axis=1))


def test_a_model_matrix_gives_the_hat_values():
    fit = r.lm("mpg ~ wt + factor(cyl)", r.data("mtcars"))
    pd.testing.assert_series_equal(hat(r.model_matrix(fit)), r.hatvalues(fit))


@pytest.mark.parametrize("x", [[1, np.nan], [], ["a", "b"], r.lm("dist ~ speed", r.data("cars"))])
def test_only_complete_numbers_are_taken(x):
    with pytest.raises(r.RlinregError, match="matrix of numbers"):
        hat(x)

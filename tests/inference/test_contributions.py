import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from r_answers import dataset

from rlinreg import fitted, lm, predict, resid

TERMS = ["x", "a", "poly(z, 2)", "x:l", "I(2 * x)", "b"]


@given(st.lists(st.sampled_from(TERMS), unique=True), st.booleans())
def test_the_terms_and_the_constant_add_up_to_the_fit(terms, intercept):
    fit = lm(f"y ~ {' + '.join([str(int(intercept)), 'k', *terms])}", dataset("mixed"), weights="w")
    parts = predict(fit, type="terms")
    assert_allclose(parts.sum(axis=1) + parts.attrs["constant"], fitted(fit))
    assert_allclose(resid(fit, "partial"), parts + np.c_[resid(fit)], atol=1e-10)

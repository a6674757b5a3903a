import numpy as np
import pytest
from scipy import stats

from rlinreg import shapiro_test


@pytest.mark.parametrize("size", [*range(3, 14), 50, 777, 5000])
@pytest.mark.parametrize("shape", ["normal", "exponential", "one outlier"])
def test_agrees_with_scipy(size, shape):
    random = np.random.default_rng(size)
    values = np.eye(1, size)[0] if shape == "one outlier" else getattr(random, shape)(size=size)
    ours, theirs = shapiro_test(values), stats.shapiro(values)
    # SciPy's normal scores have about seven digits.
    assert ours.statistic == pytest.approx(theirs.statistic, abs=1e-6)
    assert ours.p_value == pytest.approx(theirs.pvalue, rel=1e-3, abs=1e-12 * (size == 3))


@pytest.mark.parametrize("scale", [1e-200, -1, 1e200])
def test_scale_does_not_matter_and_the_values_stay(scale):
    values = np.random.default_rng(0).normal(size=30)
    scaled = scale * values
    assert shapiro_test(scaled).p_value == pytest.approx(shapiro_test(values).p_value, rel=1e-10)
    assert np.array_equal(scaled, scale * values)

import numpy as np
import pytest

from rlinreg import shapiro_test


@pytest.mark.parametrize("scale", [1e-200, -1, 1e200])
def test_scale_does_not_matter_and_the_values_stay(scale):
    values = np.random.default_rng(0).normal(size=30)
    scaled = scale * values
    assert shapiro_test(scaled).p_value == pytest.approx(shapiro_test(values).p_value, rel=1e-10)
    assert np.array_equal(scaled, scale * values)

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlinreg.inference.links import LINKS

MEANS = np.linspace(0.05, 0.95, 7)


@pytest.mark.parametrize("name", LINKS)
def test_the_three_curves_agree(name):
    link = pickle.loads(pickle.dumps(LINKS[name]))
    eta, step = link.forward(MEANS), 1e-6
    assert_allclose(link.inverse(eta), MEANS)
    slopes = (link.inverse(eta + step) - link.inverse(eta - step)) / (2 * step)
    assert_allclose(link.derivative(eta), slopes, rtol=1e-4)


@pytest.mark.parametrize("name", ["logit", "probit", "cauchit", "cloglog"])
def test_a_probability_stops_short_of_its_ends(name):
    link, eta = LINKS[name], np.array([-1e30, 1e30, np.nan])
    low, high, missing = link.inverse(eta)
    assert 0 < low < 1e-30 and 1 - 1e-15 < high < 1 and np.isnan(missing)


@pytest.mark.parametrize("name", ["log", "logit", "cloglog"])
def test_a_tiny_mean_is_not_clipped(name):
    link, eta = LINKS[name], np.array([-100.0])
    assert_allclose([link.inverse(eta), link.derivative(eta)], np.exp(-100))

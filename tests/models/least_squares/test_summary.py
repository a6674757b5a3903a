from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlinreg as r


def test_aliased_and_cov_unscaled(mtcars):
    result = r.lm("mpg ~ wt + I(2 * wt) + hp", mtcars).summary()
    assert result.aliased.tolist() == [False, False, True, False]
    x = np.column_stack([np.ones(32), mtcars.wt, mtcars.hp])
    assert_allclose(result.cov_unscaled, np.linalg.inv(x.T @ x))
    assert list(result.cov_unscaled) == ["(Intercept)", "wt", "hp"]


@pytest.mark.parametrize("ridge", [0, 1])
def test_the_html_says_what_the_text_says(fit, ridge):
    result = r.update(fit, ridge=ridge).summary()
    shown = " ".join(ElementTree.fromstring(result._repr_html_()).itertext()).split()
    assert shown == [word for word in str(result).split() if word != "---"]


def test_user_text_is_neither_markup_nor_mathematics(mtcars):
    name = r"d$x < d$z & <b>\(y\)</b>"
    result = r.lm("mpg ~ g", mtcars.assign(g=np.where(mtcars.am, name, "a"))).summary()
    page = ElementTree.fromstring(result._repr_html_())
    assert name in "".join(page.itertext())
    assert page.find(".//b") is None
    assert all(len(text) == 1 for text in page.itertext() if "$" in text or "\\" in text)

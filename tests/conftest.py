import pytest
from r_answers import dataset

from rlinreg import data, lm


@pytest.fixture
def mtcars():
    return data("mtcars")


@pytest.fixture
def mixed():
    return dataset("mixed")


@pytest.fixture
def fit(mtcars):
    return lm("mpg ~ wt + hp", mtcars)

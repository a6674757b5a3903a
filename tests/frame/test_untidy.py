import numpy as np
import pytest

from rlinreg import DataError, lm

Y = np.arange(30.0) ** 2


@pytest.mark.parametrize(
    ("column", "example"),
    [
        ([*map(str, range(29)), "?"], "'?'"),
        ([f"{n},5" for n in range(30)], "'0,5'"),
        ([f"{n + 1},000" for n in range(30)], "'1,000'"),
        ([f"${n}.50" for n in range(30)], "'$0.50'"),
        ([f"{n} %" for n in range(30)], "'0 %'"),
    ],
)
@pytest.mark.parametrize("formula", ["y ~ x", "x ~ y"])
def test_numbers_gone_wrong_are_refused(formula, column, example):
    with pytest.raises(DataError, match=r"x looks like numbers.*pd.to_numeric") as refusal:
        lm(formula, {"y": Y, "x": column})
    assert f"values such as {example}" in str(refusal.value)
    assert lm("y ~ factor(x)", {"y": Y, "x": column}).rank == 30


def test_a_few_numbered_groups_are_a_factor():
    assert lm("y ~ x", {"y": Y, "x": ["1", "2", "3"] * 10}).rank == 3


def test_levels_that_differ_by_spaces_are_refused():
    table = {"y": Y, "x": ["a", "a ", "b"] * 10}
    with pytest.raises(DataError, match="surrounding spaces: 'a' and 'a '"):
        lm("y ~ x", table)
    assert lm("y ~ factor(x)", table).rank == 3

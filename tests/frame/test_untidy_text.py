import numpy as np
import pandas as pd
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


def rank(levels, formula="y ~ x"):
    return lm(formula, {"y": Y, "x": np.resize(levels, 30)}).rank


@pytest.mark.parametrize(
    "layout",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y-%m", "%b %d, %Y", "%d-%b-%y"),
        *("%A, %d %B %Y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates_left_as_text_are_refused(layout):
    days = pd.date_range("2024-01-01", periods=6, freq="40D").strftime(layout)
    with pytest.raises(DataError, match=r"x looks like dates.*pd.to_datetime"):
        rank(days)
    assert rank(days, "y ~ factor(x)") == 6


@pytest.mark.parametrize("unit", [" kg", "cm", " °C", " km/h", " m²", " years"])
def test_numbers_with_units_are_refused(unit):
    with pytest.raises(DataError, match=r"x looks like numbers.*units"):
        rank([f"{n / 2}{unit}" for n in range(18)])


def test_an_identifier_is_refused():
    patients = [f"P{n}" for n in range(30)]
    with pytest.raises(DataError, match="looks like an identifier"):
        rank(patients)
    assert rank(patients, "y ~ . - x") == 1


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        (["north", "south", "North"], "letter case"),
        (["m", "M", "F"], "letter case"),
        (["Caf\u00e9", "Cafe\u0301", "Bar"], "Unicode form"),
        (["New York", "New\u00a0York", "Ohio"], "Unicode form"),
        (["AA", "Aa", "Aa "], "surrounding spaces"),
    ],
)
def test_twin_levels_are_refused(levels, cause):
    with pytest.raises(DataError, match=f"differ only by {cause}"):
        rank(levels)
    assert rank(levels, "y ~ factor(x)") == 3


@pytest.mark.parametrize(
    "levels",
    [
        ["AA", "Aa", "aa"],
        ["AABB", "AaBb", "aabb", "Aabb"],
        ["A/A", "A/a", "a/a", "unknown"],
        ["AB", "Ab", "aB", "ab"],
        ["0 mg", "5 mg", "10 mg", "20 mg", "40 mg"],
        [f"{year}{form}" for year in range(1, 9) for form in "AB"],
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun"],
        ["2024-01-01", "2024-06-01"],
    ],
)
def test_honest_levels_are_fitted(levels):
    assert rank(levels) == len(levels)


def test_seasons_are_levels_and_months_are_dates():
    seasons = [f"{year}-{year % 100 + 1:02}" for year in range(2001, 2007)]
    assert lm("y ~ x", {"y": Y, "x": seasons * 5}).rank == 6
    with pytest.raises(DataError, match="looks like dates"):
        lm("y ~ x", {"y": Y, "x": [f"2004-0{month}" for month in range(1, 7)] * 5})

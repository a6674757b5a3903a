"""Summary statistics and contents of a table of data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from r_answers import read_answers

import rlinreg as r

CASES = read_answers(Path(__file__).with_name("data_tables.jsonl"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(case["arguments"]))
def test_the_table_is_rs(case, mtcars):
    cars = mtcars[["mpg", "cyl", "hp", "wt"]].assign(
        mpg=mtcars.mpg.mask(np.arange(32) == 1),
        kind=mtcars.cyl.astype(int).astype(str),
        heavy=mtcars.wt > 3,
        large=mtcars.hp * 10,
    )
    arguments = {name.replace(".", "_"): value for name, value in case["arguments"].items()}
    assert str(r.stargazer(cars.head(case["rows"]), **arguments)) == case["printed"]


def test_nullable_types_give_the_same_statistics(mtcars):
    cars = mtcars.assign(hp=mtcars.hp.where(mtcars.cyl > 4), heavy=mtcars.wt > 3, none=np.nan)
    assert str(r.stargazer(cars.convert_dtypes())) == str(r.stargazer(cars))


def test_names_and_entries_stay_text():
    table = pd.DataFrame({"R&D": ["<b>"], "n": [2**53 + 1]}, ["50%"])
    latex = str(r.stargazer(table, summary=False, escape=False, notes="a note"))
    assert r"50\% & $<$b$>$ & 9,007,199,254,740,993" in latex
    assert r"R\&D" in latex and r"\multicolumn{3}{l}{a note}" in latex
    assert "<b>" not in str(r.stargazer(table, summary=False, type="html"))


def test_refusals():
    with pytest.raises(r.DataError, match="no column to show"):
        r.stargazer(pd.DataFrame({"name": ["a"]}))
    with pytest.raises(r.LimitError, match="head"):
        r.stargazer(pd.DataFrame({"x": range(100_001)}), summary=False)


def test_flipped_contents_are_those_of_the_transpose(mtcars):
    flipped = r.stargazer(mtcars[:3], summary=False, flip=True)
    assert str(flipped) == str(r.stargazer(mtcars[:3].T, summary=False))


def test_order_takes_names_which_r_ignores(mtcars):
    ordered = r.stargazer(mtcars[["mpg", "wt"]], order="wt")
    assert str(ordered) == str(r.stargazer(mtcars[["wt", "mpg"]]))

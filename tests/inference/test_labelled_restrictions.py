"""However a hypothesis carries labels, it is matched by them."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rlinreg import data, linearHypothesis, lm

FIT = lm("mpg ~ wt + hp", data("mtcars"))
ROW = {"hp": 1, "wt": 0, "(Intercept)": 0}


def statistic(*given, **named):
    return linearHypothesis(FIT, *given, **named)["F"].iloc[1]


@pytest.mark.parametrize(
    "given", [[ROW], [pd.Series(ROW)], pl.DataFrame([ROW]), pa.Table.from_pylist([ROW])]
)
def test_labelled_rows(given):
    assert statistic(given) == pytest.approx(statistic("hp = 0"))


def test_a_labelled_right_hand_side():
    got = statistic(["wt", "hp"], rhs=pd.Series({"hp": 0, "wt": -3}))
    assert got == pytest.approx(statistic(["wt = -3", "hp = 0"]))

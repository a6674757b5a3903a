import dask.dataframe as dd
import numpy as np
import pytest

from rlinreg import RlinregError, data, lm
from rlinreg.rows.base import Total
from rlinreg.selection.cross_validation import folds

CARS = data("mtcars").reset_index(drop=True)
FOLDINGS = [folds.shuffled(5), folds.shuffled(3, 7), folds.interleaved(6), folds.consecutive(5)]


def totals(frame, members):
    return {fold: Total(frame.response[rows].sum()) for fold, rows in members.items()}


@pytest.mark.parametrize("folding", FOLDINGS)
def test_rows_factors_and_summaries_see_the_same_folds(folding):
    fit, lazy = (lm("mpg ~ wt", table) for table in (CARS, dd.from_pandas(CARS, npartitions=3)))
    members = folds.fold_members(fit, folding, "This")
    assert sorted(np.concatenate(list(members.values()))) == list(range(32))
    assert np.ptp([len(rows) for rows in members.values()]) <= 1
    factors, sums = folds.fold_factors(lazy, folding), folds.by_fold(lazy, folding, totals)
    for fold, triangle in zip(factors.labels, factors.triangles, strict=True):
        y = CARS["mpg"].to_numpy()[members[fold]]
        assert triangle.rss(np.zeros((2, 1))) == pytest.approx(y @ y)
        assert sums[fold].value == pytest.approx(y.sum())


def test_more_folds_than_rows_are_refused():
    with pytest.raises(RlinregError, match="40 folds but only 32 rows"):
        folds.fold_members(lm("mpg ~ wt", CARS), folds.shuffled(40), "This")

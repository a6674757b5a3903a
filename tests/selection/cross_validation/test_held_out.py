"""Leave-one-out scores from one fit, against refitting without each row."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rlinreg as r

pytestmark = pytest.mark.filterwarnings("ignore:.*top of the grid")


def with_outlier(size, columns):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(30, 3)), columns=[*"yxz"])
    table.loc[3, columns] = size
    return table.assign(g=[*"ab" * 14, "a", "lonely"], w=rng.uniform(1, 2, 30))


def means(table, folds):
    options = {"folds": folds, "lambdas": [0, 1, 50], "weights": "w"}
    return r.selectlambda("y ~ x + z + g", table, **options).curve["mean"]


@pytest.mark.parametrize("size", [999_999, 1e9])
@pytest.mark.parametrize("columns", [["x"], ["x", "y"]])
def test_a_gross_outlier_is_not_taken_for_a_level_of_its_own(size, columns):
    table = with_outlier(size, columns)
    np.testing.assert_allclose(means(table, "loo"), means(table, 30), rtol=1e-5)


def test_partitions_take_a_level_of_one_row_but_refuse_such_an_outlier():
    plain = with_outlier(1, ["x"])
    np.testing.assert_allclose(means(dd.from_pandas(plain, 3), "loo"), means(plain, 30))
    with pytest.raises(r.DataError, match="folds=10"):
        means(dd.from_pandas(with_outlier(999_999, ["x"]), 3), "loo")

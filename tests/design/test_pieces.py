"""The pieces of a tall design are the columns that patsy builds."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from rlinreg import fitted, lm, model_matrix
from rlinreg.design.pieces import predictors

ROWS = 10_100
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "y": RANDOM.normal(size=ROWS),
        "x": RANDOM.normal(size=ROWS),
        "a": RANDOM.choice([*"pq"], ROWS),
        "b": RANDOM.choice([*"rst"], ROWS),
        "o": pd.Categorical(RANDOM.integers(4, size=ROWS), ordered=True),
    }
).query("not (a == 'q' and b == 's')")
TERMS = st.lists(st.sampled_from(["x", "a", "C(b, helmert)", "o"]), min_size=1, unique=True)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(TERMS, min_size=1, max_size=4), st.sampled_from("01"))
def test_crossed_factors_are_coded_as_patsy_codes_them(terms, intercept):
    fit = lm(f"y ~ {intercept} + " + " + ".join(map(":".join, terms)), TABLE)
    found = predictors(fit.design, fit.rows.frame).read()
    np.testing.assert_allclose(found, model_matrix(fit), atol=1e-14)


def test_tall_partitions_give_the_least_squares_fit():
    table = pd.concat([TABLE, TABLE], ignore_index=True)
    fit = lm("y ~ a * b * o + x:o:a", dd.from_pandas(table, npartitions=2))
    x = model_matrix(fit).compute().to_numpy()
    np.testing.assert_allclose(fitted(fit).compute(), x @ np.linalg.lstsq(x, table.y)[0], atol=1e-9)

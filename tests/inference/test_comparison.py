"""anova compares fits only if they have the same response, rows and weights."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rlinreg as r

# The two halves have the same responses, in the same order.
TABLE = pd.DataFrame(
    {"y": [0.0, 1, 1, 0, 1, 0] * 2, "x": np.arange(12) ** 2, "z": np.sin(range(12))}
)
TABLE["w"], TABLE["v"] = np.arange(1.0, 13), np.roll(np.arange(1.0, 13), 6)
STORES = pytest.mark.parametrize(
    "store", [pd.DataFrame, lambda d: dd.from_pandas(d, 2, sort=False)]
)


@STORES
@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        ({"weights": "w"}, {"weights": "v"}, "different weights"),
        ({}, {"weights": "w"}, "different weights"),
        ({"subset": "w <= 6"}, {"subset": "w > 6"}, "different rows"),
    ],
)
def test_other_weights_or_rows_of_one_table(store, one, other, message):
    with pytest.raises(r.RlinregError, match=message):
        r.anova(r.lm("y ~ 1", store(TABLE), **one), r.lm("y ~ x", store(TABLE), **other))


@STORES
def test_other_rows_that_were_cut_out_beforehand(store):
    with pytest.raises(r.RlinregError, match="different rows"):
        r.anova(r.lm("y ~ x", store(TABLE[:6])), r.lm("y ~ x + z", store(TABLE[6:])))


@STORES
@pytest.mark.parametrize("drop", [True, False])
def test_the_same_rows_in_another_order(store, drop):
    shuffled = TABLE.sample(frac=1, random_state=0, ignore_index=drop)
    small = r.lm("y ~ x", TABLE, weights="w")
    got, wanted = (
        r.anova(small, r.lm("y ~ x + z", d, weights="w")) for d in (store(shuffled), TABLE)
    )
    pd.testing.assert_frame_equal(got, wanted)


def test_fits_of_two_kinds_are_not_compared(fit):
    with pytest.raises(r.RlinregError, match=r"least-squares fit and a ridge fit.*biased"):
        r.anova(fit, r.update(fit, ridge=1))

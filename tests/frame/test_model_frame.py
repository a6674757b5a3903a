"""Which rows are fitted, and with what weights."""

import numpy as np
import pytest

from rlinreg import RlinregError, data, lm

MTCARS = data("mtcars")
HEAVY = MTCARS.wt > 3


@pytest.mark.parametrize(
    "subset",
    [
        "wt > 3",
        "which(wt > 3)",
        "-which(wt <= 3)",
        HEAVY,
        HEAVY[::-1],
        list(HEAVY),
        np.flatnonzero(HEAVY),
        MTCARS.index[HEAVY],
        list(MTCARS.index[HEAVY]),
    ],
    ids=[
        "text",
        "r-positions",
        "negative",
        "series",
        "reversed",
        "mask",
        "positions",
        "index",
        "labels",
    ],
)
def test_ways_to_choose_rows(subset):
    assert lm("mpg ~ hp", MTCARS, subset).residuals.index.equals(MTCARS.index[HEAVY])


@pytest.mark.parametrize("weights", ["1/hp", 1 / MTCARS.hp[::-1], list(1 / MTCARS.hp)])
def test_ways_to_weight_rows(weights):
    wanted = np.polyfit(MTCARS.wt, MTCARS.mpg, 1, w=MTCARS.hp**-0.5)[::-1]
    np.testing.assert_allclose(lm("mpg ~ wt", MTCARS, weights=weights).coefficients, wanted)


def test_null_is_no_argument():
    assert lm("mpg ~ wt", MTCARS, subset="NULL", weights="NULL").df_residual == 30


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"subset": "0:9"}, "counts positions from 1"),
        ({"subset": "1:33"}, "beyond the last of the 32"),
        ({"subset": "c(TRUE, FALSE)"}, "2 values for 32 rows"),
        ({"subset": "cyl == c(4, 6)"}, "never recycled.*use %in%"),
        ({"subset": "hp < 0"}, "subset selects none"),
        ({"subset": [-1]}, "negative positions"),
        ({"subset": HEAVY.astype(int)}, r"astype\(bool\)"),
        ({"subset": ["Trabant"]}, "not in the index: 'Trabant'"),
        ({"weights": "3 - wt"}, "negative in 20 rows"),
        ({"weights": "0 * wt"}, "every weight is 0"),
        ({"weights": [1, 2]}, "weights has 2 values and the data has 32"),
        ({"weights": MTCARS.hp.reset_index(drop=True)}, "index of weights"),
        ({"offset": "ifelse(am, NA, 1)", "na_action": "fail"}, "missing values in 13 rows of 32"),
        ({"contrasts": {"cyl": "contr.sum"}}, "'cyl', which is no factor of the model"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, cause):
    with pytest.raises(RlinregError, match=cause):
        lm("mpg ~ wt", MTCARS, **arguments)

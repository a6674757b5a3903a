"""What the checks of assumptions make of unusual grids, tables and fits."""

import numpy as np
import pytest

import rlinreg as r

CARS = r.data("cars")
FIT = r.lm("dist ~ speed", CARS)


@pytest.mark.parametrize(
    ("powers", "in_r"),
    [
        ([0.5], -47.9142720872),
        ([-2, 2], -200.311294007857),
        ([-1, 0, 2], -62.625779700325),
        ([1, 1, 2, 3, 0], -54.347704452604),
        ([2, -1, 0, 1], -60.893365791156),
    ],
)
def test_boxcox_interpolates_any_grid_as_r_does(powers, in_r):
    profile = r.boxcox(FIT, powers, plotit=False, interp=True)
    assert len(profile.x) == 100
    assert profile.y[29] == pytest.approx(in_r)


@pytest.mark.parametrize("powers", [True, [0.5, False], np.arange(5) > 2])
def test_boxcox_refuses_booleans(powers):
    with pytest.raises(r.RlinregError, match="not True and False"):
        r.boxcox(FIT, powers, plotit=False)


@pytest.mark.parametrize("test", [r.dwtest, r.bgtest])
def test_data_cannot_reorder_a_fits_rows(test):
    timed = CARS.assign(t=range(50))
    shuffled, expected = timed.sample(frac=1, random_state=0), pytest.approx(test(FIT).statistic)
    with pytest.raises(r.DataError, match="another order"):
        test(FIT, data=shuffled)
    assert test(FIT, data=shuffled, order_by="~ t").statistic == expected
    assert test(FIT, data=timed).statistic == expected
    assert test(formula="dist ~ speed", data=CARS).statistic == expected


@pytest.mark.parametrize("test", [r.dwtest, r.bgtest, r.bptest, r.ncvTest, r.resettest])
def test_rounding_error_is_not_tested(test):
    with pytest.raises(r.RlinregError, match="perfect"):
        test(r.lm("I(0.1 * speed + 0.7) ~ speed", CARS))

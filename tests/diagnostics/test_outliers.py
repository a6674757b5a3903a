"""An outlier with nearly all of the RSS is still found."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rlinreg as r


def test_the_p_value_is_from_t_for_glm_nb_and_normal_for_glm_as_in_car():
    fit = r.glm_nb("breaks ~ wool + tension", r.data("warpbreaks"))
    assert r.outlierTest(fit).p.item() == pytest.approx(0.0448862, rel=1e-4)
    fit = r.glm("mpg ~ wt", data=r.data("mtcars"))
    assert r.outlierTest(fit).p.item() == pytest.approx(0.011155, rel=1e-4)


@pytest.mark.parametrize("size", [99_999_999, 1e10, 1e12])
def test_its_studentized_residual_is_the_t_of_its_own_dummy(size):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(30, 2)), columns=[*"yx"]).assign(w=rng.uniform(1, 2, 30))
    table.loc[3, "y"] = size
    with_dummy = r.lm("y ~ x + own", table.assign(own=table.index == 3), weights="w")
    expected = pytest.approx(r.summary(with_dummy).coefficients.iloc[-1, 2], rel=1e-3)
    assert r.outlierTest(r.lm("y ~ x", table, weights="w")).rstudent.to_dict() == {3: expected}
    with pytest.raises(r.DataError, match="in memory"):
        r.outlierTest(r.lm("y ~ x", dd.from_pandas(table, 3), weights="w"))

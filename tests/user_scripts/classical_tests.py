"""A user's script for a type checker, which must object to the marked lines and no others."""

from typing import assert_type

import numpy as np
import pandas as pd

import rlinreg as r


def classical_tests(d: pd.DataFrame) -> None:
    test = r.t_test("len ~ supp", d, var_equal=True, subset="dose > 1")
    assert_type(test.p_value, float)
    assert_type(test.stderr, float)
    assert_type(test.conf_int, pd.Series)
    assert_type(r.cor_test(d["x"], d["y"], method="kendall").estimate, float | pd.Series)
    assert_type(r.chisq_test([[1, 2], [3, 4]]).expected, pd.Series | pd.DataFrame)
    assert_type(r.p_adjust([0.01, 0.2], "BH"), pd.Series)
    r.wilcox_test(formula="y ~ g", data=d, conf_int=True)
    r.leveneTest(r.lm("y ~ g", d), center=np.mean)
    r.ks_test(d["x"], "pnorm", mean=5, sd=2, alternative="less")
    r.fisher_test(d["a"], d["b"], or_=2)
    print(test.pvalue)  # mistake
    r.t_test(d["x"], alternative="two-sided")  # mistake
    r.cor_test(d["x"], d["y"], method="pearsons")  # mistake
    r.Box_test(d["x"], type="Ljung")  # mistake

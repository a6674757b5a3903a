"""Contrast matrices and the list of tutorials."""

from typing import assert_type

import numpy as np
import pandas as pd

import rlinreg as r

assert_type(r.contr_treatment(["a", "b", "c"], base=2), pd.DataFrame)
assert_type(r.contr_sum(np.int64(3)), pd.DataFrame)
assert_type(r.contr_helmert(pd.Index(["a", "b"])), pd.DataFrame)
assert_type(r.contr_poly(3, scores=[1, 2, 5]), pd.DataFrame)
assert_type(r.vignette(), pd.DataFrame)

r.contr_sum(2.5)  # mistake
r.contr_treatment(3, base="b")  # mistake

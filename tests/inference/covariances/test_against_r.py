from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from r_answers import PUBLIC, assert_same, dataset, read_answers

ANSWERS = read_answers(Path(__file__).with_name("covariances.jsonl"))


def errors(covariance):
    return pd.Series(np.diag(covariance) ** 0.5, covariance.index)


@cache
def names_for(fit):
    names = PUBLIC | {"d": dataset("mixed"), "errors": errors}
    return names | {"fit": eval(fit, names)}  # noqa: S307


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: f"{case['code']} {case['fit']}")
def test_the_answer_is_rs(case):
    assert_same(eval(case["code"], names_for(case["fit"])), case["answer"], rtol=1e-7)  # noqa: S307

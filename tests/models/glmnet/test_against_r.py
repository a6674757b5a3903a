import ast
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from r_answers import read_answers

import rlinreg as r

RECORDED, *ANSWERS = read_answers(Path(__file__).with_name("answers.jsonl"))
VARIABLES = {"FALSE": False} | {
    name: pd.DataFrame(each["values"], columns=each["columns"])
    if isinstance(each, dict)
    else np.array(each, dtype=float)
    for name, each in RECORDED.items()
}


def value(node):
    if isinstance(node, ast.Call):
        return [value(each) for each in node.args]
    return VARIABLES[node.id] if isinstance(node, ast.Name) else node.value


def fit_of(answer):
    text = answer["arguments"].replace("lambda=c", "lambda_=c").replace("a.min.r", "a_min_r")
    call = ast.parse(f"f({text.replace('y.f', 'y_f').replace('e.m', 'e_m')})").body[0].value
    named = {each.arg: value(each.value) for each in call.keywords}
    return getattr(r, answer["name"])(*map(value, call.args), **named)


def cases(name):
    chosen = [each for each in ANSWERS if each["name"] == name]
    return pytest.mark.parametrize("answer", chosen, ids=[each["arguments"] for each in chosen])


def assert_close(got, recorded):
    table = pd.DataFrame(got)
    assert (list(table.index), list(table.columns)) == (recorded["rows"], recorded["columns"])
    assert_allclose(table, recorded["values"], rtol=1e-6, atol=1e-6)


@cases("glmnet")
def test_paths(answer):
    fit, steps = fit_of(answer), np.array(answer["steps"]) - 1
    assert len(fit.lambda_) == steps[-1] + 1
    assert_allclose(fit.lambda_[steps], answer["lambda"], rtol=1e-7)
    assert_allclose(fit.nulldev, answer["nulldev"], rtol=1e-7)
    assert_allclose(fit.dev_ratio[steps], answer["dev_ratio"], atol=1e-7)
    assert_close(r.coef(fit).iloc[:, steps], answer["coef"])
    assert_close(r.coef(fit, s=answer["s"]), answer["at_s"])
    assert repr(fit).split(") \n\n")[1] == answer["printed"]


@cases("cv_glmnet")
def test_cross_validation(answer):
    fit, steps = fit_of(answer), np.array(answer["steps"]) - 1
    assert_allclose(fit.cvm[steps], answer["cvm"], rtol=1e-6)
    assert_allclose(fit.cvsd[steps], answer["cvsd"], rtol=1e-5)
    assert_close(r.coef(fit), answer["coef"])
    assert repr(fit).split(") \n\n")[1] == answer["printed"]

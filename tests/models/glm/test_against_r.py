import contextlib
import io
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from r_answers import PUBLIC, assert_same, dataset, read_answers

import rlinreg as r

CASES = read_answers(Path(__file__).with_name("answers.jsonl"))
QUESTIONS = [
    (number, question) for number, case in enumerate(CASES) for question in case["answers"]
]

pytestmark = pytest.mark.filterwarnings("ignore:.*(not whole|an F test):rlinreg.RlinregWarning")


def without_call(printout):
    return re.sub(r"(?s)^\s*Call:.*?\n\n|\n\nNote: Success is [^\n]*", "", str(printout))


def smaller(fit):
    return r.update(fit, f". ~ . - {fit.design.terms[-1].label}")


def output(function, fit):
    with contextlib.redirect_stdout(io.StringIO()) as stream:
        function(fit)
    return stream.getvalue().removesuffix("\n")


@cache
def names_of(number):
    case = CASES[number]
    table = dataset(case["data"])
    fit = eval(case["call"], PUBLIC | {case["data"]: table})  # noqa: S307
    return PUBLIC | globals() | {"f": fit, "d": table}


@pytest.mark.parametrize(("number", "question"), QUESTIONS)
def test_the_answer_is_r_s(number, question):
    names, recorded = names_of(number), CASES[number]["answers"][question]
    got = eval(question, names)  # noqa: S307
    if question.startswith("confint("):
        # R interpolates its profile.
        errors = np.sqrt(np.diag(r.vcov(names["f"])))[:, None]
        assert_allclose(got / errors, recorded["values"] / errors, atol=3e-3)
    elif "Negative Binomial Models" in recorded:
        assert str(got).replace("9.944386", "9.944385") == recorded  # MASS stops a little short.
    else:
        assert_same(got, recorded, rtol=1e-5 if "glm_nb" in CASES[number]["call"] else 1e-7)

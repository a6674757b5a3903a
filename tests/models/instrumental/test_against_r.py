from functools import cache
from math import inf
from pathlib import Path

import pytest
from r_answers import PUBLIC, assert_same, dataset, read_answers

import rlinreg

ANSWERS = read_answers(Path(__file__).with_name("answers.jsonl"))


@cache
def names_for(formula, data, weights):
    d = dataset(data)
    return {"d": d, "fit": rlinreg.ivreg(formula, d, weights=weights), "inf": inf}


def below_call(printout):
    """Without the note that names the covariance, which R leaves unsaid."""
    return str(printout).partition("\n\n")[2].partition("\nNote: The covariance is")[0]


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: f"{case['code']} {case['formula']}")
def test_the_answer_is_rs(case):
    names = names_for(case["formula"], case["data"], case["weights"])
    got = eval(case["code"], PUBLIC | names | {"below_call": below_call})  # noqa: S307
    assert_same(got, case["answer"])

"""R's answers, to the digits that its optimiser and its numerical Hessian reach."""

import re
from functools import cache
from pathlib import Path

import pytest
from r_answers import PUBLIC, assert_same, dataset, read_answers

CASES = {case["name"]: case for case in read_answers(Path(__file__).with_name("answers.jsonl"))}
NUMBER = re.compile(r"-?\d+\.\d+(?:e-\d+)?")


@cache
def names_for(name):
    case = CASES[name]
    names = PUBLIC | {"d": dataset(case["data"])}
    return names | {"fit": eval(f"gls({case['formula']!r}, d, {case['arguments']})", names)}  # noqa: S307


@pytest.mark.parametrize(
    ("name", "code"), [(name, code) for name, case in CASES.items() for code in case["answers"]]
)
def test_an_answer_is_that_of_r(name, code):
    got, wanted = eval(code, names_for(name)), CASES[name]["answers"][code]  # noqa: S307
    if not isinstance(wanted, str):
        assert_same(got, wanted, rtol=2e-3)
        return
    texts = str(got), wanted
    ours, theirs = ([line.split() for line in NUMBER.sub("#", t).splitlines()] for t in texts)
    assert ours == theirs
    ours, theirs = ([*map(float, NUMBER.findall(text))] for text in texts)
    assert ours == pytest.approx(theirs, rel=5e-3, abs=1e-4)

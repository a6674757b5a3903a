"""R's answers when it is run to convergence, and its count of iterations when it is not."""

from functools import cache, partial
from pathlib import Path

import pytest
from r_answers import PUBLIC, assert_same, dataset, read_answers

CASES = {case["name"]: case for case in read_answers(Path(__file__).with_name("answers.jsonl"))}


def below_call(result, start):
    return start + str(result).partition(start)[2].partition("\n\nNote:")[0]


@cache
def names_for(name):
    case = CASES[name]
    table = dataset(case["data"])
    rlm = partial(PUBLIC["rlm"], case["formula"], table, maxit=100)
    fit = eval(f"rlm({case['arguments']})", PUBLIC | {"rlm": rlm})  # noqa: S307
    return PUBLIC | {"fit": fit, "d": table, "below_call": below_call}


@pytest.mark.parametrize(
    ("name", "code"), [(name, code) for name, case in CASES.items() for code in case["answers"]]
)
def test_an_answer_is_that_of_r(name, code):
    got = eval(code, names_for(name))  # noqa: S307
    assert_same(got, CASES[name]["answers"][code], rtol=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_the_iterations_are_counted_as_in_r(name):
    assert f"Converged in {CASES[name]['iterations']} iterations" in repr(names_for(name)["fit"])

"""Replay each chain of calls that record.R made in R."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from r_answers import assert_same, dataset, read_answers

import rlinreg as r

ANSWERS = read_answers(Path(__file__).with_name("answers.jsonl"))
pytestmark = pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
NUMBER = re.compile(r"\d+\.\d+")


@cache
def table(name):
    if name == "panel":
        return dataset("mixed").assign(id=np.arange(120) // 6, time=np.arange(120) % 6)
    return dataset(name)


def run(step, *first):
    name, given = step["name"].replace(".", "_"), step["given"]
    if name.startswith("$"):
        return getattr(*first, name[1:])
    # An argument without a name has its position as its key.
    pairs = given.items() if isinstance(given, dict) else [("0", each) for each in given]
    named = {key.rstrip(".").replace(".", "_"): each for key, each in pairs if not key.isdigit()}
    named |= {"data": table(named["data"])} if "data" in named else {}
    named |= {"vcov": getattr(r, named["vcov"])} if "vcov" in named else {}
    return getattr(r, name)(*first, *(each for key, each in pairs if key.isdigit()), **named)


def lines(text):
    """Without the call, which names the data, our own notes, nor the spaces that end lines."""
    text = re.sub(r"(?s)(Call:|Fit:).*?\n\n|\n\nNote: (?!contrasts are still).*", "", str(text))
    return [line.rstrip() for line in text.rstrip().splitlines()]


def assert_printed_alike(got, wanted):
    """But for one unit in a number's last digit, where rounding can go either way."""
    assert [NUMBER.sub(masked, line) for line in got] == [NUMBER.sub(masked, w) for w in wanted]
    for ours, theirs in zip(
        *(NUMBER.findall(" ".join(each)) for each in (got, wanted)), strict=True
    ):
        assert abs(int(ours.replace(".", "")) - int(theirs.replace(".", ""))) <= 1, (ours, theirs)


def masked(number):
    return re.sub(r"\d", "#", number[0])


def title(answer):
    steps = (step["name"] for step in answer["steps"])
    return " > ".join([f"{answer['fit']['name']}({answer['fit']['given']['formula']})", *steps])


@pytest.mark.parametrize("answer", ANSWERS, ids=title)
def test_a_chain_of_calls_gives_what_r_does(answer):
    result = run(answer["fit"])
    for step in answer["steps"]:
        result = run(step, result)
    assert answer["printed"] or answer["numbers"]
    # R only approximates Dunnett's distribution, so the bounds and p-values are merely near.
    is_dunnett = "dunnettx" in (answer["printed"] or "")
    if is_dunnett:
        assert lines(result)[-1] == lines(answer["printed"])[-1]
    elif answer["printed"]:
        assert_printed_alike(lines(result), lines(answer["printed"]))
    if not answer["numbers"]:
        return
    if hasattr(result, "linfct"):
        result = r.summary(result)
    elif not hasattr(result, "columns"):
        *_, result = result.values()
    numbers = result.select_dtypes("number").rename(index=lambda label: str(label).strip())
    numbers = numbers.replace([np.inf, -np.inf], np.nan)
    if is_dunnett:
        theirs = pd.DataFrame(answer["numbers"]["values"], numbers.index, numbers.columns)
        for name in numbers.columns.intersection(["lower.CL", "upper.CL", "p.value"]):
            unit = 1 if name == "p.value" else numbers["SE"]
            assert ((numbers[name] - theirs[name]).abs() < 0.06 * unit).all()
            numbers[name] = theirs[name]
    # R has the studentized range's quantiles to about five digits, and its tail to ten decimals.
    if re.search("P value adjustment: tukey|p adj", str(result)):
        theirs = np.array(answer["numbers"]["values"], dtype=float)[:, -1]
        np.testing.assert_allclose(numbers.iloc[:, -1], theirs, atol=2e-8)
        numbers.iloc[:, -1] = theirs
    # It also stops fitting a GLM about that near to the answer.
    is_rough = "lwr" in numbers or "Conf-level" in str(result) or "glm" in answer["fit"]["name"]
    assert_same(numbers, answer["numbers"], rtol=2e-4 if is_rough else 2e-6)


@pytest.mark.parametrize("answer", read_answers(Path(__file__).with_name("pairwise.jsonl")))
def test_pairwise_t_tests_are_r_s(answer):
    rows = table(answer["data"])
    result = run(answer | {"name": "pairwise.t.test"}, rows[answer["x"]], rows[answer["g"]])
    assert_printed_alike(lines(result), lines(answer["printed"]))
    assert_same(result.p_value, answer["numbers"])

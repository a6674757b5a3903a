"""The random calls of record_tests.R: the numbers, the printout, and whether R warns or refuses."""

import math
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from r_answers import dataset, read_answers

import rlinreg as r

ANSWERS = read_answers(Path(__file__).with_name("tests.jsonl"))
MIXED = dataset("mixed")
SEARCHED = ("estimate", "conf.low", "conf.high")


def called(case):
    named = {key.replace(".", "_"): value for key, value in case["arguments"].items()}
    if "or" in named:
        named["or_"] = named.pop("or")
    given = (named.pop("formula"), MIXED) if "formula" in named else ()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = getattr(r, case["name"].replace(".", "_"))(*given, **named)
    assert {each.category for each in caught} <= {r.RlinregWarning}
    return found, bool(caught)


def has_no_answer(case):
    if "values" in case:
        return False
    row = case.get("tidy", {"p.value": "NA"})
    # R gives Bartlett's statistic as infinite where a group is constant.
    return row["p.value"] in ("NaN", "NA") or (
        case["name"] == "bartlett.test" and row["statistic"] == "Inf"
    )


def is_near_r(case, found, column, ours, theirs):
    """R stops its searches and series early, and finds some small p-values as 1 less the rest."""
    if case["name"] == "fisher.test" and column in SEARCHED and ours != theirs:
        return abs(ours / (1 + ours) - (1 - 1 / (1 + theirs))) < 1.3e-4
    if case["name"] == "wilcox.test" and column in SEARCHED and found.notes:
        # Between the two middle differences, R's estimate is wherever its search first lands.
        return column == "estimate" or ours == pytest.approx(theirs, abs=2e-4)
    if column == "p.value" and "Asymptotic" in case["printed"]:
        return ours == pytest.approx(theirs, abs=5e-5)
    if column == "p.value" and "Spearman" in case["printed"] and found.notes:
        return theirs == 0
    return ours == pytest.approx(theirs, rel=1e-8, abs=1e-12)


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: case["name"])
def test_a_call_agrees_with_r(case):
    if has_no_answer(case):
        with pytest.raises(r.RlinregError):
            called(case)
        return
    found, warned = called(case)
    assert warned == case["warned"]
    if "values" in case:
        np.testing.assert_allclose(found, np.array(case["values"], dtype=float), rtol=1e-10)
        return
    row, wanted = r.tidy(found).iloc[0].to_dict(), case["tidy"]
    assert list(row) == list(wanted)
    same_digits = True
    for column, ours in row.items():
        if isinstance(ours, str):
            assert ours == wanted[column]
        else:
            theirs = float(wanted[column])
            assert is_near_r(case, found, column, ours, theirs), (column, ours, theirs)
            same_digits &= math.isclose(ours, theirs, rel_tol=1e-11)
    if "stdres" in case:
        np.testing.assert_allclose(np.ravel(found.stdres, "F"), case["stdres"], atol=1e-10)
    if "formula" not in case["arguments"]:
        found = replace(found, data_name="", notes=())
    if same_digits:
        assert str(found) == case["printed"]

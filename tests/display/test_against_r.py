"""Given R's own numbers, every printer must write R's text. record_printouts.R recorded both."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.display.layout import fit_text, matrix_text, named_vector_text
from rlinreg.display.numbers import format_numbers, format_p_values
from rlinreg.display.summary import SummaryReport
from rlinreg.display.tables import AnovaTable, CoefficientTests

RECORDED = Path(__file__).with_name("printouts.jsonl").read_text(encoding="utf-8")
CASES = [json.loads(line) for line in RECORDED.splitlines()]


def floats(texts):
    return np.array([float(text) for text in texts])


def frame(case):
    rows, columns, values = (case["table"][part] for part in ("rows", "columns", "values"))
    return pd.DataFrame(floats(values).reshape(len(rows), len(columns)), rows, columns)


def print_matrix(case):
    matrix = frame(case)
    return matrix_text(matrix.index, matrix.columns, matrix.to_numpy(), case["digits"])


def print_summary(case):
    sigma, r_squared, adj_r_squared = floats(case["statistics"])
    f = floats(case["f"])
    return SummaryReport(
        call=case["call"],
        residuals=floats(case["residuals"]),
        residual_names=case["residual_names"],
        weighted=case["weighted"],
        names=case["table"]["rows"],
        table=floats(case["table"]["values"]).reshape(-1, 4),
        sigma=sigma,
        df_residual=case["df_residual"],
        n_missing=case["n_missing"],
        r_squared=r_squared,
        adj_r_squared=adj_r_squared,
        fstatistic=(f[0], int(f[1]), int(f[2])) if len(f) else None,
        f_p_value=f[3] if len(f) else np.nan,
    ).text()


PRINTERS = {
    "numbers": lambda case: format_numbers(floats(case["values"]), case["digits"]),
    "p_values": lambda case: format_p_values(floats(case["values"]), case["digits"]),
    "vector": lambda case: named_vector_text(case["names"], floats(case["values"]), case["digits"]),
    "matrix": print_matrix,
    "fit": lambda case: fit_text(case["call"], case["names"], floats(case["values"])),
    "summary": print_summary,
    "anova": lambda case: repr(AnovaTable.of(frame(case), case["heading"])),
    "coeftest": lambda case: repr(CoefficientTests.of(frame(case))),
    "htest": lambda case: repr(HypothesisTest(*case["labels"], *floats(case["values"]))),
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_the_text_is_what_r_printed(case):
    assert PRINTERS[case["kind"]](case) == case["expected"]

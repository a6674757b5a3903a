"""Given R's own numbers, every printer must write R's text. record_printouts.R recorded both."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rlinreg.display import summary
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.display.layout import (
    blocks_text,
    call_blocks,
    estimate_blocks,
    matrix_text,
    named_vector_text,
)
from rlinreg.display.numbers import format_numbers, format_p_values
from rlinreg.display.tables import AnovaTable, CoefficientTests
from rlinreg.inference.estimates import coefficient_headings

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
    table, df = floats(case["table"]["values"]).reshape(-1, 4), case["df_residual"]
    residuals = pd.Series(floats(case["residuals"]), case["residual_names"] or None)
    rank, columns = np.isfinite(table[:, 0]).sum(), coefficient_headings(df)
    blocks = [
        *call_blocks(case["call"]),
        *summary.residual_section(residuals, case["weighted"], df, rank),
        *summary.coefficient_section(case["table"]["rows"], columns, table),
        "",
        summary.residual_error_line(sigma, str(df)),
        *summary.missingness_lines(case["n_missing"]),
    ]
    if len(f):
        blocks += [summary.r_squared_line(r_squared, adj_r_squared), summary.f_statistic_line(*f)]
    return blocks_text([*blocks, ""])


PRINTERS = {
    "numbers": lambda case: format_numbers(floats(case["values"]), case["digits"]),
    "p_values": lambda case: format_p_values(floats(case["values"]), case["digits"]),
    "vector": lambda case: named_vector_text(case["names"], floats(case["values"]), case["digits"]),
    "matrix": print_matrix,
    "fit": lambda case: blocks_text(
        [*call_blocks(case["call"]), *estimate_blocks(case["names"], floats(case["values"])), ""]
    ),
    "summary": print_summary,
    "anova": lambda case: repr(AnovaTable.of(frame(case), case["heading"])),
    "coeftest": lambda case: repr(CoefficientTests.of(frame(case))),
    "htest": lambda case: repr(HypothesisTest(*case["labels"], *floats(case["values"]))),
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_the_text_is_what_r_printed(case):
    assert PRINTERS[case["kind"]](case) == case["expected"]

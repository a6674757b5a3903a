import pickle

import numpy as np
import pandas as pd
import pytest

from rlinreg.display.tables import AnovaTable, CoefficientTests


def anova_table():
    columns = {"Df": [1, 8], "Sum Sq": [12.0, 16.0], "Mean Sq": [12.0, 2.0]}
    tests = {"F value": [6.0, np.nan], "Pr(>F)": [0.04, np.nan]}
    frame = pd.DataFrame(columns | tests, ["I(x < 1)", "Residuals"])
    return AnovaTable.of(frame, ["Analysis of Variance Table\n", "Response: <y>"])


def coefficient_tests():
    columns = ["Estimate", "Std. Error", "t value", "Pr(>|t|)"]
    return CoefficientTests.of(pd.DataFrame([[3.0, 1.0, 3.0, 0.04]], ["I(x < 1)"], columns))


@pytest.fixture(params=[anova_table, coefficient_tests])
def table(request):
    return request.param()


def test_str_and_repr_agree(table):
    assert str(table) == repr(table)
    assert "0.04 *" in str(table)


def test_a_table_survives_pickling(table):
    restored = pickle.loads(pickle.dumps(table))
    assert type(restored) is type(table)
    assert repr(restored) == repr(table)


def test_whatever_is_derived_is_plain(table):
    derived = [table.iloc[:1], table[table.columns[:2]], table.T, table * 2, table.round(1)]
    assert {type(frame) for frame in [*derived, table.reset_index()]} == {pd.DataFrame}
    assert type(table.iloc[0]) is pd.Series


def test_a_table_edited_out_of_shape_shows_as_a_dataframe(table):
    table["note"] = "kept"
    assert repr(table) == repr(pd.DataFrame(table))
    assert "kept" in table._repr_html_()


def test_html_is_a_table_with_escaped_names(table):
    assert "I(x &lt; 1)</th>" in table._repr_html_()


def test_html_escapes_the_heading():
    assert "Response: &lt;y&gt;" in anova_table()._repr_html_()

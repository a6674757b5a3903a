"""A factor is compared, and given its baseline, by its labels."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rlinreg as r

TABLE = pd.DataFrame(
    {
        "y": np.sin(np.arange(12)),
        "x": np.arange(12.0),
        "code": [1] * 6 + [2] * 3 + [3] * 3,
        "text": ["control"] * 6 + ["treated"] * 6,
    }
).assign(
    k=lambda d: pd.Categorical(d.text),
    o=lambda d: pd.Categorical(d.text, ordered=True),
    digit=lambda d: d.code.astype(str),
    level=lambda d: pd.Categorical(d.code),
)
both = pytest.mark.parametrize(
    "table", [TABLE, dd.from_pandas(TABLE, npartitions=4)], ids=["memory", "dask"]
)


@both
@pytest.mark.parametrize(
    "condition",
    [
        *("k == 1", "1 != o", "text %in% c(0, 1)", "k == TRUE", "k == code"),
        *("level != 4", "digit %in% 4:5", "factor(code * 10) == 1", "as.character(k) == one"),
    ],
)
def test_a_number_that_is_no_label_is_refused(table, condition):
    with pytest.raises(r.FormulaError, match="is none of the labels"):
        r.lm("y ~ x", table, subset=condition, env={"one": 1})
    with pytest.raises(r.FormulaError, match="is none of the labels"):
        r.lm(f"y ~ ifelse({condition}, x, 0)", table, env={"one": 1})


@both
@pytest.mark.parametrize(
    "condition",
    [
        *("level == 3", "3 == digit", "digit %in% c(3, NA)", "factor(code) == 3"),
        *("digit %in% as.character(3:4)", "digit == code * code - 6"),
        *("digit %in% 3:10", "level %in% c(3, 7)", "factor(code + 2000) %in% 2003:2010"),
    ],
)
def test_a_partition_or_a_new_row_may_lack_the_label(table, condition, tmp_path):
    fit = r.lm(f"y ~ I({condition})", table)
    wanted = r.lm("y ~ I(code == 3)", TABLE)
    np.testing.assert_allclose(fit.coef, wanted.coef)
    assert r.nobs(r.lm("y ~ x", table, subset=condition)) == 3
    r.save(fit, tmp_path / "fit.json")
    for each in (fit, r.load(tmp_path / "fit.json")):
        np.testing.assert_allclose(r.predict(each, TABLE[:2]), r.fitted(wanted)[:2])


def test_the_weights_of_new_rows_may_lack_the_label():
    fit = r.lm("y ~ x", TABLE)
    found = r.predict(fit, TABLE[:2], interval="prediction", weights="1 + (digit == 3)")
    pd.testing.assert_frame_equal(found, r.predict(fit, TABLE[:2], interval="prediction"))


@both
@pytest.mark.parametrize("factor", ["o", "factor(o)", "factor(o, ordered = FALSE)", "text"])
def test_relevel_gives_an_unordered_factor(table, factor):
    fit = r.lm(f'y ~ relevel({factor}, "treated")', table)
    assert fit.coef.index[1].endswith("control")
    np.testing.assert_allclose(fit.coef.iloc[1], TABLE.y[:6].mean() - TABLE.y[6:].mean())
    np.testing.assert_allclose(r.predict(fit, TABLE[:1]), TABLE.y[:6].mean())


@pytest.mark.parametrize(
    "terms",
    ["x + (1 | k)", "(x | k)", "(0 + x || k)", "x + (1 | k / code)", "1 | k"],
)
def test_a_random_effect_leads_to_a_mixed_model(terms):
    with pytest.raises(r.FormulaError, match=r"random effect of a mixed model.*lmer") as error:
        r.lm(f"y ~ {terms}", TABLE)
    assert "factor(" not in str(error.value)


@pytest.mark.parametrize(
    ("refused", "advice", "mended"),
    [
        ("relevel(code, 2)", 'relevel(factor(x), "2")', 'relevel(factor(code), "2")'),
        ("relevel(factor(5 * code), 10)", "in quotes", 'relevel(factor(5 * code), "10")'),
        ("log(level)", "as.numeric(as.character(x))", "log(as.numeric(as.character(level)))"),
        ("I(level > 1)", "as.numeric(as.character(x))", "I(as.numeric(as.character(level)) > 1)"),
        ("I(k > 'control')", "ordered(x", "I(ordered(k, c('control', 'treated')) > 'control')"),
        ("ifelse(k, x, 0)", 'I(x == "yes")', 'ifelse(I(k == "treated"), x, 0)'),
        ("day", 'as.Date(day, "%d/%m/%Y")', 'as.Date(day, "%d/%m/%Y")'),
        ("as.Date(day)", 'as.Date(x, "%d/%m/%Y")', 'as.Date(day, "%d/%m/%Y")'),
        ("s(x)", "ns(x, df = 4)", "ns(x, df = 4)"),
        ("x > 5 | code == 1", "I(x > 5 | code == 1)", "I(x > 6 | code == 1)"),
    ],
)
def test_the_advice_works(refused, advice, mended):
    table = TABLE.assign(day=[f"{day}/01/2024" for day in range(10, 22)])
    with pytest.raises(r.RlinregError) as error:
        r.lm(f"y ~ {refused}", table)
    assert advice in str(error.value)
    assert r.lm(f"y ~ {mended}", table).rank > 1

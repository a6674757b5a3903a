"""new_levels="na" blanks exactly the rows that the default refuses."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rlinreg as r

RANDOM = np.random.default_rng(0)
OLD = pd.DataFrame(
    {name: RANDOM.normal(size=120) for name in ("y", "x", "z")}
    | {
        "g": np.resize(["a", "b", "c"], 120),
        "f": pd.Categorical(np.resize(["u", "v"], 120)),
        "n": np.resize([1, 2, 3, 4, 5], 120),
        "id": np.repeat(np.arange(12), 10),
        "t": np.tile(np.arange(10), 12),
    }
)
STRAYS = np.isin(np.arange(8), [1, 4, 5])


def with_strays(strays):
    new = OLD.head(len(strays)).astype({"f": object})
    return new.assign(
        g=new["g"].mask(strays, "new"), f=new["f"].mask(strays, "new"), n=new["n"].mask(strays, 9)
    )


NEW = with_strays(STRAYS)


def warned(compute, rows=3):
    with pytest.warns(r.RlinregWarning, match=f"NaN for {rows} rows? with a level") as caught:
        result = compute()
    assert [each.filename for each in caught] == [__file__]
    return result


def check(fit, **options):
    with pytest.raises(r.DataError, match='new_levels="na"'):
        r.predict(fit, NEW, **options)
    result = warned(lambda: r.predict(fit, NEW, new_levels="na", **options))
    assert result.index.equals(NEW.index)
    assert np.all(result[STRAYS].isna())
    assert_allclose(result[~STRAYS], r.predict(fit, NEW[~STRAYS], **options))


@pytest.mark.parametrize(
    "right",
    [
        *("g", "f", "x * g + f", "factor(n)", "factor(f)", "ordered(g)", "droplevels(f)"),
        *("relevel(g, 'b')", "interaction(g, f)", "interaction(g, f, drop=TRUE)"),
        *("as.numeric(f)", "poly(as.numeric(factor(n)), 2)", "C(g, sum)", "C(factor(n), helmert)"),
        *("factor(g, exclude=NULL)", "factor(g, labels=c('A', 'B', 'C'))"),
        *("x + offset(as.numeric(f))", "ifelse(is.na(as.numeric(f)), 0, x)"),
    ],
)
def test_a_level_anywhere_in_the_formula(right):
    check(r.lm(f"y ~ {right}", OLD))


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: r.lm("y ~ x + g", OLD), {"interval": "prediction", "weights": "1 + z^2"}),
        (lambda: r.aov("y ~ g", OLD), {"interval": "confidence"}),
        (lambda: r.linreg("y ~ x + g", OLD, ridge=1), {}),
        (lambda: r.glm("y > 0 ~ x + g", "binomial", OLD), {"type": "response"}),
        (lambda: r.glmnet("y ~ x + g", OLD), {"s": 0.01}),
        (lambda: r.cv_glmnet("y ~ x + g", OLD), {}),
        (lambda: r.pcr("y ~ x + g", data=OLD), {"ncomp": 2}),
        (lambda: r.regsubsets("y ~ x + g", OLD), {"id": 2}),
        (lambda: r.ivreg("y ~ x + g | z + g", data=OLD), {}),
        (lambda: r.plm("y ~ x + g", OLD, index=["id", "t"]), {}),
    ],
)
def test_every_model(make, options, tmp_path):
    check(fit := make(), **options)
    r.save(fit, tmp_path / "fit.json")
    check(r.load(tmp_path / "fit.json"), **options)


def test_terms():
    check(r.lm("y ~ x + g", OLD), type="terms")


def test_errors_and_augment_warn_once():
    fit = r.lm("y ~ x + g", OLD)
    result = warned(lambda: fit.predict(NEW, se_fit=True, interval="confidence", new_levels="na"))
    assert result.se_fit.isna().tolist() == STRAYS.tolist()
    table = warned(lambda: r.augment(fit, newdata=NEW, se_fit=True, new_levels="na"))
    assert_allclose(table[".resid"], NEW["y"] - result.fit["fit"])
    with pytest.raises(r.DataError):  # The fit itself is as it was.
        fit.predict(NEW)


def test_an_unseen_combination_of_known_levels():
    fit = r.lm("y ~ interaction(g, f)", OLD.query("g != 'a' or f != 'u'"))
    result = warned(lambda: fit.predict(OLD.head(6), new_levels="na"), 1)
    assert result.isna().tolist() == [True, *[False] * 5]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=9))
def test_any_rows_in_any_table(rows):
    strays, gaps = np.array(rows).T
    fit, new = r.lm("y ~ x + g + as.numeric(f)", OLD), with_strays(strays)
    new = new.assign(x=new["x"].mask(gaps))
    expected = fit.fitted_values[: len(new)].mask(strays | gaps)
    for table in (new.set_axis([0] * len(new)), pl.from_pandas(new), dd.from_pandas(new, 3)):

        def predicted(table=table):
            return np.asarray(fit.predict(table, new_levels="na"))

        assert_allclose(warned(predicted, strays.sum()) if strays.any() else predicted(), expected)


def test_the_warning_names_the_levels_of_every_partition():
    new = dd.from_pandas(pd.DataFrame({"g": ["p", "a", "q", "p"]}), 2)
    with pytest.warns(r.RlinregWarning, match=r"3 rows .* g has 'p', 'q'\.$"):
        r.lm("y ~ g", OLD).predict(new, new_levels="na")


def test_bad_uses_are_refused():
    with pytest.raises(r.RlinregError, match="new_levels"):
        r.lm("y ~ g", OLD).predict(NEW, new_levels="skip")
    with pytest.raises(r.RlinregError, match="with a fit"):
        r.predict([[1, 2]], [1, 2], new_levels="na")


@pytest.mark.parametrize("keyword", ["new_level", "newlevels", "allow_new_levels"])
def test_a_misspelling_is_offered_the_right_name(keyword):
    with pytest.raises(r.RlinregError, match=r"Did you mean 'new_levels'\?"):
        r.lm("y ~ g", OLD).predict(OLD, **{keyword: "na"})

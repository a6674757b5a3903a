"""A file holds no rows."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from saving.alike import assert_same, reloaded

import rlinreg as r


def table(size, width=3):
    random = np.random.default_rng(size)
    rows = pd.DataFrame(random.uniform(1, 2, (size, width + 1))).add_prefix("x")
    return rows.rename(columns={"x0": "y"}).set_axis([f"patient {n}" for n in range(size)])


def saved(fit, folder):
    r.save(fit, folder / "model.json")
    return (folder / "model.json").read_text()


def numbers_in(text):
    return [float(each) for each in re.findall(r"(?<![\w.])\d+(?:\.\d+)?(?:e[-+]\d+)?\b", text)]


def _two_halves(d):
    half = len(d) // 2
    env = {"a": d.y[:half].to_numpy(), "b": d.y[half:].to_numpy()}
    return r.lm("c(a, b) ~ I(x1 * c(b, a))", d, env=env)


FITS = {
    "plain": lambda d: r.lm("y ~ x1 + scale(x2) + poly(x3, 2)", d),
    "arrays": lambda d: r.lm("y ~ x1", d, np.arange(len(d) // 2), d.x2, offset=d.x3),
    "variables": lambda d: r.lm(
        "d$y ~ z + I(z^2 - mean(v))", env={"d": d, "z": d.x1, "v": d.x2[1:]}
    ),
    "halves": _two_halves,
    "subset": lambda d: r.lm("y ~ x1", d, "x2 %in% kept & x3 > min(x3)", env={"kept": d.x2[5:]}),
    "subset_of_column": lambda d: r.lm("y ~ x1", d, "x2 %in% x2[-1] | x3 > x3[1]"),
    "labels": lambda d: r.lm("y ~ x1", d, d.index[5:]),
    "shared_values": lambda d: r.lm("y ~ I(round(x1 * 4) %in% round(x2 * 3))", d),
    "ridge": lambda d: r.linreg(d.y, d.iloc[:, 1:], 1, intercept=False),
    "glm": lambda d: r.glm("y ~ .", r.Gamma, d, weights=d.x1),
    "ivreg": lambda d: r.ivreg("y ~ x1 | x2 + x3", d),
    "plm": lambda d: r.plm("y ~ x1", d.assign(g=np.arange(len(d)) % 4), index="g"),
    "lasso": lambda d: r.cv_glmnet(
        "y ~ .", d, lambda_=[0.1, 0.01], foldid=np.arange(len(d)) % 4, keep=True
    ),
    "pcr": lambda d: r.pcr(
        "y ~ .", 2, d, validation="CV", segments=np.arange(len(d)).reshape(4, -1)
    ),
    "regsubsets": lambda d: r.regsubsets("y ~ .", d),
}


@pytest.mark.parametrize("name", FITS)
def test_no_value_or_label_is_stored_and_the_size_does_not_grow(name, tmp_path):
    counts = []
    for rows in (table(40), table(2000)):
        text = saved(FITS[name](rows), tmp_path)
        content = json.dumps(json.loads(text)["content"])
        assert "patient" not in text
        assert not np.isin(numbers_in(content), rows.to_numpy()).any()
        counts.append(len(numbers_in(content)))
    assert counts[0] == counts[1]


def test_other_columns_and_variables_are_not_named(tmp_path):
    rows = table(40).assign(diagnosis="x", g=np.resize(["a", "b", "unfitted"], 40))
    for fit in (
        r.lm(
            "y ~ x1 + g", rows, "x2 > 0 & nchar < 2", env={"nchar": rows.g.str.len(), "secret": 1}
        ),
        r.plm("y ~ x1", rows, (rows.g != "unfitted").to_numpy(), index="g"),
    ):
        assert not re.search("diagnosis|secret|unfitted", saved(fit, tmp_path))


@pytest.mark.parametrize("kind", [str, "category"])
@pytest.mark.parametrize(
    "term",
    [
        "I(name == name[3])",
        "I(name %in% name[3])",
        "I(name == picked)",
        "is.na(factor(name, levels = name[3]))",
        "is.na(factor(name, levels = picked))",
    ],
)
def test_a_picked_label_is_the_only_one_stored(term, kind, tmp_path):
    rows = table(40).assign(name=lambda d: d.index.astype(kind))
    fit = r.lm(f"y ~ {term}", rows, env={"picked": rows.name[2:3]})
    assert set(re.findall(r"patient \d+", saved(fit, tmp_path))) == {"patient 2"}
    assert_same(r.load(tmp_path / "model.json").predict(rows), fit.predict(rows))


@pytest.mark.parametrize("subset", [None, "x3 > 1.2"])
@pytest.mark.parametrize("formula", ["y ~ I(x1 %in% x2)", "y ~ I(x1 %in% z)"])
def test_a_set_that_is_a_column_is_refused(formula, subset, tmp_path):
    rows = table(40).assign(x2=lambda d: d.x2.where(d.y > 1.5, d.x1))
    with pytest.raises(r.DataError, match="would store each row's value"):
        r.save(r.lm(formula, rows, subset, env={"z": rows.x2}), tmp_path / "model.json")


@pytest.mark.parametrize("size", [2, 12, 31, 33])
@pytest.mark.parametrize(
    "fitted",
    [
        lambda d: r.linreg("y ~ .", d, ridge=1),
        lambda d: r.linreg("y ~ .", d, ridge=1, standardize=True),
        lambda d: r.regsubsets("y ~ .", d, nvmax=1),
    ],
)
def test_a_wide_fit_keeps_no_matrix(fitted, size, tmp_path):
    rows = table(size, 30)
    fit = fitted(rows)
    estimates = json.loads(saved(fit, tmp_path))["content"]["estimates"]
    assert len(numbers_in(json.dumps(estimates))) < 31 + 12
    loaded = r.load(tmp_path / "model.json")
    assert_same(loaded.predict(rows), fit.predict(rows))
    with pytest.raises(r.DataError, match=r"^vcov\(\) needs the data, .* so few rows"):
        r.vcov(loaded)


@pytest.mark.parametrize("size", [7, 8])
@pytest.mark.parametrize(
    "fitted",
    [
        lambda d: r.lm("y ~ .", d),
        lambda d: r.aov("y ~ .", d),
        lambda d: r.glm("y ~ .", data=d),
        lambda d: r.ivreg("y ~ x1 + x2 + x3 + x4 + x5 | . - x5 + I(x5^2)", d),
    ],
)
def test_a_nearly_saturated_fit_keeps_no_factor(fitted, size, tmp_path):
    rows = table(size, 5)
    fit = fitted(rows)
    assert '"factor": [' not in saved(fit, tmp_path)
    loaded = r.load(tmp_path / "model.json")
    assert_same(loaded.predict(rows), fit.predict(rows))
    for generic in (r.vcov, r.tidy, r.coeftest):
        with pytest.raises(r.DataError, match=rf"^{generic.__name__}\(\) needs the data"):
            generic(loaded)


def test_three_spare_rows_keep_the_intervals(tmp_path):
    rows = table(9, 5)
    fit = r.lm("y ~ .", rows)
    loaded = reloaded(fit, tmp_path)
    assert_same(
        loaded.predict(rows, interval="prediction"), fit.predict(rows, interval="prediction")
    )
    with pytest.raises(r.DataError, match=r"^predict\(\) needs the data, .* so few rows"):
        reloaded(r.lm("y ~ .", rows[1:]), tmp_path).predict(rows, interval="prediction")


def test_the_span_of_a_wide_fits_rows_is_left_out(tmp_path):
    rows = table(3, 5)
    with pytest.warns(r.RlinregWarning, match="the saved model cannot"):
        loaded = reloaded(r.lm("y ~ .", rows), tmp_path)
    with pytest.raises(r.DataError, match=r"^predict\(\) needs the data"):
        loaded.predict(rows)


@pytest.mark.parametrize("function", [r.pcr, r.plsr])
def test_nearly_as_many_components_as_rows_are_refused(function, tmp_path):
    rows = table(10, 30)
    with pytest.raises(r.DataError, match="give the rows away"):
        r.save(function("y ~ .", data=rows), tmp_path / "model.json")
    fit = function("y ~ .", 3, rows)
    assert_same(reloaded(fit, tmp_path).predict(rows), fit.predict(rows))


def test_an_absorbed_regressor_is_left_out(tmp_path):
    rows = table(40).assign(g=np.arange(40) % 4, age=lambda d: d.x3.to_numpy()[d.g])
    with pytest.warns(r.RlinregWarning, match="absorb"):
        fit = r.plm("y ~ x1 + age", rows, index="g")
    with pytest.warns(r.RlinregWarning, match="the saved model cannot predict"):
        text = saved(fit, tmp_path)
    assert not np.isclose(np.c_[numbers_in(text)], rows.age[:4], rtol=1e-12).any()
    with pytest.raises(r.DataError, match="no estimate for 'age', and a saved fit lacks"):
        r.load(tmp_path / "model.json").predict(rows)


def _cut_from_a_larger_table():
    rows = table(40).assign(half=np.arange(40) < 20, label=np.resize([*"abc", "left out"], 40))
    others = ["idle 1", "c", "b", "idle 2", "a", "left out"]
    return rows.assign(g=pd.Categorical(rows.label, others))


@pytest.mark.parametrize(
    ("term", "absent"),
    [
        ("factor(g)", "idle|left out"),
        ("droplevels(g) + ordered(g):x1", "idle|left out"),
        ("relevel(g, 'b')", "idle|left out"),
        ("relevel(factor(g), ref = first)", "idle|left out"),
        ("C(relevel(g, 'b'), sum)", "idle|left out"),
        ("relevel(label, 'a')", "left out"),
        ("relevel(g, 'idle 1')", "idle 2|left out"),
        ("relevel(factor(g), 2)", "idle"),
        ("interaction(factor(g), half, drop = TRUE)", "idle"),
        ("interaction(g, half)", "idle"),
        ("factor(g) + x1:as.numeric(factor(g))", "idle"),
        ("factor(g, labels = 'g')", "idle"),
        # Here the positions count.
        ("relevel(g, 3)", "patient"),
        ("relevel(g, 'b') + x1:as.numeric(relevel(g, 'b'))", "patient"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*contrasts:rlinreg.RlinregWarning")
def test_levels_that_no_prediction_can_use_are_left_out(term, absent, tmp_path):
    rows = _cut_from_a_larger_table()
    fit = r.lm(f"y ~ {term}", rows, "label != dropped", env={"first": "b", "dropped": "left out"})
    learned = json.loads(saved(fit, tmp_path))["content"]["recipe"]
    del learned["learned"]["constants"]
    assert not re.search(absent, json.dumps(learned))
    loaded, new = r.load(tmp_path / "model.json"), rows.astype({"g": str}).iloc[::-1]
    new.iloc[0, -1] = "idle 2"
    with pytest.warns(r.RlinregWarning, match="never saw"):
        assert_same(loaded.predict(new, new_levels="na"), fit.predict(new, new_levels="na"))


def test_outcomes_that_never_occurred_are_left_out(tmp_path):
    assert "idle" not in saved(r.glm("g ~ x1", "binomial", _cut_from_a_larger_table()), tmp_path)


def test_the_means_do_not_give_away_a_row_of_weight_0(tmp_path):
    rows = table(40)
    loaded = reloaded(r.lm("y ~ .", rows, weights=np.arange(40) > 0), tmp_path)
    with pytest.raises(r.DataError, match=r"^predict\(\) needs the data"):
        loaded.predict(rows, type="terms")


def incomes():
    rows = table(200).assign(income=31_000.25 + 17 * np.arange(200), group=np.arange(200) % 4)
    return rows.assign(
        name=pd.Categorical(rows.index, ordered=True), thrice=np.arange(200) // 3 + 0.5
    )


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ as.numeric(factor(income))",
        "y ~ as.numeric(factor(thrice))",
        "y ~ as.integer(name)",
        "y ~ x1 + offset(as.numeric(factor(income)))",
        "as.numeric(factor(income)) ~ x1",
        "y ~ poly(as.numeric(interaction(income, group)), 2)",
        "y ~ I(name > 'patient 5')",
        "y ~ I(name > name[5])",
        "y ~ is.na(factor(income, levels = income)) + x1",
        "y ~ C(factor(income), contr.helmert, 1)",
        "y ~ cut(income, quantile(income, 0:199 / 199), labels = FALSE)",
        "y ~ factor(income)",
    ],
)
def test_a_term_that_learns_a_value_for_each_row_is_refused(formula, tmp_path):
    fit = r.lm(formula, incomes())
    with pytest.raises(r.RlinregError, match="values of the data"):
        saved(fit, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
def test_so_is_a_binary_response_with_a_level_for_each_row(tmp_path):
    with pytest.raises(r.RlinregError, match="values of the data"):
        saved(r.glm("factor(income) ~ x1", r.binomial, incomes()), tmp_path)


def test_shared_levels_and_the_way_out_are_saved(tmp_path):
    rows = incomes().assign(rank=lambda d: d.income.rank())
    fit = r.lm("y ~ x1:as.numeric(factor(group)) + factor(thrice) + rank", rows)
    assert "31017.25" not in saved(fit, tmp_path)

"""A loaded model is the model that was saved."""

import json
import math
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saving.alike import assert_same, reloaded
from saving.cases import ENV, FITS, FUNCTIONS, NEW, SLOPES, TABLE, TERMS, predictions

import rlinreg as r
from rlinreg.formula.parser import parse_expression
from rlinreg.saving.codecs import Context, floats
from rlinreg.saving.expressions import EXPRESSION


@pytest.mark.parametrize("name", FITS)
def test_it_predicts_and_prints_the_same(name, tmp_path):
    fit = FITS[name]()
    loaded = reloaded(fit, tmp_path, FUNCTIONS)
    assert_same(predictions(name, loaded), predictions(name, fit))
    assert_same(r.coef(loaded), r.coef(fit))
    assert (repr(loaded), str(loaded.call)) == (repr(fit), str(fit.call))
    assert r.formula(loaded) == r.formula(fit)
    has_summary = not isinstance(
        fit, r.GradientDescent | r.RidgeTrace | r.GlmnetFit | r.GlmnetValidation
    )
    if has_summary and "wide" not in name:
        assert_same(r.summary(loaded), r.summary(fit))


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_model_saves_and_pickles_as_itself(name, tmp_path):
    loaded = reloaded(FITS[name](), tmp_path, FUNCTIONS)
    r.save(pickle.loads(pickle.dumps(loaded)), tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (tmp_path / "model.json").read_text()


@pytest.mark.parametrize("name", [name for name in FITS if "matrix" not in name])
def test_it_refits_on_other_rows(name, tmp_path):
    fit, rows = FITS[name](), TABLE if name == "references" else TABLE[8:].dropna(subset="gappy")
    rows = rows[["y", *SLOPES, "g"]] if name == "dot" else rows
    env = FUNCTIONS | {"d": TABLE} if name == "references" else FUNCTIONS
    again = r.update(reloaded(fit, tmp_path, env), data=rows)
    assert_same(r.coef(again), r.coef(r.update(fit, data=rows)))
    r.save(again, tmp_path / "again.json")


@pytest.mark.parametrize("name", [name for name in TERMS if name != "references"])
def test_one_new_row_is_predicted_as_among_many(name, tmp_path):
    fit = FITS[name]()
    assert_same(reloaded(fit, tmp_path, FUNCTIONS).predict(NEW[:1]), fit.predict(NEW)[:1])


@pytest.mark.parametrize("convert", [lambda rows: dd.from_pandas(rows, 3), pl.from_pandas])
def test_the_table_may_be_of_any_kind(convert, tmp_path):
    columns = ["y", "x", "z", "g", "k", "zoned"]
    formula = "y ~ poly(x, 2) + I(z - mean(z)) + relevel(g, 'b') + factor(k) + zoned"
    fit = r.lm(formula, convert(TABLE[columns]))
    loaded = reloaded(fit, tmp_path)
    assert_same(loaded.predict(NEW), fit.predict(NEW))
    lazy = loaded.predict(dd.from_pandas(NEW[columns], 2))
    assert_same(lazy.compute().to_numpy(), fit.predict(NEW).to_numpy())


def test_levels_are_matched_by_value_as_well_as_by_label(tmp_path):
    fit = r.lm("y ~ factor(k) + band", TABLE)
    new = NEW.assign(k=NEW.k.astype(float))
    assert_same(reloaded(fit, tmp_path).predict(new), fit.predict(NEW))


def test_a_table_term_is_matched_by_its_labels(tmp_path):
    fit = r.lm("y ~ M", {"y": TABLE.y, "M": TABLE[SLOPES]})
    assert_same(reloaded(fit, tmp_path).predict({"M": TABLE[SLOPES[::-1]]}), r.fitted(fit))


def test_the_residuals_of_another_fit_are_found_again_by_name(tmp_path):
    env = {"first": r.lm("x ~ z", TABLE)}
    fit = r.lm("y ~ resid(first)", TABLE, env=env)
    assert_same(r.update(reloaded(fit, tmp_path, env), data=TABLE).coef, fit.coef)


def test_a_constant_outlasts_a_refit_on_few_rows(tmp_path):
    loaded = reloaded(r.lm("y ~ I(x^power)", TABLE, env=ENV), tmp_path)
    expected = r.lm("y ~ I(x^2)", TABLE[:4]).predict(NEW)
    assert_same(r.update(loaded, data=TABLE[:4]).predict(NEW), expected)


def test_the_path_of_step_is_kept(tmp_path):
    fit = FITS["step"]()
    assert len(fit.anova) > 1
    assert_same(reloaded(fit, tmp_path).anova, fit.anova)


def test_what_an_aliased_fit_cannot_estimate_stays_nan(tmp_path):
    for rows in (TABLE, TABLE[:4]):
        fit = r.lm("y ~ x + twice", rows.assign(twice=2 * rows.x))
        new = {"x": [1.0, 2.0], "twice": [2.0, 5.0]}
        loaded = reloaded(reloaded(fit, tmp_path), tmp_path)
        with pytest.warns(r.RlinregWarning, match="rank-deficient"):
            assert_same(loaded.predict(new), fit.predict(new))


def test_unseen_individuals_take_the_mean_effect(tmp_path):
    fit, new = FITS["plm_twoways"](), NEW.assign(firm="other")
    assert_same(reloaded(fit, tmp_path).predict(new, na_fill=True), fit.predict(new, na_fill=True))


def test_a_function_is_asked_for_by_name(tmp_path):
    r.save(FITS["own_functions"](), tmp_path / "model.json")
    # Ours of the same name is another function.
    for env in (None, {"damp": np.tanh}, {"damp": np.tanh, "exp": 2}):
        with pytest.raises(r.FormulaError, match=r"your own .*'exp'.*load\(path, env="):
            r.load(tmp_path / "model.json", env=env)


def test_a_refit_never_takes_the_callers_variables_for_the_data(tmp_path):
    x, y = TABLE.x, TABLE.z  # noqa: F841
    with pytest.raises(r.DataError, match=r"^update\(\) needs the data"):
        r.update(reloaded(r.lm("y ~ x", TABLE), tmp_path))


@pytest.mark.parametrize("argument", ["weights", "offset", "subset"])
def test_an_array_must_be_given_again(argument, tmp_path):
    array = {argument: np.arange(50) if argument == "subset" else TABLE.w}
    fit = r.lm("y ~ x", TABLE, **array)
    loaded = reloaded(fit, tmp_path)
    with pytest.raises(r.DataError, match=f"values of {argument} were given row by row"):
        r.update(loaded, data=TABLE)
    assert_same(r.update(loaded, data=TABLE, **array).coef, fit.coef)
    assert_same(r.update(loaded, data=TABLE, **{argument: None}).coef, r.lm("y ~ x", TABLE).coef)


def test_listed_segments_must_be_given_again(tmp_path):
    segments = [range(40), range(40, 96)]
    fit = r.pcr("y ~ x + z", data=TABLE, validation="CV", segments=segments)
    loaded = reloaded(fit, tmp_path)
    assert_same(r.RMSEP(loaded).val, r.RMSEP(fit).val)
    with pytest.raises(r.DataError, match="values of segments"):
        r.update(loaded, data=TABLE)


@pytest.mark.parametrize("thing", [object(), pd.DataFrame(), "model.json"])
def test_what_is_no_fit_is_refused(thing, tmp_path):
    with pytest.raises(r.RlinregError, match=r"^save\(\) needs a fit"):
        r.save(thing, tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def _through_json(codec, thing):
    return codec.read(
        json.loads(json.dumps(codec.write(thing, Context()), allow_nan=False)), Context()
    )


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats()))
def test_numbers_keep_every_bit(numbers):
    array = np.array([math.nan if math.isnan(each) else each for each in numbers])
    assert _through_json(floats(None, finite=False), array).tobytes() == array.tobytes()


_LEAVES = st.sampled_from(["x", "`a b`", "d$x", "TRUE", "NA", "NaN", "1L", "'é\\n'", "NULL"]) | (
    st.floats(0, allow_infinity=False).map(repr)
)
_SHAPES = ["{} + {}", "({})^-{}", "f({}, k = {})", "x[{}, {}]", "!{} & {}", "{} %in% x[, {}]"]
_TEXTS = st.recursive(
    _LEAVES,
    lambda parts: st.builds(str.format, st.sampled_from(_SHAPES), parts, parts),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None)
@given(_TEXTS)
def test_expressions_keep_their_trees(text):
    node = parse_expression(text)
    assert repr(_through_json(EXPRESSION, node)) == repr(node)


@pytest.mark.parametrize(
    "name", ["interactions", "no_intercept", "arguments", "aov", "ridge", "poisson", "glm_nb"]
)
def test_it_predicts_each_term(name, tmp_path):
    fit = FITS[name]()
    options = {"type": "terms", "interval": None if name == "ridge" else "confidence"}
    assert_same(reloaded(fit, tmp_path).predict(NEW, **options), fit.predict(NEW, **options))


def test_saving_reads_no_partition(tmp_path):
    TABLE[["y", "x"]].to_csv(tmp_path / "rows.csv")
    fit = r.lm("y ~ x", dd.read_csv(tmp_path / "rows.csv"))
    (tmp_path / "rows.csv").unlink()
    assert_same(reloaded(fit, tmp_path).predict(NEW), fit.predict(NEW))


@pytest.mark.parametrize("kind", ["level", "dfirst", "dmean"])
@pytest.mark.parametrize("effect", ["individual", "time", "twoways"])
@pytest.mark.parametrize(
    "firms",
    [
        ["b", "É", "a", "B"],
        [10, 9, 100_000, 2],
        pd.Categorical(["b", "c", "a", "d"], ["d", "none", "c", "a", "b"]),
        pd.Categorical([10, 9, 100_000, 2]),
        pd.date_range("2024-03-01", periods=4, freq="20D", tz="Europe/Paris"),
    ],
)
def test_it_has_the_fixed_effects(firms, effect, kind, tmp_path):
    rows = TABLE.assign(
        firm=firms * 24 if isinstance(firms, list) else firms.take([0, 1, 2, 3] * 24)
    )
    rows = rows.assign(year=rows.index // 4)[3:]
    fit = r.plm("y ~ x", rows, weights="w", effect=effect, index=["firm", "year"])
    loaded = reloaded(fit, tmp_path)
    assert_same(loaded.predict(rows), fit.predict(rows))
    for role in ["individual", "time"] if effect == "twoways" else [effect]:
        assert_same(r.fixef(loaded, role, kind), r.fixef(fit, role, kind))
    if effect != "twoways":
        with pytest.raises(r.DataError, match=r"^summary\(\) needs the data"):
            r.summary(r.fixef(loaded, type=kind))


@pytest.mark.parametrize(
    "firms",
    [
        pd.Index([b"a", b"b", b"c"]),
        pd.period_range("2024", periods=3, freq="Q"),
        pd.date_range("2024", periods=3, freq="100D", tz="Europe/Paris"),
        pd.interval_range(pd.Timestamp("2024", tz="Europe/Paris"), periods=3, freq="100D"),
    ],
)
def test_individuals_may_be_categories_of_any_type(firms, tmp_path):
    rows = TABLE.assign(firm=pd.Categorical.from_codes(TABLE.index % 3, firms))
    fit = r.plm("y ~ x", rows, index="firm")
    assert_same(reloaded(fit, tmp_path).predict(rows), fit.predict(rows))


def test_a_category_may_span_a_change_of_the_clocks(tmp_path):
    breaks = pd.to_datetime(["2023-12-01", "2024-02-01", "2024-06-01"]).tz_localize("Europe/Paris")
    rows = TABLE.assign(period=pd.cut(TABLE.zoned, breaks))
    fit = r.lm("y ~ period", rows)
    assert_same(reloaded(fit, tmp_path).predict(rows), fit.predict(rows))

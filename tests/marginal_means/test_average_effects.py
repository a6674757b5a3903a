import pickle
from functools import cache
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rlinreg as r
from rlinreg import avg_comparisons, avg_predictions, avg_slopes, binomial, glm, lm, predict
from rlinreg.errors import RlinregError, RlinregWarning
from tests.r_answers import PUBLIC, dataset, read_answers

D = dataset("mixed").assign(
    t=lambda d: (d.z > 5) * 1,
    s=lambda d: (d.x + d.gap.isna() + d.k / 4 + d.y % 3 > 7.6) * 1,
    n=lambda d: (d.y % 7).astype(int),
    id=np.repeat(range(20), 6),
    time=np.tile(range(6), 20),
)
FITS = {
    "lm": lambda: lm("y ~ x * a + log(z) * t + l", D),
    "spline": lambda: lm("y ~ ns(x, 3) * l + poly(z, 2) + factor(k)", D, weights="w + 1"),
    "logit": lambda: glm("s ~ x * t + a + I(x^2)", binomial, D),
    "poisson": lambda: glm("n ~ x + a + offset(log(z))", r.poisson, D),
    "nb": lambda: r.glm_nb("n ~ x * l", D),
    "rlm": lambda: r.rlm("y ~ x * a", D),
    "ivreg": lambda: r.ivreg("y ~ log(z) + x | k + t + x", data=D),
    "gls": lambda: r.gls("y ~ x * a", D, correlation=r.corAR1()),
    "plm": lambda: r.plm("y ~ x * z", D, index=["id", "time"]),
    "lmer": lambda: r.lmer("y ~ x * l + (1 | a)", D),
    "glmer": lambda: r.glmer("t ~ x + l + (1 | a)", D, binomial),
    "multinom": lambda: r.multinom("a ~ x * t + log(z)", D),
    "polr": lambda: r.polr("a ~ x * t + log(z)", D, method="probit"),
    "gam": lambda: r.gam("n ~ s(x, k = 5, fx = TRUE) + l", r.poisson, D),
    "nls": lambda: r.nls("y ~ b0 + b1 * x * t + z^b2", D, {"b0": 1, "b1": 1, "b2": 0.5}),
}
CASES = read_answers(Path(__file__).with_name("effects.jsonl"))
NUMBERS = ["estimate", "std.error"]


@cache
def fitted(name):
    return FITS[name]()


def assert_alike(one, other, rtol=1e-7):
    pd.testing.assert_frame_equal(pd.DataFrame(one), pd.DataFrame(other), rtol=rtol, atol=1e-12)


@pytest.mark.parametrize("case", CASES, ids=lambda c: f"{c['fit']}-{c['call']}-{c['options']}")
def test_against_r(case):
    found = PUBLIC[case["call"]](fitted(case["fit"]), **dict(case["options"]))
    wanted = case["table"]
    assert list(found) == list(wanted)
    for name in list(found)[: list(found).index("estimate")]:
        assert found[name].tolist() == pytest.approx(wanted[name])
    assert_allclose(found["estimate"], wanted["estimate"], rtol=1e-5)
    # R's errors are differences of differences, and so have about four digits.
    assert_allclose(found["std.error"], wanted["std.error"], rtol=3e-3)
    assert_allclose(found["conf.low"], wanted["conf.low"], atol=3e-3)
    ours, theirs = str(found), case["printed"]
    if case["call"] == "avg_slopes" or case["fit"] in ("logit", "polr"):
        ours, theirs = ("".join("0" if c.isdigit() else c for c in t) for t in (ours, theirs))
    assert ours == theirs


@pytest.mark.parametrize("vcov", [None, r.vcovHC, r.vcovCL(fitted("logit"), cluster="~ id")])
def test_a_logit_slope_and_its_error_by_calculus(vcov):
    fit = fitted("logit")
    X, beta, p = r.model_matrix(fit), r.coef(fit), r.fitted(fit).to_numpy()
    dX = X * 0
    dX["x"], dX["x:t"], dX["I(x^2)"] = 1, D.t, 2 * D.x
    density, rise = p * (1 - p), (dX @ beta).to_numpy()
    gradient = (density @ dX + (density * (1 - 2 * p) * rise) @ X) / len(D)
    V = r.vcov(fit) if vcov is None else vcov(fit) if callable(vcov) else vcov
    wanted = [np.mean(density * rise), np.sqrt(gradient @ V @ gradient)]
    assert_allclose(avg_slopes(fit, variables="x", vcov=vcov)[NUMBERS].iloc[0], wanted, rtol=1e-6)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(-12, 12), st.sampled_from([0, -5, 1e6]), st.integers(-9, 9))
def test_units_and_origin_change_nothing(power, origin, y_power):
    formula, scale = "y ~ ns(x, 3) * l + z", 10.0 ** (y_power - power)
    moved = D.assign(x=(D.x + origin) * 10.0**power, y=D.y * 10.0**y_power)
    for rows in (slice(None), slice(1)):
        found = avg_slopes(lm(formula, moved), moved.iloc[rows], "x")[NUMBERS] / scale
        assert_allclose(found, avg_slopes(lm(formula, D), D.iloc[rows], "x")[NUMBERS], rtol=1e-6)


def test_a_logarithm_over_many_decades():
    d = D.assign(x=np.geomspace(1e-9, 1e9, len(D)))
    fit = lm("y ~ log(x)", d)
    wanted = r.tidy(fit)[NUMBERS].iloc[1].to_numpy() / d.x.to_numpy()[:, None]
    assert_allclose(avg_slopes(fit, by="x")[NUMBERS], wanted, rtol=1e-6)


def test_steps_and_kinks():
    fit = lm("y ~ k * I(k >= 4) + pmax(x - 5.001, 0)", D)
    _, k, _, kink, change = r.coef(fit)
    wanted = [k + change * (D.k >= 4).mean(), kink * (D.x > 5.001).mean()]
    assert_allclose(avg_slopes(fit)["estimate"], wanted, rtol=1e-7)


@pytest.mark.parametrize("term", ["sqrt(w)", "floor(w)"])
def test_a_row_with_no_slope_gives_nan(term):
    with pytest.warns(RlinregWarning, match="1 average cannot be estimated"):
        found = avg_slopes(lm(f"y ~ {term} + x", D))
    assert found["estimate"].isna().tolist() == [True, False]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_aliased_effects_are_nan(unit):
    d = D.assign(x=D.x * unit, twice=D.x * unit * 2, fixed=D.id**2 * unit)
    panel = {"index": ["id", "time"]}
    with pytest.warns(RlinregWarning):
        fits = [
            (lm("y ~ x + twice + z", d), lm("y ~ x + z", d)),
            (glm("s ~ x + twice + z", binomial, d), glm("s ~ x + z", binomial, d)),
            (r.multinom("a ~ x + twice + z", d), r.multinom("a ~ x + z", d)),
            (r.polr("a ~ x + twice + z", d), r.polr("a ~ x + z", d)),
            (r.gam("y ~ x + twice + s(z)", data=d), r.gam("y ~ x + s(z)", data=d)),
            (r.plm("y ~ x + twice + fixed + z", d, **panel), r.plm("y ~ x + z", d, **panel)),
        ]
    for aliased, plain in fits:
        with pytest.warns(RlinregWarning, match="cannot be estimated"):
            found = avg_slopes(aliased)
        assert found.loc[found.term != "z", NUMBERS].isna().all(axis=None)
        assert_allclose(found[NUMBERS].iloc[-1], avg_slopes(plain)[NUMBERS].iloc[-1], rtol=1e-4)


def test_an_empty_cell_spoils_only_what_needs_it():
    fit = lm("y ~ a * l", D[(D.a != "hi") | D.l])
    with pytest.warns(RlinregWarning, match="1 average"):
        found = avg_comparisons(fit, variables="a", by="l")
    assert found["estimate"].isna().tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    "make",
    [
        lambda d: glm("n ~ x * b + z + factor(k):x", r.poisson, d, offset="log(z)", subset="k > 1"),
        lambda d: r.lmer("y ~ x + z + (0 + x | a) + (1 | id)", d),
    ],
)
def test_comparisons_are_differences_of_predictions(make):
    fit = make(D)
    new = D[D.k > 1].iloc[::2]
    for name in "xz":
        moved = new.assign(**{name: new[name] + 1})
        change = predict(fit, moved, type="response") - predict(fit, new, type="response")
        wanted = (change * new.w).groupby(new.b).sum() / new.w.groupby(new.b).sum()
        found = avg_comparisons(fit, new, name, by="b", wts="w").set_index("b")["estimate"]
        assert_allclose(found[wanted.index], wanted)


@pytest.mark.parametrize("call", [avg_slopes, avg_comparisons, avg_predictions])
def test_dask_and_tall_data_agree_with_the_plain_route(call):
    formula, options = "s ~ factor(k) + x * b + log(z) + t + gap", {"by": ["b", "t"], "wts": "w"}
    wanted = call(glm(formula, binomial, D), **options)
    parts = dd.from_pandas(D.sort_values(["b", "t"]).reset_index(drop=True), npartitions=3)
    assert_alike(call(glm(formula, binomial, parts), **options), wanted, 1e-5)
    new = D.dropna()
    assert_alike(call(glm(formula, binomial, D), pd.concat([new] * 60), **options), wanted, 1e-5)


def test_weights_are_repeated_rows():
    fit = glm("s ~ x * a", binomial, D, weights="w")
    wanted = avg_slopes(fit, D.loc[D.index.repeat(D.w)])
    for wts in (True, "w", "2 * w", D.w, D.w.to_numpy()):
        assert_alike(avg_slopes(fit, wts=wts), wanted)


@pytest.mark.parametrize(
    "options", [{}, {"wts": "z", "by": "k"}, {"variables": {"x": "iqr", "z": "sd"}}]
)
def test_rows_of_zero_weight_change_nothing(options):
    idle = D.head(9).assign(x=99, z=50, t=7, k=-1, w=0)
    padded = pd.concat([idle, D[D.w > 0]], ignore_index=True)
    found, wanted = (
        avg_comparisons(glm("s ~ x + z + t", binomial, d, weights="w"), **options)
        for d in (padded, D[D.w > 0])
    )
    assert_alike(found, wanted, 1e-6)
    assert ["zero weight" in str(each) for each in (found, wanted)] == [True, False]


def test_a_ratio_of_negative_means():
    above, below = (
        avg_comparisons(lm(f"I({sign}y) ~ x + t", D), comparison="ratio") for sign in "+-"
    )
    assert_alike(below, above)


def test_a_variable_that_has_only_steps_is_pointed_to_comparisons():
    assert "flat in 'z'" in str(avg_slopes(lm("y ~ x + cut(z, 3)", D)))
    assert "flat" not in str(avg_slopes(lm("y ~ x + z + cut(z, 3)", D)))


def test_a_loaded_fit_does_not_take_levels_or_spreads_from_newdata(tmp_path):
    fit = lm('y ~ x * factor(k) + factor(b) + relevel(factor(t), "1")', D)
    r.save(fit, tmp_path / "fit.json")
    loaded, new = r.load(tmp_path / "fit.json"), D[D.k > D.k.min()].head(1)
    assert_alike(avg_slopes(loaded, new, [*"xkb"]), avg_slopes(fit, new, [*"xkb"]))
    with pytest.raises(RlinregError, match="every level of t"):
        avg_slopes(loaded, new)
    with pytest.raises(RlinregError, match="spread of x"):
        avg_comparisons(loaded, D, {"x": "sd"})


def test_incomplete_new_rows_are_reported():
    fit = lm("y ~ gap", D)
    with pytest.warns(RlinregWarning, match="missing values in 12 rows"):
        assert_alike(avg_predictions(fit, D), avg_predictions(fit))


def test_a_loaded_fit_takes_newdata(tmp_path):
    r.save(fitted("spline"), tmp_path / "fit.json")
    found = avg_slopes(r.load(tmp_path / "fit.json"), D)
    assert_alike(found, avg_slopes(fitted("spline")))
    assert str(pickle.loads(pickle.dumps(found))) == str(found)
    assert type(r.tidy(found)) is pd.DataFrame


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: avg_slopes(fitted("lm"), variables="xx"), "no variable of the model"),
        (lambda: avg_slopes(fitted("lm"), by="nowhere"), "nowhere"),
        (lambda: avg_slopes(fitted("lm"), wts="-w"), "wts must be"),
        (lambda: avg_slopes(fitted("lm"), wts="0 * w"), "no rows to average"),
        (lambda: avg_slopes(fitted("lm"), wts=True), "Name a column"),
        (lambda: avg_slopes(fitted("lmer"), vcov="HC3"), "need a sandwich"),
        (lambda: avg_slopes(r.linreg("y ~ x", D, ridge=1)), "no valid meaning"),
        (lambda: avg_slopes(fitted("lm"), variables=[[1]]), "names of columns"),
        (lambda: avg_slopes(fitted("lm"), df=pd.NA), "df must be"),
        (lambda: avg_slopes(lm("y ~ 1", D)), "no variable"),
        (lambda: avg_comparisons(fitted("lm"), variables={"a": ["lo", "top"]}), "has the levels"),
        (lambda: avg_comparisons(fitted("lm"), variables={"x": [1, 2, 3]}), "two values"),
        (lambda: avg_predictions(fitted("plm")), "Use avg_slopes"),
        (lambda: avg_slopes(r.plm("y ~ lag(x)", D, index=["id", "time"])), "lagged"),
        (lambda: avg_slopes(r.pcr("y ~ x + z", data=D)), r"avg_slopes\(\) has no method"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(RlinregError, match=message):
        call()

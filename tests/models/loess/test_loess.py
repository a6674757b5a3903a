import inspect
import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from contract import TABLE
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from r_answers import read_answers

import rlinreg as r
from rlinreg.models.loess.fit import loess
from rlinreg.models.loess.scatter import lowess
from rlinreg.plots import lowess as smoother

HERE, CARS = Path(__file__).parent, r.data("cars")


@pytest.mark.parametrize("case", read_answers(HERE / "answers.jsonl"))
def test_against_r(case):
    d = r.data(case["data"])
    fit = loess(case["formula"], d, **eval(f"dict({case['arguments']})"))  # noqa: S307
    assert_allclose(r.fitted(fit), case["fitted"])
    found = r.predict(fit, d.iloc[np.r_[:4, 6:9, 11:20]], se=True)
    assert_allclose([found.fit, found.se_fit], np.array([case["fit"], case["se"]], float))
    assert_allclose(found.df, case["df"])
    assert (
        str(r.summary(fit)).split("Number of Obs")[1] == case["summary"].split("Number of Obs")[1]
    )
    assert_allclose(r.anova(fit, r.update(fit, span=1)), np.array(case["anova"]["values"], float))


def test_a_direct_surface_is_weighted_least_squares():
    x, y, w = CARS.speed.to_numpy(), CARS.dist.to_numpy(), np.resize([1, 5, 0.2], 50)
    fit = loess("dist ~ speed", CARS, w, span=0.6, surface="direct")
    for point in (-3, 12, 17.5):
        gaps = np.abs(x - point)
        tricube = (1 - np.minimum(gaps / np.sort(gaps)[29], 1) ** 3) ** 3
        plain = np.polyfit(x - point, y, 2, w=np.sqrt(w * tricube))[-1]
        assert_allclose(r.predict(fit, point), plain)


def test_the_errors_are_those_of_a_linear_smoother():
    w, new = np.resize([1, 5, 0.2], 50), [4, 11.3, 25, 26]
    fit = loess("dist ~ speed", CARS, w)
    operator = [r.predict(r.update(fit, data=CARS.assign(dist=y)), new) for y in np.eye(50)]
    assert_allclose(
        r.predict(fit, new, se=True).se_fit, fit.s * np.sqrt(1 / w @ np.square(operator))
    )
    assert r.predict(fit, new).isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + z"])
def test_each_way_to_the_errors_agrees(formula):
    fit = loess(formula, TABLE)
    nearly_even = loess(formula, TABLE, 1 + 1e-12 * TABLE.w)
    assert_allclose(*(r.predict(each, TABLE[:9], se=True).se_fit for each in (fit, nearly_even)))
    assert_allclose(fit.x, TABLE[formula[4:].split(" + ")].squeeze())


def test_a_singular_local_fit_at_a_new_point_is_refused():
    x = np.r_[np.arange(20.0), 100, 100, 100, 100, 101, 102, 103, 104]
    fit = loess("y ~ x", {"x": x, "y": np.sin(x)}, span=0.25, surface="direct")
    with pytest.raises(r.DataError, match="too few distinct"):
        r.predict(fit, 59.5)


def test_a_surface_through_every_point_prints():
    x = np.arange(20.0) ** 1.5
    fit = loess("y ~ x", {"x": x, "y": np.sin(x)}, span=0.2)
    assert "Equivalent Number of Parameters: 20 " in str(fit)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + z"])
def test_units_order_and_weightless_rows_change_nothing(formula):
    def results(d, unit=1):
        fit = loess(formula, d, "w", family="symmetric")
        return [*r.fitted(fit)[TABLE.index] / unit, fit.enp, fit.n]

    weightless = TABLE.reindex([*TABLE.index, 99]).fillna({"x": 50, "z": 0, "y": 1e6, "w": 0})
    for d in (TABLE[::-1], weightless, TABLE.assign(x=TABLE.x * 1e-40, w=TABLE.w * 1e10)):
        assert_allclose(results(d), results(TABLE))
    for unit in (1e-12, 1e200):
        assert_allclose(results(TABLE.assign(y=TABLE.y * unit), unit), results(TABLE))


def test_each_generic_answers_or_refuses_by_name(tmp_path):
    fit = loess("y ~ x", TABLE)
    answers = {"anova", "augment", "fitted", "formula", "model_frame", "model_matrix", "nobs"}
    answers |= {"predict", "resid", "summary", "update", "weights"}
    generics = {getattr(r, name) for name in r.__all__ if hasattr(getattr(r, name), "dispatch")}
    for generic in generics - {getattr(r, name) for name in answers}:
        with pytest.raises(r.RlinregError, match="no method for a loess fit"):
            signature = inspect.signature(generic).parameters.values()
            generic(fit, *["x" for p in signature if p.default is p.empty and p.kind < 2][1:])
    with pytest.raises(r.RlinregError, match="no method for a loess fit"):
        r.save(fit, tmp_path / "fit.json")
    twin = pickle.loads(pickle.dumps(fit))
    assert repr(twin) == repr(fit)
    assert_allclose(r.predict(twin, TABLE) + r.resid(fit), TABLE.y)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([0, 1, 2, 3, 5, 8, 1e-9, 1e12]), max_size=30),
    st.floats(1e-3, 1),
    st.integers(0, 2),
    st.sampled_from(["gaussian", "symmetric"]),
)
def test_degenerate_data_is_fitted_or_refused(x, span, degree, family):
    with suppress(r.DataError):
        fit = loess("y ~ x", {"x": x, "y": [7] * len(x)}, span=span, degree=degree, family=family)
        assert_allclose(r.predict(fit, se=True).fit, 7, 1e-4)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x + g", {}, "numeric predictors"),
        ("y ~ 1", {}, "numeric predictors"),
        ("y ~ x", {"span": 0.05}, "takes 3 of the 60 rows"),
        ("y ~ fold", {}, "too few distinct"),
        ("y ~ I(0 * x)", {}, "just one value"),
        ("y ~ x", {"control": {"cell": 1}}, "'cell'"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(r.RlinregError, match=message):
        loess(formula, TABLE, **options)


@pytest.mark.parametrize("case", read_answers(HERE / "lowess.jsonl"))
@pytest.mark.parametrize("block", [100, smoother.BLOCK])
def test_lowess_against_r(case, block, monkeypatch):
    monkeypatch.setattr(smoother, "BLOCK", block)
    d = r.data("faithful")
    assert_allclose(lowess(d.eruptions, d.waiting[::-1], **case["options"]).y, case["y"])


def test_lowess_is_drawn_by_lines_and_drops_no_row():
    smooth = lowess(CARS)
    assert_allclose(lowess(CARS.speed * 2.0**-700, CARS.dist).y, smooth.y)
    assert_allclose(r.lines(smooth, ax=r.plot(CARS)).lines[-1].get_xydata(), smooth)
    with pytest.raises(r.DataError, match="missing or infinite in 1 row"):
        lowess([1, 2, 3], [1, np.nan, 2])

"""The d, p and q functions: R's answers from record_describing.R, far tails and conventions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from r_answers import read_answers

import rlinreg as r

ANSWERS = read_answers(Path(__file__).with_name("distributions.jsonl"))
quick = settings(max_examples=30, deadline=None, derandomize=True)


def floats(texts):
    return [float(text) for text in texts]


@pytest.mark.filterwarnings("ignore:.*not a whole number")
@pytest.mark.parametrize("case", ANSWERS, ids=lambda c: f"{c['f']}{c['parameters']}{c['flags']}")
def test_against_r(case):
    flags = {name.replace(".", "_"): flag for name, flag in case["flags"].items()}
    got = getattr(r, case["f"])(floats(case["x"]), *floats(case["parameters"]), **flags)
    tolerance = 1e-6 if len(case["x"]) == 3 else 1e-10
    noise = 1e-15 * (case["f"] in ("qt", "df", "dbeta"))
    np.testing.assert_allclose(got, floats(case["answer"]), rtol=tolerance, atol=noise)


# The logarithms are mpmath's, worked to 50 digits. R's is wrong for the binomial.
@pytest.mark.parametrize(
    ("name", "arguments", "log_p"),
    [
        ("pt", (-1e200, 50), -22930.9303045075),
        ("pt", (-300, 3000), -5155.886628570071),
        ("pchisq", (2e4, 3, 0, False), -9995.273997580127),
        ("pgamma", (1e-3, 900), -11443.45626547338),
        ("pgamma", (9.995e7, 1e8), -15.069149160729939),
        ("pf", (1e9, 4, 1200, None, False), -9005.291602739064),
        ("pbeta", (1e-4, 1100, 7), -10095.916813702239),
        ("pbinom", (19, 1e6, 0.01), -9914.486602622601),
        ("ppois", (2000, 5, False), -9998.637989444425),
        ("pchisq", (2e4, 3, 10, False), -9559.834022279128),
        ("pf", (1e30, 3, 40, 4, False), -1319.4276395172976),
        ("pbeta", (1e-4, 1100, 7, 5), -10098.416562339842),
        ("pt", (-3, 40, 9), -68.80383676207968),
        ("pnorm", (-141,), -9946.36774871654),
    ],
)
def test_far_tails_and_their_quantiles(name, arguments, log_p):
    got = getattr(r, name)(*arguments, log_p=True)
    assert got == pytest.approx(log_p, rel=1e-11)
    quantile = getattr(r, "q" + name[1:])(got, *arguments[1:], log_p=True)
    assert quantile == pytest.approx(arguments[0], rel=1e-10)


def test_small_quantiles_of_f_keep_their_digits():
    assert r.qf([1e-300, 1e-20], 2, 29) == pytest.approx([1e-300, 1e-20], rel=1e-12, abs=0)


@quick
@given(
    st.sampled_from(["norm", "t", "f", "chisq", "logis", "gamma", "beta", "lnorm"]),
    st.floats(40, 1e5),
    st.floats(40, 1e5),
    st.sampled_from([-1e4, -690.0, -100.0, -3.0, -1e-5, -1e-200]),
    st.booleans(),
)
def test_a_quantile_inverts_its_tail(name, a, b, log_p, lower):
    parameters = {"t": [a], "chisq": [a], "lnorm": [0, 2], "beta": [a + 2e3, b + 2e3]}
    parameters, flags = parameters.get(name, [a, b]), {"lower_tail": lower, "log_p": True}
    x = getattr(r, f"q{name}")(log_p, *parameters, **flags)
    assert getattr(r, f"p{name}")(x, *parameters, **flags) == pytest.approx(log_p, rel=1e-8, abs=0)


@quick
@given(st.integers(1, 300), st.floats(0.01, 0.99), st.booleans(), st.booleans())
def test_a_discrete_quantile_is_exact_at_its_edges(size, prob, lower, log):
    flags, counts = {"lower_tail": lower, "log_p": log}, np.arange(size)
    for p, q, parameters in (
        (r.pbinom, r.qbinom, (size, prob)),
        (r.ppois, r.qpois, (size * prob,)),
    ):
        edges = p(counts, *parameters, **flags)
        clear = (np.abs(edges) > 1e-300) & (edges < 1 - 1e-9)
        assert (q(edges[clear], *parameters, **flags) == counts[clear]).all()
        past = edges[clear] * (1 + (1e-12 if lower != log else -1e-12))
        assert (q(past, *parameters, **flags) == counts[clear] + 1).all()


def test_many_counts_give_what_each_does_alone():
    counts = np.arange(300) % 23 - 1
    for function in (r.dbinom, r.pbinom):
        alone = [function(count, 20, 0.3) for count in counts]
        np.testing.assert_allclose(function(counts, 20, 0.3), alone, rtol=1e-13)


@quick
@given(st.floats(-1, 7), st.floats(-1, 7), st.booleans())
def test_many_values_give_what_a_few_do(log_a, log_b, lower):
    a, b = 10**log_a, 10**log_b
    x = np.r_[np.nan, 0, np.inf, -1, 1e200, np.geomspace(1e-9, 1e3, 1995), np.linspace(-4, 4, 2000)]
    for function, parameters in ((r.pt, [a]), (r.pt, [np.inf]), (r.pf, [a, b]), (r.pbeta, [a, b])):
        few = [function(part, *parameters, lower_tail=lower) for part in np.split(x, 2)]
        many = function(x, *parameters, lower_tail=lower)
        np.testing.assert_allclose(many, np.concatenate(few), rtol=1e-8, atol=1e-300)


@quick
@given(st.floats(0, 6), st.floats(0, 6), st.booleans())
def test_many_quantiles_of_f_are_what_a_few_are(log_a, log_b, lower):
    p = np.r_[np.nan, 0, 1, 1e-300, 1 / (1 + np.exp(np.linspace(-12, 12, 3996)))]
    few = [r.qf(part, 10**log_a, 10**log_b, lower_tail=lower) for part in np.split(p, 2)]
    many = r.qf(p, 10**log_a, 10**log_b, lower_tail=lower)
    # With SciPy 1.13, the quantiles of F(1, 1) near 0 agree only to 3e-9.
    np.testing.assert_allclose(many, np.concatenate(few), rtol=1e-8)


def test_noncentral_densities_at_the_ends():
    got = [r.dchisq(0, 2, 3), r.dchisq(0, 1, 3), *r.dbeta([0, 1], 1, 1, 3), r.dt(0, np.inf, 2)]
    assert got == pytest.approx([np.exp(-1.5) / 2, np.inf, np.exp(-1.5), 2.5, r.dnorm(2)])


@pytest.mark.parametrize("name", sorted({case["f"] for case in ANSWERS}))
def test_a_missing_argument_gives_a_missing_result(name):
    for case in (case for case in ANSWERS if case["f"] == name):
        arguments = [1.0, *floats(case["parameters"])]
        for place in range(len(arguments)):
            assert np.isnan(getattr(r, name)(*arguments[:place], np.nan, *arguments[place + 1 :]))


def test_no_degrees_of_freedom_leave_no_evidence():
    assert r.pchisq(0, 0, lower_tail=False) == 1


def test_the_studentized_range():
    assert r.ptukey(3.5, [3, 5], [27, np.inf]) == pytest.approx([0.9495093194, 0.903661536])
    assert r.qtukey(0.95, 2, 9) == pytest.approx(2**0.5 * r.qt(0.975, 9))
    p = np.array([1e-200, 1e-9, 0.05, 0.5, 0.9999])
    upper = r.qtukey(p, 6, 12, lower_tail=False)
    np.testing.assert_allclose(r.ptukey(upper, 6, 12, lower_tail=False), p, rtol=1e-9)


def test_results_take_the_shape_and_labels_of_the_arguments():
    t = pd.Series([1.0, None, 2.0], list("abc"), name="t")
    dfs = pd.Series([30, 20, 10], list("cba"))
    wanted = pd.Series([r.pt(1, 10), np.nan, r.pt(2, 30)], t.index, name="t")
    pd.testing.assert_series_equal(r.pt(t, dfs), wanted)
    assert r.pgamma(1, 2, rate=dfs)["c"] == r.pgamma(1, 2, scale=1 / 30)
    assert r.dnorm(t.to_frame()).columns.tolist() == ["t"]
    assert type(r.qt(0.975, 5)) is float
    assert r.qt([[0.9], [0.95]], [1, 2, 3]).shape == (2, 3)
    assert r.qbinom([], 3, 0.5).shape == (0,)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (r.pt, (1, [0, 1])),
        (r.dnorm, (1, 0, [-1, 1])),
        (r.qnorm, ([1.5, 0.5],)),
        (r.pbinom, (-1, [2.5, 3], 0.5)),
        (r.qpois, (0, [-1, 1])),
        (r.punif, (9, [2, 0], 1)),
        (r.qchisq, (0.5, 3, [-1, 1])),
        (r.qtukey, (0.5, [1, 3], 9)),
    ],
)
def test_an_invalid_parameter_gives_nan_with_a_warning(function, arguments):
    with pytest.warns(r.RlinregWarning, match="NaNs produced"):
        assert np.isnan(function(*arguments)).tolist() == [True, False]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.pt([1, 2, 3, 4], [1, 2]), "never recycled"),
        (lambda: r.pt(pd.Series([1]), pd.Series([1], ["a"])), "paired by their labels"),
        (lambda: r.pt(pd.DataFrame(np.eye(2)), pd.Series([1, 2])), "a column at a time"),
        (lambda: r.pnorm("1"), "not text"),
        (lambda: r.pt(1, None), "df must be"),
        (lambda: r.pnorm(1, lower_tail="no"), "True or False"),
        (lambda: r.pnorm(1, lower=False), "lower_tail"),
        (lambda: r.pgamma(1, 2, 3, 4), "not both"),
        (lambda: r.ptukey(1, 3, 9, 2), "nranges"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(r.RlinregError, match=message):
        call()


def test_import_star_leaves_a_users_df_and_dt_alone():
    assert not {"df", "dt"} & set(r.__all__)

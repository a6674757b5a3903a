"""The classical tests against plain enumeration, under changes of the data, and on bad input."""

import itertools
import math
import pickle
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

import rlinreg as r
from rlinreg.classical import counts as counting
from rlinreg.classical.ranks import _exact_cdf, _order_statistic

pytestmark = pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
quick = settings(max_examples=40, deadline=None, derandomize=True)
TEETH, CARS = r.data("ToothGrowth"), r.data("cars")
small = st.lists(st.integers(-5, 5), min_size=1, max_size=5)
decimals = st.lists(st.integers(-99, 99).map(lambda k: k / 10), min_size=1, max_size=25)


def tables_like(rows, columns):
    if len(rows) == 1:
        yield [columns]
        return
    for first in itertools.product(*(range(min(each, rows[0]) + 1) for each in columns)):
        if sum(first) == rows[0]:
            for rest in tables_like(rows[1:], np.subtract(columns, first)):
                yield [first, *rest]


@quick
@given(st.integers(2, 3), st.integers(2, 4), st.integers(0, 10**6))
def test_fishers_p_value_sums_the_tables_that_are_no_likelier(height, width, seed):
    table = np.random.default_rng(seed).poisson(1.3, (height, width))

    def weight(cells):
        return math.prod(map(math.factorial, np.ravel(cells).tolist()))

    weights = [weight(each) for each in tables_like(table.sum(1), table.sum(0))]
    wanted = sum(1 / w for w in weights if w >= weight(table)) / sum(1 / w for w in weights)
    for same in (table, table.T, table[::-1]):
        assert r.fisher_test(same).p_value == pytest.approx(wanted, rel=1e-7)


def test_fishers_p_value_keeps_its_digits_far_into_the_tail():
    wanted = 6 * math.factorial(20) ** 3 / math.factorial(60)
    assert r.fisher_test(20 * np.eye(3)).p_value == pytest.approx(wanted, rel=1e-7, abs=0)


@pytest.mark.parametrize(
    "table", [[[3, 1], [1, 5]], [[86, 44], [29, 30]], [[900, 4000], [7, 3000]]]
)
def test_the_odds_ratio_and_its_limits_are_those_of_another_solver(table):
    test, wanted = r.fisher_test(table), stats.contingency.odds_ratio(table)
    found = [test.estimate, *test.conf_int]
    np.testing.assert_allclose(found, [wanted.statistic, *wanted.confidence_interval()], rtol=1e-7)
    assert "Note:" in str(test)


@quick
@given(small, small, st.sampled_from(["two.sided", "less", "greater"]))
def test_smirnovs_p_value_counts_the_splits_of_the_pooled_values(x, y, side):
    pooled = np.array(x + y)
    below = pooled[:, None] <= pooled

    def distance(chosen):
        first = np.isin(np.arange(len(pooled)), chosen)
        gaps = below[first].mean(0) - below[~first].mean(0)
        return {"greater": gaps, "less": -gaps}.get(side, np.abs(gaps)).max()

    every = np.array([distance(c) for c in itertools.combinations(range(len(pooled)), len(x))])
    test = r.ks_test(x, y, alternative=side)
    assert (test.statistic, test.p_value) == pytest.approx(
        (every[0], np.mean(every > every[0] - 1e-9))
    )


@quick
@given(decimals, decimals, st.floats(0, 1))
def test_order_statistics_are_found_without_forming_the_sums(a, b, share):
    a, b = np.sort(a), np.sort(b)
    every = np.sort(np.add.outer(a, b).ravel())
    place = int(share * (len(every) - 1))
    found = _order_statistic(a, b, np.zeros(len(a), dtype=int), place + 1)
    assert found == pytest.approx(every[place], abs=1e-12)
    walsh = np.sort(np.add.outer(a, a)[np.triu_indices(len(a))])
    place = int(share * (len(walsh) - 1))
    found = _order_statistic(a, a, np.arange(len(a)), place + 1)
    assert found == pytest.approx(walsh[place], abs=1e-12)


@pytest.mark.parametrize(("m", "n"), [(1, 1), (1, 6), (7, 3), (32, 33), (90, 110)])
def test_the_exact_rank_sum_has_its_known_moments(m, n):
    chances, values = np.diff(_exact_cdf(m, n), prepend=0), np.arange(m * n + 1) - m * n / 2
    moments = [chances.sum(), chances @ values, chances @ values**2]
    assert moments == pytest.approx([1, 0, m * n * (m + n + 1) / 12], rel=1e-11, abs=1e-8)


@quick
@given(st.integers(0, 10**6), st.sampled_from([2.0**-30, 1, 2.0**30]), st.sampled_from([0, 2**20]))
def test_units_origin_and_row_order_change_nothing(seed, unit, origin):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"y": rng.integers(0, 40, 24), "x": rng.normal(size=24), "g": [*"ab"] * 12})
    moved = d.assign(y=(d["y"] + origin) * unit).sample(frac=1, random_state=seed)
    tests = [r.t_test, r.var_test, r.wilcox_test, r.ks_test, r.kruskal_test, r.oneway_test]
    for test in [*tests, r.bartlett_test, r.leveneTest, r.cor_test]:
        formula = "~ x + y" if test is r.cor_test else "y ~ g"
        before, after = (r.tidy(test(formula, each))["p.value"][0] for each in (d, moved))
        assert after == pytest.approx(before, rel=1e-6)


@quick
@given(decimals, st.sampled_from([0.5, 0.9, 0.99]))
def test_the_t_interval_ends_where_the_test_begins_to_reject(x, level):
    assume(len(set(x)) > 1)
    for limit in r.t_test(x, conf_level=level).conf_int:
        assert r.t_test(x, mu=limit).p_value == pytest.approx(1 - level)


def test_simulated_p_values_repeat_and_are_near_the_exact_ones():
    table = [[3, 1, 2], [1, 5, 2]]
    first, second = (r.fisher_test(table, simulate_p_value=True, B=20_000) for _ in range(2))
    assert first.p_value == second.p_value == pytest.approx(r.fisher_test(table).p_value, abs=0.015)
    test = r.chisq_test([7, 3], simulate_p_value=True, B=20_000)
    assert test.p_value == pytest.approx(r.binom_test(7, 10).p_value, abs=0.015)
    assert "df = NA" in str(test)
    test = r.chisq_test([[3, 1], [1, 3]], simulate_p_value=True, B=20_000)
    assert test.p_value == pytest.approx(34 / 70, abs=0.015)


def test_where_r_is_wrong_a_note_says_so():
    test = r.cor_test(range(10), range(10), method="spearman")
    assert test.p_value == pytest.approx(2 / math.factorial(10))
    assert "Note:" in str(test)
    test, fast = (
        r.t_test("Pair(dist, speed) ~ 1", CARS, subset="speed > 9"),
        CARS[CARS["speed"] > 9],
    )
    assert test.statistic == r.t_test(fast["dist"], fast["speed"], paired=True).statistic
    assert "Note:" in str(test)


def test_every_way_to_give_groups_agrees():
    wanted = r.kruskal_test("len ~ supp", TEETH).p_value
    samples = {name: part["len"] for name, part in TEETH.groupby("supp", observed=True)}
    parts = dd.from_pandas(TEETH, 3)
    foreign = pl.DataFrame({"len": TEETH["len"].tolist(), "supp": TEETH["supp"].tolist()})
    for found in (
        r.kruskal_test(TEETH["len"], TEETH["supp"][::-1]),
        r.kruskal_test(samples),
        r.kruskal_test("len ~ supp", parts, subset="dose > 0"),
        r.kruskal_test(parts["len"], parts["supp"]),
        r.kruskal_test(list(samples.values())),
        r.kruskal_test(pd.DataFrame(samples)),
        r.kruskal_test(TEETH, formula="len ~ supp"),
        r.kruskal_test("len ~ supp", foreign, subset=np.ones(60, dtype=bool)),
        r.kruskal_test(foreign["len"], foreign["supp"]),
        r.kruskal_test("y ~ g", env={"y": TEETH["len"], "g": TEETH["supp"]}),
    ):
        assert found.p_value == pytest.approx(wanted)


def test_tests_of_fits_are_those_of_their_variables():
    fit = r.lm("len ~ supp * factor(dose)", TEETH)
    cells = TEETH["supp"].astype(str) + TEETH["dose"].astype(str)
    for center in ("median", "mean", np.mean):
        wanted = r.leveneTest(TEETH["len"], cells, center).to_numpy()
        np.testing.assert_allclose(r.leveneTest(fit, center=center), wanted)
    trimmed = r.leveneTest(fit, center="mean", trim=0.1)["F value"].iloc[0]
    parts = [part for _, part in TEETH["len"].groupby(cells)]
    spreads = [abs(part - stats.trim_mean(part, 0.1)) for part in parts]
    assert trimmed == pytest.approx(stats.f_oneway(*spreads)[0])
    fits = r.lm("dist ~ 1", CARS), r.lm("speed ~ 1", CARS)
    assert r.var_test(*fits).statistic == pytest.approx(
        r.var_test(CARS["dist"], CARS["speed"]).statistic
    )


def test_labels_are_matched_and_kept():
    counts, p = pd.Series({"a": 18, "b": 55, "c": 27}), {"b": 0.5, "c": 0.3, "a": 0.2}
    assert r.chisq_test(counts, p=p).expected.to_dict() == pytest.approx(
        {"a": 20, "b": 50, "c": 30}
    )
    table = pd.crosstab(TEETH["supp"], TEETH["len"] > 20)
    assert list(r.chisq_test(table).stdres.index) == ["OJ", "VC"]
    assert r.prop_test(table).p_value == pytest.approx(r.chisq_test(table).p_value)
    assert (
        r.prop_test(table[False], table.sum(axis=1)[::-1].add([1, 0])).estimates["prop 2"]
        == 20 / 31
    )
    assert r.p_adjust({"u": 0.01, "v": np.nan, "w": 0.5}).dropna().to_dict() == {
        "u": 0.02,
        "w": 0.5,
    }
    assert r.cor_test(CARS["speed"], CARS["dist"][::-1]).estimate == pytest.approx(0.8068949)


def test_probabilities_follow_the_labels_of_the_trials():
    test = r.prop_test([5, 9], pd.Series({"a": 30, "b": 20}), {"b": 0.2, "a": 0.4})
    assert test.null_value.tolist() == [0.4, 0.2]


@pytest.mark.parametrize(
    ("x", "side", "limits", "level"),
    [
        ([1, 2, 4], "less", [-np.inf, 2.5], 0.6),
        ([1, 2, 4], "greater", [1, np.inf], 0.8),
        ([1, 2, 4, 9], "less", [-np.inf, 5.5], 0.8),
    ],
)
def test_a_small_sample_lowers_the_level_as_far_as_r_does(x, side, limits, level):
    test = r.wilcox_test(x, alternative=side, exact=False, conf_int=True)
    assert [*test.conf_int, test.conf_level] == pytest.approx([*limits, level])


def test_the_counts_of_table_are_taken():
    long, supp = TEETH["len"] > 20, TEETH["supp"]
    for test in (r.chisq_test, r.fisher_test):
        assert test(counting.table(supp, long)).p_value == pytest.approx(test(supp, long).p_value)
    first = int((~long).sum())
    assert r.prop_test(counting.table(long)).p_value == r.prop_test(first, 60).p_value
    assert r.binom_test(counting.table(long)).p_value == r.binom_test(first, 60).p_value
    assert r.chisq_test(counting.table(supp)).expected.to_dict() == {"OJ": 30, "VC": 30}


def test_a_result_pickles_and_keeps_a_level_as_text_in_html():
    test = r.t_test("y ~ g", {"y": [1, 2, 4, 8], "g": ["<b>", "<b>", "c", "c"]})
    assert pickle.loads(pickle.dumps(test)) == test
    assert test.estimate.to_dict() == {"mean in group <b>": 1.5, "mean in group c": 6}
    assert "<b>" not in test._repr_html_()
    assert "&lt;b&gt;" in test._repr_html_()


LONG = np.arange(2000.0)
REFUSED = [
    ("too few", lambda: r.t_test([1, np.nan])),
    ("too few", lambda: r.wilcox_test([], [1, 2])),
    ("too few", lambda: r.cor_test([1, 2], [2, 1])),
    ("constant", lambda: r.t_test([0.1] * 7)),
    ("constant", lambda: r.var_test([0.1] * 7, [1, 2])),
    ("constant", lambda: r.cor_test([0.1] * 3, [1, 2, 4])),
    ("constant", lambda: r.Box_test([0.1] * 7)),
    ("constant", lambda: r.leveneTest([0.1, 0.7, 0.2, 1.3], [*"aabb"])),
    ("values that differ", lambda: r.bartlett_test([[0.1] * 7, [1, 2]])),
    ("all equal", lambda: r.wilcox_test([1, 1], [1, 1])),
    ("all equal", lambda: r.wilcox_test([0, 0])),
    ("all equal", lambda: r.kruskal_test([[1, 1], [1]])),
    ("lengths differ", lambda: r.t_test([1, 2, 3], [1, 2], paired=True)),
    ("lengths differ", lambda: r.prop_test([1, 2], [5])),
    ("to_numpy", lambda: r.t_test(CARS["dist"][:25], CARS["dist"][25:], paired=True)),
    ("label", lambda: r.chisq_test({"a": 1, "b": 2}, p={"a": 0.5, "c": 0.5})),
    ("two levels", lambda: r.t_test("len ~ dose", TEETH)),
    ("two or more groups", lambda: r.kruskal_test("len ~ supp", TEETH, subset="supp == 'OJ'")),
    ("Pair", lambda: r.t_test("len ~ supp", TEETH, paired=True)),
    ("go with a formula", lambda: r.t_test(TEETH["len"], data=TEETH)),
    ("interaction", lambda: r.bartlett_test("len ~ supp + dose", TEETH)),
    ("~ x \\+ y", lambda: r.cor_test("dist ~ speed", CARS)),
    ("factor\\(dose\\)", lambda: r.leveneTest("len ~ dose", TEETH)),
    ("crossed", lambda: r.leveneTest("len ~ supp + factor(dose)", TEETH)),
    ("weights", lambda: r.leveneTest(r.lm("len ~ supp", TEETH, weights="dose"))),
    ("numbers", lambda: r.t_test(["a", "b", "c"])),
    ("durations", lambda: r.t_test(pd.to_timedelta([1, 2, 4], "D"))),
    ("factor", lambda: r.kruskal_test(CARS["dist"], CARS)),
    ("factor", lambda: r.chisq_test([[1, 2], [3, 4]], [1, 2])),
    ("infinite", lambda: r.t_test([1, 2, np.inf])),
    ("Rescale", lambda: r.cor_test([1e-200, 3e-200, 2e-200], [1, 2, 3])),
    ("Rescale", lambda: r.t_test("I(len * 1e120) ~ supp", TEETH)),
    ("one column", lambda: r.t_test(CARS)),
    ("in quotes", lambda: r.oneway_test(TEETH["len"], TEETH)),
    ("var_test", lambda: r.var_test(*[r.glm("dist ~ speed", r.poisson, CARS)] * 2)),
    ("name the other", lambda: r.chisq_test([[1, 2], [3, 4]], False)),
    ("resid", lambda: r.Box_test(r.lm("dist ~ speed", CARS))),
    ("negative", lambda: r.chisq_test([3, -1])),
    ("table\\(x\\)", lambda: r.chisq_test(TEETH["supp"])),
    ("margins", lambda: r.chisq_test(pd.crosstab(TEETH["supp"], TEETH["dose"], margins=True))),
    ("no counts", lambda: r.chisq_test([[1, 0, 2], [3, 0, 4]])),
    ("rescale_p", lambda: r.chisq_test([3, 4], p=[1, 2])),
    ("whole", lambda: r.fisher_test([[0.5, 1], [2, 3]])),
    ("2 x 2", lambda: r.fisher_test(np.eye(3), alternative="less")),
    ("more successes", lambda: r.prop_test(5, 3)),
    ("whole number", lambda: r.binom_test(5, 3)),
    ("from 0 to 1", lambda: r.p_adjust([0.5, 2])),
    ("rises from 0 to 1", lambda: r.ks_test([1, 2, 3], np.exp)),
    ("alternativ", lambda: r.ks_test([1, 2], [3, 4], alternativ="less")),
    ("exact=False", lambda: r.wilcox_test(LONG + 1, exact=True)),
    ("exact=False", lambda: r.wilcox_test(LONG, LONG + 0.5, exact=True)),
    ("exact=False", lambda: r.cor_test(LONG, LONG, method="kendall", exact=True)),
    ("exact=False", lambda: r.ks_test(LONG, LONG, exact=True)),
    ("simulate_p_value", lambda: r.fisher_test(np.full((6, 6), 300))),
]


@pytest.mark.parametrize(("cause", "call"), REFUSED)
def test_bad_input_is_refused_with_its_cause(cause, call):
    with pytest.raises(r.RlinregError, match=cause):
        call()


def test_importing_the_package_leaves_out_scipys_statistics():
    code = "import sys, rlinreg; sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

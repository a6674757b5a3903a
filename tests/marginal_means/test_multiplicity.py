import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from rlinreg.marginal_means.multiplicity.families import ADJUSTMENTS, Family
from rlinreg.marginal_means.multiplicity.multivariate_t import LargestT
from rlinreg.marginal_means.multiplicity.studentized_range import range_tail

quick = settings(max_examples=30, derandomize=True, deadline=None)
DFS = st.sampled_from([1, 2, 5.5, 40, 1e4, 1e8, math.inf])


@pytest.mark.parametrize(("means", "df"), [(3, 1), (5, 7), (21, 42), (300, 900), (4, math.inf)])
def test_the_studentized_range_is_scipy_s(means, df):
    q = [0.5, 3, 4.5, 7]
    assert_allclose(range_tail(q, means, df), stats.studentized_range.sf(q, means, df), atol=1e-9)


@quick
@given(st.floats(0, 45), DFS)
def test_the_integrals_give_the_t_distribution_s_tail_for_two_means(q, df):
    # Exactly two means skip the integrals.
    assert_allclose(range_tail(q, 2 + 1e-12, df), 2 * special.stdtr(df, -q / 2**0.5), rtol=1e-9)


def test_far_out_only_one_pair_differs_at_a_time():
    assert_allclose(range_tail(40, 10, 1e6), 90 * special.stdtr(1e6, -40 / 2**0.5), rtol=1e-9)
    assert_allclose(range_tail([0, np.inf, np.nan], 4, 9), [1, 0, np.nan], atol=1e-12)


@pytest.mark.parametrize("is_two_sided", [True, False])
@pytest.mark.parametrize("count", [2, 8])
def test_the_largest_t_has_dunnett_s_distribution(count, is_two_sided):
    def exact(t):
        def within(z):
            inside = special.ndtr(t * 2**0.5 - z) - is_two_sided * special.ndtr(-t * 2**0.5 - z)
            return math.exp(-z * z / 2) / math.sqrt(2 * math.pi) * inside**count

        return 1 - integrate.quad(within, -9, 9, epsabs=1e-13)[0]

    largest = LargestT(np.column_stack([np.ones(count), np.eye(count)]), is_two_sided)
    t = np.array([0.3 if is_two_sided else -0.3, 1.5, 2.5, 5])
    assert_allclose(largest.tail(t, math.inf), [*map(exact, t)], rtol=5e-3)
    if is_two_sided:
        got = range_tail(t * 2**0.5, count + 1, math.inf, from_control=True)
        assert_allclose(got, [*map(exact, t)], atol=1e-11)


@pytest.mark.parametrize(("count", "df"), [(2, 5), (5, 10), (12, 60)])
def test_dunnett_s_tail_is_that_of_the_largest_t_against_a_control(count, df):
    root, t = np.column_stack([np.ones(count), np.eye(count)]), np.array([1.0, 2.5, 4])
    wanted = Family("mvt", root, df).p_values(t)
    assert_allclose(Family("dunnettx", root, df).p_values(t), wanted, rtol=1e-2)
    far = range_tail(40, count + 1, 1e6, from_control=True)
    assert_allclose(far, 2 * count * special.stdtr(1e6, -40 / 2**0.5), rtol=1e-9)


def test_the_largest_t_of_all_pairs_is_the_studentized_range():
    root = np.array([np.subtract(*pair) for pair in combinations(np.eye(4), 2)])
    t = np.array([1.0, 2.5, 6])
    assert_allclose(LargestT(root, True).tail(t, 12), range_tail(t * 2**0.5, 4, 12), rtol=1e-3)


@quick
@given(st.sampled_from(ADJUSTMENTS), st.floats(0.05, 0.9999), DFS, st.integers(2, 6))
def test_an_interval_ends_where_its_test_turns(method, level, df, count):
    family = Family(method, np.column_stack([np.ones(count), np.eye(count)]), df)
    t = np.zeros(count)
    t[0] = family.multiplier(level)
    if method != "BY":
        assert family.p_values(t)[0] == pytest.approx(1 - level, rel=1e-6)


@given(
    st.sampled_from(["tukey", "sidak", "scheffe", "dunnettx", "bonferroni", "none"]),
    st.lists(st.sampled_from([2.5, 7, 40.25, math.inf]), min_size=3, max_size=3),
)
def test_each_row_of_a_family_takes_its_own_degrees_of_freedom(method, dfs):
    t, family = np.array([-0.5, 2.0, 3.5]), Family(method, np.eye(3), np.array(dfs))
    for row, df in enumerate(dfs):
        shared = Family(method, np.eye(3), df)
        assert_allclose(family.p_values(t)[row], shared.p_values(t)[row])
        assert_allclose(family.multiplier(0.9)[row], shared.multiplier(0.9))

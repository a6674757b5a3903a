"""The searches for subsets, against fitting every subset."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rlinreg.models.subsets.solver import branch_and_bound
from rlinreg.models.subsets.solver.branch_and_bound import estimated_work, exhaustive
from rlinreg.models.subsets.solver.sequential import BestSubsets, Candidates, backward, forward


def choice_of(x, y):
    width = x.shape[1]
    return Candidates.of(np.column_stack([x, y]), [], list(range(width)), np.full(width, 1e-7))


def rss_of(x, y, columns):
    """Infinite if the columns are not independent."""
    chosen = x[:, list(columns)]
    chosen = chosen / np.maximum(np.linalg.norm(chosen, axis=0), 1e-300)
    slopes, _, rank, _ = np.linalg.lstsq(chosen, y, rcond=1e-9)
    return np.sum((y - chosen @ slopes) ** 2) if rank == len(columns) else np.inf


def found(search, x, y, largest, count):
    choice = choice_of(x, y)
    leaders = BestSubsets(len(choice.columns), min(largest, len(choice.independent())), count)
    list(search(choice, leaders) or ())
    return [tuple(choice.columns[each]) for each in leaders.members]


@st.composite
def problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, width = draw(st.sampled_from([5, 12, 40])), draw(st.integers(3, 8))
    x = random.normal(size=(rows, width)) + draw(st.sampled_from([0, 1, 100])) * random.normal(
        size=(rows, 1)
    )
    for fault in draw(st.lists(st.sampled_from(["zero", "copy", "sum"]), max_size=2)):
        a, b, c = random.permutation(width)[:3]
        x[:, a] = {"zero": 0, "copy": -3 * x[:, b], "sum": x[:, b] + x[:, c]}[fault]
    slopes = random.normal(size=width) * random.integers(0, 2, width)
    y = x @ slopes + draw(st.sampled_from([0, 1e-6, 1, 10])) * random.normal(size=rows)
    return x * 10.0 ** random.integers(-6, 7, width), y


@settings(max_examples=80)
@given(problems(), st.integers(1, 8), st.sampled_from([1, 2, 5]))
def test_the_exhaustive_search_finds_the_best(problem, largest, count):
    x, y = problem
    subsets = found(exhaustive, x, y, largest, count)
    assert len(set(subsets)) == len(subsets)
    for size in range(1, largest + 1):
        every = [rss_of(x, y, each) for each in combinations(range(x.shape[1]), size)]
        best = sorted(filter(np.isfinite, every))[:count]
        got = [rss_of(x, y, each) for each in subsets if len(each) == size]
        assert_allclose(got, best, rtol=1e-5, atol=1e-20 * (y @ y))


@settings(max_examples=30)
@given(problems())
def test_each_step_forward_is_the_best_one(problem):
    x, y = problem
    before = ()
    for subset in found(forward, x, y, 8, 1):
        steps = [rss_of(x, y, [*before, j]) for j in range(x.shape[1]) if j not in before]
        assert set(before) < set(subset)
        assert_allclose(rss_of(x, y, subset), min(steps), rtol=1e-5, atol=1e-20 * (y @ y))
        before = subset


@settings(max_examples=30)
@given(problems())
def test_each_step_backward_is_the_best_one(problem):
    x, y = problem
    subsets = found(backward, x, y, 8, 1)
    for subset, before in pairwise(subsets):
        steps = [rss_of(x, y, each) for each in combinations(before, len(subset))]
        assert set(subset) < set(before)
        assert_allclose(rss_of(x, y, subset), min(steps), rtol=1e-5, atol=1e-20 * (y @ y))


def test_a_backward_search_that_updates_its_inverse_takes_the_best_steps():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(60, 45)) + 30 * rng.normal(size=(60, 1)), rng.normal(size=60)
    x[:, 1] = x[:, 0] + 1e-3 * rng.normal(size=60)
    subsets = found(backward, x, y, 45, 1)
    assert len(subsets) == 45
    for subset, before in pairwise(subsets):
        assert subset == min(combinations(before, len(subset)), key=lambda some: rss_of(x, y, some))


@pytest.mark.parametrize("cells", [500, 100_000])
def test_a_search_that_fills_its_pools_is_exact(cells, monkeypatch):
    monkeypatch.setattr(branch_and_bound, "_BATCH_CELLS", cells)
    table = np.random.default_rng(0).normal(size=(20, 17)) + 1
    x, y = table[:, :-1], table[:, -1]
    subsets = found(exhaustive, x, y, 16, 12)
    for size in range(1, 16):
        every = np.array([[*each, 16] for each in combinations(range(16), size)])
        rss = np.linalg.qr(table.T[every].mT, mode="r")[:, -1, -1] ** 2
        best = [tuple(each[:-1]) for each in every[rss.argsort()[:12]]]
        assert [each for each in subsets if len(each) == size] == best


def test_of_tied_subsets_the_earlier_columns_win():
    a, b, y = np.random.default_rng(0).normal(size=(3, 30))
    x = np.column_stack([a, b, 7 * a, b / 3, a / 10])
    for search in (exhaustive, forward, backward):
        assert found(search, x, y + 5 * a, 2, 1) == [(0,), (0, 1)]


def test_the_estimate_is_near_the_work_that_is_done():
    table = np.random.default_rng(0).normal(size=(200, 35))
    choice, leaders = choice_of(table[:, :-1], table[:, -1]), BestSubsets(34, 34, 1)
    work = sum(exhaustive(choice, leaders))
    assert work / 4 < estimated_work(choice, leaders, np.inf) < 4 * work

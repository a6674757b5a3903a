"""Each route to two-way effects, against least squares on the dummies."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.groups import Groups
from rlinreg.models.panel.solver.absorption import Effects
from rlinreg.models.panel.solver.two_way import TwoWay


def effects_of(i, t, weights=None):
    numbered = [np.unique(codes, return_inverse=True) for codes in (i, t)]
    return Effects([Groups(codes, len(levels), weights) for levels, codes in numbered])


def chain(links, length=3):
    i = np.repeat(np.arange(links), length)
    return i, i + np.tile(np.arange(length), links)


def scattered(share, seed=0):
    return np.nonzero(np.random.default_rng(seed).random((200, 120)) < share)


def twice(i, t):
    return np.append(i, i + 1000), np.append(t, t + 1000)


def chain_on_a_tangle():
    (i, t), (j, s) = scattered(0.02), chain(150, 2)
    return np.append(i, j + 200), np.append(t, s + t.max())


SHAPES = {
    "full": scattered(0.3),
    "full, in two parts": twice(*np.nonzero(np.tri(9, 20))),
    "sparse": scattered(0.05),
    "in many parts": scattered(0.008),
    "chains": twice(*chain(150)),
    "a chain on a tangle": chain_on_a_tangle(),
}


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_residuals_and_the_rank_are_those_of_the_dummies(shape, is_weighted):
    (i, t), rng = SHAPES[shape], np.random.default_rng(1)
    weights = rng.uniform(0.1, 10, len(i)) if is_weighted else None
    roots = np.sqrt(weights)[:, None] if is_weighted else 1.0
    noise = rng.normal(size=len(i))
    columns = [noise, 1e-100 * noise, 0 * noise, np.sin(i) + t, np.where(i == i[0], 1e6, noise)]
    matrix, effects = np.column_stack(columns), effects_of(i, t, weights)
    dummies = np.hstack([np.eye(groups.count)[groups.codes] for groups in effects.groupings])
    solved, _, rank, _ = np.linalg.lstsq(dummies * roots, matrix * roots, rcond=1e-9)
    wanted, norms = matrix - dummies @ solved, column_norms(matrix)
    effects.absorb(matrix, norms)
    assert effects.rank == rank
    assert (column_norms(matrix - wanted) <= 1e-11 * norms).all()


def test_a_long_chain_is_factored_in_memory_that_grows_with_its_rows(monkeypatch):
    i, t = chain(20_000)
    attempts, solve = [], TwoWay._conjugate_gradients
    monkeypatch.setattr(
        TwoWay, "_conjugate_gradients", lambda *given: attempts.append(given) or solve(*given)
    )
    effects_of(*chain(100)).coefficients(np.random.default_rng(0).normal(size=(300, 1)))
    attempts.clear()
    matrix = np.random.default_rng(0).normal(size=(len(i), 1))
    tracemalloc.start()
    effects = effects_of(i, t)
    effects.absorb(matrix, column_norms(matrix))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(attempts) == 1
    assert peak < 500 * len(i)
    for groups in effects.groupings:
        assert_allclose(groups.sums(matrix), 0, atol=1e-10)

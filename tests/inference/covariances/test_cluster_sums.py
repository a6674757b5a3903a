import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rlinreg.inference.covariances.cluster_sums import (
    cluster_sums,
    compressed_clusters,
    corrected_sums,
)
from rlinreg.linalg.tall import Stored, TallMatrix


def test_sums_over_several_blocks_are_those_of_the_whole():
    rng = np.random.default_rng(0)
    x, (e, w) = rng.normal(size=(9000, 100)), rng.uniform(size=(2, 9000))
    codes = rng.integers(0, 7, 9000)
    sums = cluster_sums(TallMatrix([Stored(x)], range(9000), w), e, codes, 8)
    assert_allclose(sums, np.eye(8)[codes].T @ (x * (e * w**0.5)[:, None]), atol=1e-9)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 999), st.integers(1, 4), st.integers(3, 40))
def test_corrected_sums_are_the_changes_from_leaving_each_cluster_out(seed, width, count):
    rng = np.random.default_rng(seed)
    basis, y = np.linalg.qr(rng.normal(size=(50, width)))[0], rng.normal(size=50)
    codes, beta = rng.integers(0, count, 50), basis.T @ y
    rows = np.column_stack([basis, y - basis @ beta])
    sums = corrected_sums(*compressed_clusters(rows, codes), 1, 1e-12)
    changes = beta - [np.linalg.lstsq(basis[codes != g], y[codes != g])[0] for g in set(codes)]
    assert_allclose(sums.T @ sums, changes.T @ changes, atol=1e-10)

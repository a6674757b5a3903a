"""The quick routes for large families, against their definitions."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlinreg import TukeyHSD, aov
from rlinreg.marginal_means.multiplicity.p_values import p_adjust


@given(st.lists(st.floats(1e-200, 1) | st.sampled_from([0, 0.01, 0.02, 0.03, 1]), max_size=8))
def test_hommel_is_the_largest_simes_p_value_of_any_set(values):
    p, expected = np.array(values, dtype=float), np.zeros(len(values))
    for size in range(1, len(p) + 1):
        for members in map(list, combinations(range(len(p)), size)):
            simes = size * (np.sort(p[members]) / np.arange(1, size + 1)).min()
            expected[members] = np.maximum(expected[members], simes)
    np.testing.assert_allclose(
        p_adjust(np.append(p, np.nan), "hommel"), [*expected, np.nan], rtol=1e-12
    )


@pytest.mark.parametrize("seed", range(4))
def test_tukey_compares_just_the_treatments_that_blocks_connect(seed):
    random = np.random.default_rng(seed)
    islands = random.permutation(np.arange(24) % 6)
    rows = [(t, 2 * island + side) for t, island in enumerate(islands) for side in (0, 1)]
    table = pd.DataFrame(rows, columns=["t", "block"]).astype("category")
    fit = aov("y ~ block + t", table.assign(y=random.normal(size=len(table))))
    first, second = np.triu_indices(len(islands), 1)
    is_compared = TukeyHSD(fit, "t").t["diff"].notna()
    assert is_compared.tolist() == (islands[first] == islands[second]).tolist()

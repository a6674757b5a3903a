"""The parameters of the random effects' covariances.

Each grouping factor has a root: a block-diagonal matrix, with a block for each term, whose square
is the covariance of a level's effects. The parameters are the entries of these roots. They are
symmetric rather than triangular, so no effect comes first, the parameters need no bounds, and a
singular covariance is an ordinary point.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats

# A root's eigenvalue below this is 0. It adds 1e-8 of itself to the variance of a level's mean.
SINGULAR = 1e-4
_FEW_LEVELS, _FEW_EFFECTS = 15, 300


class Pattern(NamedTuple):
    """For each factor: its terms' `blocks`, and its root's `derivatives` in every parameter."""

    blocks: list[list[slice]]
    derivatives: list[Floats]

    @staticmethod
    @cache
    def of(widths: tuple[tuple[int, ...], ...]) -> "Pattern":
        """From the widths of each factor's terms."""
        blocks = [[slice(*p) for p in pairwise(accumulate(each, initial=0))] for each in widths]
        entries = [
            (factor, i, j)
            for factor, each in enumerate(blocks)
            for block in each
            for i in range(block.start, block.stop)
            for j in range(block.start, i + 1)
        ]
        derivatives = [np.zeros((len(entries), sum(each), sum(each))) for each in widths]
        for place, (factor, i, j) in enumerate(entries):
            derivatives[factor][place, [i, j], [j, i]] = 1 if i == j else 0.5**0.5
        return Pattern(blocks, derivatives)

    @property
    def size(self) -> int:
        return len(self.derivatives[0])

    def roots(self, theta: Floats) -> list[Floats]:
        return [each.T @ theta for each in self.derivatives]

    def parameters(self, matrices: Sequence[Floats]) -> Floats:
        """The inverse of `roots`. It also turns derivatives in the roots into a gradient."""
        pairs = zip(self.derivatives, matrices, strict=True)
        return np.add.reduce([each.reshape(self.size, -1) @ m.ravel() for each, m in pairs])

    def roots_of(self, covariances: Sequence[Floats], least: float = 0.0) -> list[Floats]:
        """With no eigenvalue below `least`, and with 0 for any that is `SINGULAR`."""
        roots = [np.zeros_like(each) for each in covariances]
        for root, covariance, blocks in zip(roots, covariances, self.blocks, strict=True):
            for block in blocks:
                squares, vectors = np.linalg.eigh(covariance[block, block])
                values = np.sqrt(np.maximum(squares, least**2))
                root[block, block] = (vectors * (values * (values > SINGULAR))) @ vectors.T
        return roots

    def rounded(self, roots: Sequence[Floats], least: float = 0.0) -> list[Floats]:
        """The same for roots. A search needs a `least`, since it would stay at a variance of 0."""
        return self.roots_of([root @ root for root in roots], least)

    def further_starts(self, found: Sequence[Floats], levels: list[int]) -> list[list[Floats]]:
        """With few levels, or on the boundary, a small problem may have a higher maximum."""
        is_doubtful = min(levels) <= _FEW_LEVELS or is_singular(found)
        if not is_doubtful or np.dot(levels, [*map(len, found)]) > _FEW_EFFECTS:
            return []
        random, shape = np.random.default_rng(0), (min(4 * self.size, 12), self.size)
        thetas = random.normal(size=shape) * 10 ** random.uniform(-0.5, 1.7, shape)
        return [self.rounded(self.roots(theta), 0.1) for theta in thetas]


def is_singular(roots: Sequence[Floats], tol: float = SINGULAR) -> bool:
    return any(np.linalg.svd(root, compute_uv=False)[-1] <= tol for root in roots)

"""Find the columns that are independent enough to be solved from their cross-products."""

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.dense import cholesky, invert_upper, squared_norms

# Cross-products lose a factor of the inflation in accuracy, and Householder its square root.
MOST_INFLATION = 100.0


def submatrix(gram: Floats, columns: Integers) -> Floats:
    """The cross-products of just these columns."""
    return gram if len(columns) == len(gram) else gram[np.ix_(columns, columns)]


def well_conditioned(gram: Floats) -> Integers:
    """Columns among which no inflation factor passes the limit; none, if under half would be."""
    squares = gram.diagonal()
    none = np.empty(0, dtype=np.intp)
    if not np.isfinite(gram).all():
        return none
    # Smaller squares may have lost digits to underflow.
    columns = np.flatnonzero(squares > 1e-250)
    if 2 * len(columns) < len(gram):
        return none
    scale = squares[columns] ** -0.5
    correlation = submatrix(gram, columns) * scale * scale[:, None]
    # This small ridge makes aliased columns hugely inflated, where they would stop Cholesky.
    correlation.flat[:: len(columns) + 1] += 1e-9
    try:
        root = invert_upper(cholesky(correlation))
    except np.linalg.LinAlgError:
        return none
    inflation = squared_norms(root)
    is_kept = np.ones(len(columns), dtype=bool)
    # Taking a column out of the set changes the inverse by one outer product.
    removed = np.empty((0, len(columns)))
    while inflation[worst := inflation.argmax()] > MOST_INFLATION:
        if 2 * (len(columns) - len(removed) - 1) < len(gram):
            return none
        row = (root @ root[worst] - removed[:, worst] @ removed) / np.sqrt(inflation[worst])
        removed = np.vstack([removed, row])
        inflation -= row * row
        inflation[worst], is_kept[worst] = 0, False
    return columns[is_kept]

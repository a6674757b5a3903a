"""`Error()` in a formula, and the projection of the rows on each stratum that it names."""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import lru_cache, reduce

import numpy as np
import pandas as pd
import scipy

from rlinreg.arrays import Floats, Integers
from rlinreg.errors import FormulaError, LimitError, listing
from rlinreg.formula import syntax
from rlinreg.formula.parts import Extension
from rlinreg.formula.syntax import ONE, Call, Chain, Formula, Node
from rlinreg.formula.terms import Term, Terms, changed_terms, expand, label
from rlinreg.limits import CELLS
from rlinreg.linalg.groups import Groups

_MOST_CROSSED = 4000


class Strata(Extension):
    """The variables inside `Error()` only group the rows, and get no dummies."""

    def split(self, formula: Formula) -> list[Formula]:
        return [separated(formula)[0]]

    def groups(self, formula: Formula) -> dict[str, Node]:
        _, error, terms = separated(formula)
        return {f"Error {text}": node for text, node in terms.predictors.items()} if error else {}

    def respelled(self, written: Formula, parts: Sequence[Formula]) -> Formula:
        added = filter(None, [parts[0].right, separated(written)[1]])
        return Formula(written.left, syntax.joined("+", [*added]))

    def changed(self, old: Formula, change: Formula) -> Formula:
        return changed_terms(old, change).formula()


@lru_cache(maxsize=64)
def separated(formula: Formula) -> tuple[Formula, Node | None, Terms]:
    """The formula without its `Error()`, that call, and the terms inside it."""
    right = formula.right
    errors = [n for n in syntax.walk(right) if isinstance(n, Call) and n.function == "Error"]
    if not errors:
        return formula, None, expand(Formula(None, ONE))
    links: list[tuple[str, Node]] = [("+", right)]
    if isinstance(right, Chain) and right.links[0][0] in "+-":
        links = [("+", right.first), *right.links]
    if len(errors) > 1 or ("+", errors[0]) not in links or len(errors[0].arguments) != 1:
        raise FormulaError("Add one Error() to the terms, as in y ~ a * b + Error(subject / a).")
    links.remove(("+", errors[0]))
    first = links.pop(0)[1] if links and links[0][0] == "+" else ONE
    inside = expand(Formula(None, errors[0].arguments[0][1]))
    return Formula(formula.left, syntax.chain(first, links)), errors[0], inside


def projections(
    columns: Floats, terms: Sequence[Term], codes: Mapping[str, Integers]
) -> Iterator[tuple[str, int, Floats]]:
    """Each stratum's name, its dimension, and the part of the columns that lies in it.

    A stratum is what its term's cells add to those of the terms before it.
    """
    rank, rows = 0, len(columns)
    for count, term in enumerate(terms, 1):
        so_far = [set(each) for each in terms[:count]]
        finest = [each for each in so_far if not any(each < other for other in so_far)]
        explained, total = _projected(columns, finest, codes)
        if total > rank:
            yield label(term) or "(Intercept)", total - rank, explained
        columns, rank = columns - explained, total
    if rank < rows:
        yield "Within", rows - rank, columns


def _projected(
    columns: Floats, terms: list[set[str]], codes: Mapping[str, Integers]
) -> tuple[Floats, int]:
    """The projection on the terms' cells, and its rank.

    The factors that all the terms share, such as the subject, divide it into small blocks.
    """
    rows, shared = len(columns), set.intersection(*terms)

    def cells(names: Set[str]) -> Integers:
        parts = [codes[name] for name in sorted(names)]
        return reduce(lambda a, b: pd.factorize(a * rows + b)[0], parts, np.zeros(rows, np.intp))

    blocks = cells(shared)
    count = int(blocks.max()) + 1
    if len(terms) == 1:
        return Groups(blocks, count).means(columns)[blocks], count
    # Each row has one dummy for each term, among the `width` of its block.
    within = np.column_stack([cells(term - shared) for term in terms])
    *edges, width = np.cumsum(within.max(axis=0) + 1).tolist()
    within[:, 1:] += edges
    if width > _MOST_CROSSED or count * width**2 > CELLS:
        raise LimitError(
            f"Error() crosses too many levels of {listing(sorted(set.union(*terms) - shared))}. If "
            "one factor is nested in another, write Error(outer / inner). Otherwise use lmer()."
        )
    places = blocks[:, None] * width + within
    pairs = places[:, :, None] * width + within[:, None, :]
    counts = np.bincount(pairs.ravel(), minlength=count * width**2).reshape(count, width, width)
    values, vectors = np.linalg.eigh(counts)
    is_kept = values > 1e-11 * values[:, -1:]
    entries = np.ones(places.size), places.ravel(), np.arange(rows + 1) * len(terms)
    dummies = scipy.sparse.csr_array(entries, (rows, count * width))
    sums = vectors.mT @ (dummies.T @ columns).reshape(count, width, -1)
    effects = vectors @ (sums / np.where(is_kept, values, np.inf)[:, :, None])
    return dummies @ effects.reshape(count * width, -1), int(is_kept.sum())

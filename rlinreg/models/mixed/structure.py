"""The random effects of a model: its terms, their grouping factors, and their columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, FormulaError, LimitError, RlinregError, listing, shortened
from rlinreg.fitting.preparation import Prepared
from rlinreg.fitting.recipe import Recipe
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.linalg.dense import column_norms, invert_upper, upper_factor
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.mixed.formula import Bar, group_key, separated
from rlinreg.models.mixed.groups import Grouping
from rlinreg.models.mixed.solver.covariances import Pattern

# The effects of every grouping factor but the largest share a dense matrix.
MOST_DENSE_EFFECTS = 12_000
MOST_EFFECTS_OF_A_LEVEL = 50


class RandomTerm(NamedTuple):
    """Its effects are these `columns` of those that each level of its `factor` has."""

    bar: Bar
    design: Design
    factor: int
    columns: slice


@dataclass(frozen=True, eq=False)
class Structure:
    """The terms are in R's order. Those with one grouping factor share it.

    The first of the `groupings` has the most effects. Each has one of the `bases`, which turns its
    terms' columns into ones that are orthonormal in an average level. Solvers work on those, and
    so never meet the predictors' units or origins.
    """

    terms: tuple[RandomTerm, ...]
    groupings: tuple[Grouping, ...]
    bases: tuple[Floats, ...]

    def terms_of(self, factor: int) -> list[RandomTerm]:
        return [term for term in self.terms if term.factor == factor]

    @cached_property
    def pattern(self) -> Pattern:
        by_factor = map(self.terms_of, range(len(self.groupings)))
        return Pattern.of(tuple(tuple(term.design.width for term in each) for each in by_factor))

    @property
    def counts(self) -> list[int]:
        return [each.count for each in self.groupings]

    @property
    def named(self) -> dict[str, int]:
        """Each grouping factor's place, in R's order."""
        return {term.bar.name: term.factor for term in self.terms}

    def columns(self, factor: int, frame: ModelFrame, rows: slice = slice(None)) -> Floats:
        """What multiplies the effects of each row's level, in the data's units."""
        blocks = [predictors(t.design, frame).read(rows) for t in self.terms_of(factor)]
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


def terms_in_order(recipe: Recipe, counts: dict[str, int]) -> tuple[list[RandomTerm], list[str]]:
    """The terms, and the names of their grouping factors, given how many levels each has."""
    pairs = list(zip(separated(recipe.written)[1], recipe.further, strict=True))
    if any(counts[a.name] < counts[b.name] for (a, _), (b, _) in pairwise(pairs)):
        pairs = sorted(pairs, key=lambda pair: counts[pair[0].name])[::-1]
    widths, spans = {bar.name: 0 for bar, _ in pairs}, []
    for bar, part in pairs:
        spans.append(slice(widths[bar.name], widths[bar.name] + part.design.width))
        widths[bar.name] += part.design.width
    names = sorted(widths, key=lambda name: -widths[name] * counts[name])
    terms = [
        RandomTerm(bar, part.design, names.index(bar.name), span)
        for (bar, part), span in zip(pairs, spans, strict=True)
    ]
    return terms, names


def grouping_keys(recipe: Recipe) -> dict[str, tuple[str, ...]]:
    return {bar.name: tuple(map(group_key, bar.factors)) for bar in separated(recipe.written)[1]}


def _levels(name: str, keys: tuple[str, ...], frame: ModelFrame) -> Grouping:
    return Grouping.of(name, keys, frame)[0]


def _triangle(design: Design, frame: ModelFrame) -> Triangle:
    return triangulate(predictors(design, frame, weighted=True))


def random_structure(model: Prepared) -> tuple[Structure, list[Integers] | None]:
    """The checked structure and, if the rows are in memory, their levels of each factor."""
    keys, rows = grouping_keys(model.recipe), model.rows
    if not keys:
        raise FormulaError(
            "The formula has no random term. Add one, as in y ~ x + (1 | g), or use lm() or glm()."
        )
    if len(keys) > 1 and not rows.are_in_memory:
        raise RlinregError(
            f"On Dask a mixed model takes one grouping factor, and this has {listing(keys)}. "
            "Bring its columns into memory with .compute()."
        )
    groupings, codes = {}, dict[str, Integers]()
    for name, each in keys.items():
        if rows.are_in_memory:
            groupings[name], codes[name] = Grouping.of(name, each, rows.whole(name))
        else:
            groupings[name] = rows.reduce(partial(_levels, name, each))
    terms, names = terms_in_order(model.recipe, {name: g.count for name, g in groupings.items()})
    widths = {term.bar.name: term.columns.stop for term in terms}
    _check_sizes([groupings[name] for name in names], widths)
    bases = [np.zeros((widths[name], widths[name])) for name in names]
    for term in terms:
        inverse = _inverse_root(term, rows.reduce(partial(_triangle, term.design)).unshifted())
        bases[term.factor][term.columns, term.columns] = (
            inverse * groupings[term.bar.name].count ** 0.5
        )
    structure = Structure(tuple(terms), tuple(groupings[name] for name in names), tuple(bases))
    return structure, [codes[name] for name in names] if codes else None


def _check_sizes(groupings: Sequence[Grouping], widths: dict[str, int]) -> None:
    for each in groupings:
        name = shortened(each.name)
        if each.count < 2:
            raise DataError(
                f"The grouping factor {name} has only one level in the rows used, so its variance "
                "cannot be estimated. Leave its terms out of the formula."
            )
        if widths[each.name] > MOST_EFFECTS_OF_A_LEVEL:
            raise LimitError(
                f"Each level of {name} has {widths[each.name]:,} effects, past the limit of "
                f"{MOST_EFFECTS_OF_A_LEVEL}. For a factor, write (1 | {name}/f), not (f | {name})."
            )
    if (dense := sum(len(g.sizes) * widths[g.name] for g in groupings[1:])) > MOST_DENSE_EFFECTS:
        raise LimitError(
            f"The grouping factors other than {shortened(groupings[0].name)} have {dense:,} "
            f"effects, past the limit of {MOST_DENSE_EFFECTS:,}. Drop a term, or merge some levels."
        )


def _inverse_root(term: RandomTerm, factor: Floats) -> Floats:
    upper = upper_factor(factor)
    adds = np.zeros(term.design.width, dtype=bool)
    adds[: len(upper)] = np.abs(upper.diagonal()) > 1e-11 * column_norms(upper)[: len(upper)]
    if not adds.all():
        raise DataError(
            f"In {shortened(term.bar.node.text)}, {term.design.names[int(adds.argmin())]} is 0 or "
            "a combination of the columns before it, so it has no variance of its own. Drop it."
        )
    return invert_upper(upper) * np.sign(upper.diagonal())

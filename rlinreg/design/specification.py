"""Decide R's coding of each term, and name its columns."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise, product
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import limits
from rlinreg.arrays import Floats
from rlinreg.design.variables import Variable
from rlinreg.errors import LimitError, shortened
from rlinreg.formula.terms import Term, Terms, label
from rlinreg.frame.factors import ABSORB
from rlinreg.frame.values import Kind

INTERCEPT = "(Intercept)"
# Loops fit one model many times, so codings and names are kept if they are no more than this.
_MOST_KEPT = 200


class CodedTerm(NamedTuple):
    """A term, with those of its factors that get a dummy for every level, not contrasts."""

    variables: Term
    dummies: frozenset[str] = frozenset()

    @property
    def label(self) -> str:
        return label(self.variables)


@dataclass(frozen=True, eq=False)
class Design:
    """The one definition of the design matrix, as plain data."""

    # A matrix that the user has built needs no building.
    is_of_formula: ClassVar[bool] = True

    intercept: bool
    variables: dict[str, Variable]
    terms: tuple[CodedTerm, ...]

    def suffixes(self, term: CodedTerm, text: str) -> Sequence[str]:
        """What follows a variable's name in each of the columns that it brings to a term."""
        variable = self.variables[text]
        if variable.levels is None or variable.contrast is None:
            return variable.columns
        levels = variable.levels.labels
        return levels if text in term.dummies else variable.contrast.column_names(levels)

    def coding(self, term: CodedTerm, text: str) -> Floats:
        """The columns that a factor brings to a term, with a row for each level."""
        variable = self.variables[text]
        assert variable.levels and variable.contrast
        count = len(variable.levels.labels)
        return np.eye(count) if text in term.dummies else variable.contrast.matrix(count)

    @cached_property
    def widths(self) -> list[int]:
        return [
            math.prod([len(self.suffixes(term, text)) for text in term.variables])
            for term in self.terms
        ]

    @cached_property
    def width(self) -> int:
        return self.intercept + sum(self.widths)

    @cached_property
    def spans(self) -> list[range]:
        """The columns of each term."""
        edges = accumulate(self.widths, initial=int(self.intercept))
        return [range(start, stop) for start, stop in pairwise(edges)]

    @property
    def times(self) -> dict[int, Variable]:
        """The columns that are made from a time, and that variable."""
        times = {text: each for text, each in self.variables.items() if each.unit}
        if not times:
            return {}
        return {
            column: times[text]
            for term, span in zip(self.terms, self.spans, strict=True)
            for text in term.variables
            if text in times
            for column in span
        }

    def labelled_spans(self) -> list[tuple[str, range]]:
        """Each term's label and columns."""
        return [(term.label, span) for term, span in zip(self.terms, self.spans, strict=True)]

    @cached_property
    def names(self) -> pd.Index:
        names = [INTERCEPT] if self.intercept else []
        for term in self.terms:
            parts = [[text + end for end in self.suffixes(term, text)] for text in term.variables]
            if len(parts) == 1:
                names += parts[0]
            else:
                # The first variable changes fastest.
                names += [":".join(cell[::-1]) for cell in product(*parts[::-1])]
        return name_index(names)

    def column_names(self, text: str) -> Sequence[str]:
        """Those of a numeric variable."""
        return [text + suffix for suffix in self.variables[text].columns]

    def check_size(self, rows: float) -> None:
        """Refuse a design whose triangular factor would not fit in memory."""
        # A matrix that the user already holds may be wider than any that a formula may make.
        too_wide = self.width > limits.COLUMNS + sum(
            len(v.columns) for v in self.variables.values()
        )
        if too_wide or min(rows, self.width) * self.width > limits.CELLS:
            width, term = max(zip(self.widths, self.terms, strict=True), key=lambda pair: pair[0])
            most = min(limits.COLUMNS, max(math.isqrt(limits.CELLS), int(limits.CELLS / rows)))
            raise LimitError(
                f"The design has {self.width:,} columns, past the limit of {most:,} for this many "
                f"rows. The widest term is {shortened(term.label)}, with {width:,}. Leave it out, "
                f"or merge some of its levels. {ABSORB}"
            )


def name_index(names: Sequence[str]) -> pd.Index:
    """An Index that shares nothing with any other."""
    if len(names) > _MOST_KEPT:
        return _index(tuple(names))
    # Picking from an Index copies it, several times quicker than making one.
    return _kept_index(tuple(names))[np.arange(len(names))]


def _index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names, dtype=np.dtype(object), tupleize_cols=False)


_kept_index = lru_cache(maxsize=64)(_index)


def code_terms(terms: Iterable[Term], intercept: bool, variables: dict[str, Variable]) -> Design:
    terms = tuple(terms)
    categorical = frozenset([text for text, each in variables.items() if each.levels])
    code = _kept_coded if len(terms) <= _MOST_KEPT else _coded
    return Design(intercept, variables, code(terms, intercept, categorical))


def _coded(
    terms: tuple[Term, ...], intercept: bool, categorical: frozenset[str]
) -> tuple[CodedTerm, ...]:
    """R's rule for which factors get contrasts, given terms in order of degree.

    A factor in a term gets contrasts if the rest of the term is empty or lies within an earlier
    term. Without an intercept, the very first factor gets dummies instead.
    """
    terms_with: defaultdict[str, set[int]] = defaultdict(set)
    earlier: set[Term] = set()
    needs_constant = not intercept
    coded = []

    def covered(rest: Term) -> bool:
        if not rest or rest in earlier:
            return True
        return bool(set.intersection(*sorted((terms_with[text] for text in rest), key=len)))

    for number, term in enumerate(terms):
        factors = [text for text in term if text in categorical]
        dummies = [f for f in factors if not covered(tuple(text for text in term if text != f))]
        if needs_constant and factors:
            dummies.append(factors[0])
            needs_constant = False
        coded.append(CodedTerm(term, frozenset(dummies)))
        earlier.add(term)
        for text in term:
            terms_with[text].add(number)
    return tuple(coded)


_kept_coded = lru_cache(maxsize=64)(_coded)


def coding_notes(design: Design) -> list[str]:
    """pandas orders every labelled column of a Stata file, so an ordered pair is seldom meant."""
    coded = {text for term in design.terms for text in term.variables if text not in term.dummies}
    pairs = {
        text: each.levels.labels
        for text, each in design.variables.items()
        if text in coded and each.kind is Kind.ORDERED
        if each.contrast and each.contrast.given is None and each.contrast.scheme == "poly"
        if each.levels and len(each.levels.labels) == 2
    }
    return [
        f"{text} is an ordered factor, so {text}.L is the difference of {high!r} from {low!r} over "
        f"sqrt(2). For the difference itself, write factor({text}, ordered = FALSE)."
        for text, (low, high) in pairs.items()
    ]


def design_of(terms: Terms, variables: dict[str, Variable], rows: float) -> Design:
    """The design of one part of a formula, if it is not too large for that many rows."""
    used = terms.predictors
    own = {text: each for text, each in variables.items() if text in used}
    design = code_terms(terms.terms, terms.intercept, own)
    design.check_size(rows)
    return design

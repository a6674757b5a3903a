"""Refuse to save a term that has learned so many values that they are a column of the data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlinreg.errors import DataError, shortened
from rlinreg.formula.syntax import Chain, Name, Node
from rlinreg.frame.factors import Levels
from rlinreg.frame.learning import Memory
from rlinreg.frame.model_frame import OUTCOMES
from rlinreg.frame.values import Value
from rlinreg.interface.model import Model

# With more levels than this share of the rows, most rows are alone in theirs.
_MOSTLY_DISTINCT = 3 / 4
# Up to this many values are a scale, such as the months. Past the second they are data.
_FEW, _MANY = 20, 1000
_ROWS_PER_VALUE = 5


def check_no_rows(fit: Model, nodes_of: Mapping[str, list[Node]], stored: Memory) -> None:
    """`nodes_of` has, for each variable of the formula, what new rows evaluate."""
    counts = {text: _count(value) for text, value in stored.summaries.items()}
    # The set after %in% has a check of its own.
    chains = {node.text for nodes in nodes_of.values() for node in nodes if isinstance(node, Chain)}
    for (text, _), fact in stored.facts.items():
        if not (text in chains and isinstance(fact, Value)):
            counts[text] = max(counts.get(text, 0), _count(fact))
    # Terms learn from the whole table, whatever the subset.
    index = fit.call.table.index
    rows = fit.tally.kept + fit.tally.dropped if index is None else len(index)
    columns, levels = _fitted_sizes(fit)
    for text, count in levels.items():
        _check(text, count, fit.tally.kept, count <= columns[text] + 2)
    time = next(reversed(stored.index), None)
    for text, nodes in nodes_of.items():
        count = max((counts.get(node.text, 0) for node in nodes), default=0)
        is_of_time = {node.name for node in nodes if isinstance(node, Name)} == {time}
        _check(text, count, rows, is_of_time or count <= columns.get(text, 0) + 2)
    if response := fit.recipe.written.left:
        _check(response.text, counts.get(OUTCOMES, 0), rows, is_structure=False)


def _count(fact: Any) -> int:
    """How many of the data's values a fact may hold."""
    if isinstance(fact, Levels):
        return len(fact.labels)
    if isinstance(fact, Value):
        return max(len(np.unique(fact.data)), len(fact.labels))
    return len(np.unique(fact)) if isinstance(fact, np.ndarray) else 0


def _fitted_sizes(fit: Model) -> tuple[dict[str, int], dict[str, int]]:
    """How many columns each variable has in the design, and how many levels each factor has."""
    columns: dict[str, int] = {}
    levels: dict[str, int] = {}
    for design in [fit.design, *(part.design for part in fit.recipe.further)]:
        for term in design.terms:
            for text in term.variables:
                columns[text] = max(columns.get(text, 0), len(design.suffixes(term, text)))
                if fitted := design.variables[text].levels:
                    levels[text] = len(fitted.labels)
    return columns, levels


def most_values(rows: int) -> float:
    """How many of a variable's values may be stored before they count as its data."""
    return max(min(_FEW, _MOSTLY_DISTINCT * rows), min(rows / _ROWS_PER_VALUE, _MANY))


def _check(text: str, count: int, rows: int, is_structure: bool) -> None:
    """A panel's periods, and levels or knots with a coefficient each, are the model's structure."""
    if is_structure:
        most = max(_FEW, _MOSTLY_DISTINCT * rows)
        way_out = "Most rows have a level to themselves, which gives them away. Group its values"
    else:
        most = most_values(rows)
        way_out = "Compute it as a column of numbers, and fit with that"
    if count > max(most, 2):
        raise DataError(
            f"Saving {shortened(text)} would store {count:,} values of the data, which has "
            f"{rows:,} rows. {way_out}."
        )

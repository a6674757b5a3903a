"""Pick out what new rows need from all that a fit captured and learned, which may hold rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.errors import DataError, shortened
from rlinreg.fitting.recipe import Recipe
from rlinreg.formula.syntax import Call, Chain, Name, Node, parts
from rlinreg.frame.columns import read_object
from rlinreg.frame.contrasts import Contrast
from rlinreg.frame.evaluate import ROW_BY_ROW
from rlinreg.frame.factors import Levels, as_factor
from rlinreg.frame.functions.coding import with_row_labels
from rlinreg.frame.learning import Memory
from rlinreg.frame.model_frame import OUTCOMES
from rlinreg.frame.own_functions import OwnFunction
from rlinreg.frame.values import CODED, Kind, Value
from rlinreg.interface.model import Model
from rlinreg.rows.base import Absent
from rlinreg.saving.disclosure import check_no_rows
from rlinreg.saving.levels import without_unneeded_levels


@dataclass
class Needs:
    """`constants` are the user's own values, and `functions` the names of their functions."""

    memory: Memory
    constants: dict[str, Any] = field(default_factory=dict)
    functions: list[str] = field(default_factory=list)


def needs_of(fit: Model) -> Needs:
    recipe, memory = fit.recipe, fit.recipe.memory
    roots = [*recipe.spec.predictors.values(), *recipe.spec.offsets, recipe.spec.response]
    roots += recipe.extension.groups(recipe.written).values()
    nodes_of = {
        root.text: [*_evaluated(root, recipe)]
        for root in roots
        if root and _follows_rows(root, recipe)
    }
    nodes = [node for each in nodes_of.values() for node in each]
    texts = {OUTCOMES, *(node.text for node in nodes)}
    summaries = {text: _bare(each) for text, each in memory.summaries.items() if text in texts}
    # A variable's own fact is the names of its columns.
    learners = texts - summaries.keys() | {node.name for node in nodes if isinstance(node, Name)}
    facts = {key: fact for key, fact in memory.facts.items() if key[0] in learners}
    facts |= {key: _labels(fact) for key, fact in facts.items() if isinstance(fact, Value)}
    for node in nodes:
        if isinstance(node, Chain):
            facts.update(_sets(node, fit))
    facts = without_unneeded_levels(facts, nodes, recipe)
    needs = Needs(Memory(facts, summaries, memory.kinds, memory.units, memory.index))
    _add_constants(needs, nodes, recipe)
    if not isinstance(fit.rows, Absent):
        check_no_rows(fit, nodes_of, needs.memory)
    return needs


def _names(node: Node, recipe: Recipe) -> Iterator[str]:
    """Those that are read anew, since no summary stands for them."""
    if isinstance(node, Name):
        yield node.name
    elif node.text not in recipe.memory.summaries:
        for part in parts(node):
            yield from _names(part, recipe)


def _follows_rows(node: Node, recipe: Recipe) -> bool:
    return any(name not in recipe.constants for name in _names(node, recipe))


def _evaluated(node: Node, recipe: Recipe, is_paired: bool = False) -> Iterator[Node]:
    """The nodes that new rows use. A vector that was paired with the fitted rows is not one."""
    if isinstance(node, Name) and is_paired:
        given = recipe.constants
        if node.name not in given or read_object(given[node.name], node.name).size == 1:
            yield node
        return
    yield node
    below = parts(node)
    if node.text in recipe.memory.summaries:
        # A refit needs the probabilities. The arguments of other summaries are all data.
        is_quantile = isinstance(node, Call) and node.function.endswith("quantile")
        below, is_paired = _probabilities(node) if is_quantile else [], False
    elif _follows_rows(node, recipe):
        is_paired = _pairs_rows(node)
    for part in below:
        yield from _evaluated(part, recipe, is_paired)


def _probabilities(quantile: Any) -> list[Node]:
    arguments = enumerate(quantile.arguments)
    return [node for at, (key, node) in arguments if key.startswith("p") or (at, key) == (1, "")]


def _pairs_rows(node: Node) -> bool:
    if isinstance(node, Chain):
        return all(operator != "%in%" for operator, _ in node.links)
    return isinstance(node, Call) and node.function in ROW_BY_ROW


def _sets(chain: Chain, fit: Model) -> dict[tuple[str, int], Value]:
    """What stands after each %in%, without the order and the repeats of its values."""
    facts, sets = fit.recipe.memory.facts, {}
    index = fit.call.table.index
    lengths = {fit.tally.kept + fit.tally.dropped, None if index is None else len(index)}
    lists = [right for operator, right in chain.links if operator == "%in%"]
    for turn, right in enumerate(lists, 1):
        if not isinstance(members := facts.get((chain.text, turn)), Value):
            continue
        sets[chain.text, turn] = distinct = _distinct(members)
        is_column = _follows_rows(right, fit.recipe) or (
            members.size in lengths and any(_names(right, fit.recipe))
        )
        # Values that many rows share are like levels. A loaded fit has only those.
        if is_column and 2 * distinct.size > members.size and not isinstance(fit.rows, Absent):
            raise DataError(
                f"Saving {shortened(chain.text)} would store each row's value of "
                f"{shortened(right.text)}. Make the condition a column, and fit with that."
            )
    return sets


def _distinct(value: Value) -> Value:
    if value.kind not in CODED:
        return value.holding(np.unique(value.data, axis=0 if value.data.ndim > 1 else None))
    bare = _labels(value)
    return bare.holding(np.unique(bare.data))


def _bare(value: Value) -> Value:
    """An element of a column, as in name[1], without the labels of all the other rows."""
    return value if value.kind is Kind.ORDERED else _labels(value)


def _labels(value: Value) -> Value:
    """Likewise for a list of labels, in which not even an ordered factor's ranks count."""
    if value.kind not in CODED:
        return value
    factor = as_factor(value)
    return Levels.of(factor).without_unused().impose(factor)._replace(kind=value.kind)


def _arguments_of(nodes: list[Node], *functions: str) -> set[str]:
    calls = [node for node in nodes if isinstance(node, Call) and node.function in functions]
    return {part.name for each in calls for part in parts(each) if isinstance(part, Name)}


def _add_constants(needs: Needs, nodes: list[Node], recipe: Recipe) -> None:
    used = {node.name for node in nodes if isinstance(node, Name)}
    contrasts = _arguments_of(nodes, "C")
    # A refit reads their codes again.
    numbered = _arguments_of(nodes, "as.numeric", "as.integer", "as.double")
    for name, thing in recipe.constants.items():
        if isinstance(thing, OwnFunction):
            needs.functions.append(name.removesuffix("()"))
            continue
        value = read_object(thing, name)
        if name in contrasts and (rows := with_row_labels(Contrast(), thing).rows):
            data = value.data.reshape(value.size, -1)
            needs.constants[name] = pd.DataFrame(data, list(rows), list(value.labels) or None)
        elif name in used and name in recipe.spec.listed:
            needs.constants[name] = _distinct(value)
        elif name in used or (value.data.size == 1 and not name.startswith("(")):
            needs.constants[name] = value if name in numbered else _bare(value)

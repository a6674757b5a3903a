"""Leave out the levels that a call learned, and that no prediction can use.

A category outlasts its rows, so a table that was cut from a larger one names all of that one's.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from rlinreg.fitting.recipe import Recipe
from rlinreg.formula.syntax import Call, Constant, Name, Node
from rlinreg.frame.columns import read_object
from rlinreg.frame.factors import Levels, strings
from rlinreg.frame.model_frame import OUTCOMES
from rlinreg.frame.scope import function_key
from rlinreg.frame.values import CODED

Facts = dict[tuple[str, int], Any]

# These drop a factor's unused levels themselves.
_DROPPING = ("factor", "ordered", "as.ordered", "droplevels")


def without_unneeded_levels(facts: Facts, nodes: list[Node], recipe: Recipe) -> Facts:
    """`nodes` are all that new rows evaluate, each as often as it is written."""
    # None stands for the levels that occurred.
    wanted: dict[str, set[str] | None] = {
        node.text: None for node in nodes if _function(node, recipe) in _DROPPING
    }
    uses = Counter(node.text for node in nodes)
    for variable in recipe.design.variables.values():
        if variable.levels:
            wanted.update(_relabelled(variable.node, set(variable.levels.labels), uses, recipe))
    return {
        key: _pruned(fact, key[0], wanted) if isinstance(fact, Levels) else fact
        for key, fact in facts.items()
    }


def _function(node: Node, recipe: Recipe) -> str:
    """The name of our function that it calls, if it does."""
    if not isinstance(node, Call) or function_key(node.function) in recipe.constants:
        return ""
    return node.bare_function


def _relabelled(
    node: Node, fitted: set[str] | None, uses: Mapping[str, int], recipe: Recipe
) -> Iterator[tuple[str, set[str] | None]]:
    """The calls that only pass labels on to a predictor, which refuses all but the `fitted`."""
    # Elsewhere in the formula, as within as.numeric(), the levels' positions may count.
    if not isinstance(node, Call) or uses[node.text] > 1:
        return
    function, parts = _function(node, recipe), [part for _, part in node.arguments]
    if function == "interaction":
        fitted = None
    elif function == "relevel" and (first := _reference(parts[-1], recipe)) is not None:
        if fitted is None:
            return
        fitted = fitted | {first}
    elif function != "C" and (function not in _DROPPING or len(parts) > 1):
        return
    yield node.text, fitted
    for part in parts:
        yield from _relabelled(part, fitted, uses, recipe)


def _reference(node: Node, recipe: Recipe) -> str | None:
    """The level that `relevel` puts first, if it is given by name and not by position."""
    given = node.value if isinstance(node, Constant) else None
    if isinstance(node, Name) and node.name in recipe.constants:
        value = read_object(recipe.constants[node.name], node.name)
        given = strings(value, "ref")[0] if value.kind in CODED and value.size == 1 else None
    return given if isinstance(given, str) else None


def _pruned(levels: Levels, text: str, wanted: Mapping[str, set[str] | None]) -> Levels:
    if text == OUTCOMES:
        # If only one outcome occurred, the first level says whether that is failure.
        kept = levels.used if len(levels.used) > 1 else levels.used | {*levels.labels[:1]}
    elif text in wanted:
        kept = frozenset(wanted[text] or levels.used)
    else:
        return levels
    return levels._replace(used=kept).without_unused()._replace(used=kept & levels.used)

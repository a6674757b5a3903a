"""A model's frame as it would be had its formula learned only from some of the rows.

The knots of `ns(x, 3)` and the mean in `I(x > mean(x))` are part of what is fitted, so a training
fold must find its own. Factors keep the levels of the whole, or the folds would be other models.
"""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from rlinreg.arrays import Integers
from rlinreg.fitting.preparation import Prepared
from rlinreg.formula.syntax import Call, Name, Node, walk
from rlinreg.frame.factors import Levels
from rlinreg.frame.learning import Stage
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.table import DictTable
from rlinreg.frame.values import FACTORS
from rlinreg.rows.frames import FrameMaker

# Whatever these learn, they span the same columns, if the model has each term without them too.
_CHANGES_OF_BASIS = ("poly", "polym", "scale")
_ROW = Name("row", "(row)")


def relearned_variables(model: Prepared) -> list[Node]:
    """The predictors whose learned constants change the fit."""
    recipe = model.recipe
    facts = recipe.memory.facts.items()
    learned = {text for (text, _), fact in facts if not isinstance(fact, bool | Levels)}

    def matters(text: str, node: Node) -> bool:
        learners = [each for each in walk(node) if isinstance(each, Call) and each.text in learned]
        if not learners or recipe.design.variables[text].kind in FACTORS:
            return False
        is_basis = learners == [node] and learners[0].function in _CHANGES_OF_BASIS
        return not (is_basis and _has_margins(model, text))

    return [
        node for text, node in recipe.spec.predictors.items() if learned and matters(text, node)
    ]


def _has_margins(model: Prepared, text: str) -> bool:
    terms = {frozenset(term.variables) for term in model.design.terms}
    terms |= {frozenset()} if model.design.intercept else set()
    return all(term - {text} in terms for term in terms)


class Relearner:
    """Makes the frame of all the fitted rows, with the `variables` learned without some of them."""

    def __init__(self, model: Prepared, frame: ModelFrame, variables: list[Node]) -> None:
        recipe, call, size = model.recipe, model.call, frame.table_size
        self._variables, self._table, self._memory = variables, call.table, recipe.memory
        self._maker = FrameMaker(
            recipe.spec, call.captured, recipe.memory, Stage.TRAINING, recipe.design.variables
        )
        numbered = replace(
            self._maker,
            spec=replace(recipe.spec, extras=recipe.spec.extras | {_ROW.name: _ROW}),
            captured=call.captured | {_ROW.name: np.arange(size)},
            memory=deepcopy(recipe.memory),
        )
        self._positions = numbered(call.table).extras[_ROW.name].data.astype(np.intp)
        nodes = [each for node in variables for each in walk(node)]
        self._calls = {each.text for each in nodes if isinstance(each, Call)}
        evaluator = numbered.evaluator(call.table)
        given = {*call.table.names, *call.captured} - {*recipe.constants}
        names = [each for each in nodes if isinstance(each, Name) and each.name in given]
        self._constants = recipe.constants
        self._columns = {each.name: evaluator.value(each) for each in names}

    def without(self, held_out: Integers) -> ModelFrame:
        rows, whole = np.delete(self._positions, held_out), self._memory
        facts = {
            key: fact
            for key, fact in whole.facts.items()
            if key[0] not in self._calls or isinstance(fact, bool | Levels)
        }
        summaries = {
            text: each for text, each in whole.summaries.items() if text not in self._calls
        }
        maker = replace(self._maker, memory=replace(whole, facts=facts, summaries=summaries))
        training = DictTable({name: value.take(rows) for name, value in self._columns.items()})
        evaluator = replace(maker, captured=self._constants).evaluator(training)
        for node in self._variables:
            evaluator.value(node)
        return maker(self._table)

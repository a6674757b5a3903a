"""Evaluate a syntax tree by walking it. Only registered functions, and the user's own, are run."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from rlinreg import limits
from rlinreg.arrays import Integers
from rlinreg.elsewhere import SPECIAL_TERMS
from rlinreg.errors import (
    DataError,
    FormulaError,
    LimitError,
    RlinregError,
    listing,
    shortened,
    suggestion,
)
from rlinreg.formula import syntax
from rlinreg.formula.syntax import OMITTED, Call, Chain, Constant, Group, Name, Node, Unary
from rlinreg.frame import operators
from rlinreg.frame.contrasts import SCHEMES
from rlinreg.frame.factors import LabelMatch, as_factor
from rlinreg.frame.fitted_types import as_first_seen, as_fitted
from rlinreg.frame.functions.coding import with_row_labels
from rlinreg.frame.functions.registry import FUNCTIONS
from rlinreg.frame.functions.shifts import SHIFTS
from rlinreg.frame.learning import Learner, Memory, Stage, together
from rlinreg.frame.own_functions import OwnFunction, call_own
from rlinreg.frame.panel_index import IndexName
from rlinreg.frame.precision import NARROW_FLOATS, as_written, is_discretised
from rlinreg.frame.scope import Scope, is_row_sequence
from rlinreg.frame.unseen import NewLevels
from rlinreg.frame.values import CODED, Excess, Kind, Misuse, Value, text, vector

_CONSTANT_KINDS = {bool: Kind.LOGICAL, int: Kind.INTEGER, float: Kind.NUMBER}
_MATCHES = ("==", "!=", "%in%")
_NUMBERS = (Kind.NUMBER, Kind.INTEGER, Kind.LOGICAL)
# The functions that pair their arguments' elements, as arithmetic does.
ROW_BY_ROW = ("ifelse", "cbind", "pmin", "pmax", "atan2", "interaction", "poly", "polym")
# How alike an unknown function and a known one must be: sqr is near sqrt, but sort is not.
_NEAR = 0.8


def explained(misuse: Misuse, where: str, stage: Stage = Stage.TRAINING) -> RlinregError:
    """The error that the user sees, which says where in the R text the fault is."""
    error: type[RlinregError] = DataError if stage is Stage.PREDICTION else FormulaError
    if isinstance(misuse, Excess):
        error = LimitError
    ending = "" if str(misuse).endswith((".", "?")) else "."
    return error(f"In {shortened(where)}, {misuse}{ending}")


def fitted_rows_only(node: Node) -> Misuse:
    return Misuse(
        f"{shortened(node.text)} gives values for the fitted rows only, and none for a new row. "
        "Make it a column, and fit with that"
    )


def _picks_rows(node: Call) -> bool:
    if node.function == "[":
        return len(node.arguments) > 1 and node.arguments[1][1] != OMITTED
    return node.bare_function in ("head", "tail")


def _in_fitted_order(node: Name, table: Value, fitted: Sequence[str]) -> Value:
    """A table's columns, matched by their labels to those that were fitted."""
    given = table.labels
    if any(given.count(label) != 1 for label in fitted) or len(set(fitted)) < len(fitted):
        raise DataError(
            f"{shortened(node.text)} was fitted with the columns {listing(fitted)}, but newdata "
            f"gives it {listing(given)}. Give it one of each, or pass .to_numpy() to take its "
            "columns in order."
        )
    order = [given.index(label) for label in fitted]
    return table._replace(data=table.data[:, order], labels=tuple(fitted))


class Evaluator:
    def __init__(
        self, scope: Scope, memory: Memory, stage: Stage, new_levels: NewLevels | None = None
    ) -> None:
        self.scope = scope
        self.memory = memory
        self.stage = stage
        self.new_levels = new_levels
        self.partial: dict[tuple[str, int], Any] = {}
        self.longest_variable = 0
        self.sequence_cells = 0
        # Every node of the expressions that are evaluated together.
        self.nodes: Sequence[Node] = ()

    @cached_property
    def _index(self) -> dict[str, Name]:
        """The variables that index a panel, by name. They are remembered for new rows."""
        index = self.memory.index
        index.update({node.name: node for node in self.nodes if isinstance(node, IndexName)})
        return index

    def value(self, node: Node) -> Value:
        if isinstance(node, Name):
            # A variable that is read by itself, such as a cluster, may have any number of levels.
            return self._term(node) if self.nodes else self._variable(node)
        try:
            # R's arithmetic gives NaN and Inf quietly. The model frame deals with them.
            with np.errstate(all="ignore"):
                return self._within_cell_limit(self._compound(node))
        except Misuse as misuse:
            raise explained(misuse, node.text, self.stage) from None

    def _term(self, node: Name) -> Value:
        """As in R, the variables that index a panel are factors in its formula."""
        value = self._variable(node)
        if node.name not in self._index or isinstance(node, IndexName):
            return value
        try:
            return as_factor(value)
        except Misuse as misuse:
            raise explained(misuse, node.text, self.stage) from None

    def _operand(self, node: Node) -> Value:
        """An operator has no use for a factor, so year > 1980 reads the index as it was given."""
        return self._variable(node) if isinstance(node, Name) else self.value(node)

    def picked_rows(self, root: Node, count: int) -> Integers | None:
        """Which of `count` rows an expression such as log(y[-1]) keeps, if it picks from them."""
        for node in syntax.walk(root):
            if self._is_shortened_by_diff(node) and (size := self.value(node).size) > 1:
                picked = self.picked_rows(syntax.parts(node)[0], count)
                return (np.arange(count) if picked is None else picked)[-size:]
            if (
                isinstance(node, Call)
                and _picks_rows(node)
                and not self.scope.function(node.function)
            ):
                (_, source), *others = node.arguments[:2]
                if self.value(source).size == count and self.value(node).size > 1:
                    indexes = [(keyword, self.value(index)) for keyword, index in others]
                    pick = FUNCTIONS[node.bare_function]
                    rows = pick([("", vector(np.arange(count))), *indexes], self._learner(node))
                    return rows.data.astype(np.intp)
        return None

    def _is_shortened_by_diff(self, node: Node) -> bool:
        """Outside a panel, diff leaves the later row of each pair."""
        is_diff = isinstance(node, Call) and node.bare_function == "diff"
        return is_diff and not (self._index or self.scope.function("diff"))

    def varies_by_row(self, node: Node) -> bool:
        """Whether a value changes with the new rows, and is not a constant or a kept summary."""
        if isinstance(node, Name):
            return node.name not in self.scope.captured
        return node.text not in self.memory.summaries and any(
            map(self.varies_by_row, syntax.parts(node))
        )

    def _check_paired(self, nodes: Sequence[Node], values: Sequence[Value | None]) -> None:
        """Refuse to pair new rows with a vector that was written for the fitted ones."""
        if self.stage is Stage.PREDICTION and any(map(self.varies_by_row, nodes)):
            for node, value in zip(nodes, values, strict=True):
                if value and value.size > 1 and not self.varies_by_row(node):
                    raise fitted_rows_only(node)

    def _check_row_numbers(self, sides: Sequence[Node], values: Sequence[Value]) -> None:
        """In 1:n %in% out, and in 1:n == worst, the other side holds positions."""
        for node, value, other in zip(sides, values, sides[::-1], strict=True):
            if is_row_sequence(node):
                self.scope.check_positions(other, value.size, singles_out=True)

    def _check_labels(self, node: Chain, left: Value, right: Value) -> None:
        """Refuse k == 1 where 1 is no label of k, as when it is the code that a file stored."""
        factor, numbers = (left, right) if left.kind in CODED else (right, left)
        if factor.kind not in CODED or numbers.kind not in _NUMBERS:
            return
        # Under a name of its own, since new rows are not checked and a saved fit need not hold it.
        learn = Learner(f"labels of {node.text}", self.memory, self.stage, self.partial)
        learn(partial(LabelMatch.of, numbers), factor).check()

    def _within_cell_limit(self, value: Value) -> Value:
        """Sequences longer than the data are each limited, and this limits their total."""
        if value.size > self.longest_variable and self.stage is not Stage.PREDICTION:
            self.sequence_cells += value.size
            if self.sequence_cells > limits.CELLS:
                raise Excess(f"the formula's sequences pass the limit of {limits.CELLS:,} numbers")
        return value

    def _compound(self, node: Constant | Group | Unary | Chain | Call) -> Value:
        match node:
            case Constant(spelling, constant):
                if isinstance(constant, str):
                    return text(constant)
                if constant is None:
                    raise Misuse("there is no value")
                kind = Kind.MISSING if spelling == "NA" else _CONSTANT_KINDS[type(constant)]
                return vector(constant, kind)
            case Group(_, inner):
                return self.value(inner)
            case Unary(_, operator, operand):
                return operators.unary(operator, self._operand(operand))
            case Chain(_, _, links):
                sides = syntax.parts(node)
                result, *rest = together(self._operand, sides)
                if all(operator != "%in%" for operator, _ in links):
                    self._check_paired(sides, [result, *rest])
                if links[0][0] in _MATCHES:
                    self._check_row_numbers(sides[:2], [result, rest[0]])
                learn = self._learner(node)
                for (operator, _), right in zip(links, rest, strict=True):
                    if operator in _MATCHES and not self.scope.is_new:
                        self._check_labels(node, result, right)
                    result = operators.binary(operator, result, right, learn)
                return result
        return self._call(node)

    def _learner(self, node: Node) -> Learner:
        index = map(self._variable, self._index.values())
        return Learner(node.text, self.memory, self.stage, self.partial, index, self.new_levels)

    def _variable(self, node: Name) -> Value:
        value = self.scope.value(node)
        if value.kind is Kind.MATRIX and value.labels:
            value = self._by_labels(node, value)
        if value.unit in NARROW_FLOATS and is_discretised(node.name, self.nodes):
            value = as_written(value)
        if self.stage is Stage.PREDICTION:
            return as_fitted(node, value, self.memory)
        self.longest_variable = max(self.longest_variable, value.size)
        return as_first_seen(node, value, self.memory)

    def _by_labels(self, node: Name, table: Value) -> Value:
        key, facts = (node.name, 0), self.memory.facts
        if self.stage is not Stage.PREDICTION:
            facts.setdefault(key, table.labels)
        fitted = facts.get(key, table.labels)
        return table if fitted == table.labels else _in_fitted_order(node, table, fitted)

    def _call(self, node: Call) -> Value:
        if own := self.scope.function(node.function):
            return self._call_own(own, node)
        name = node.bare_function
        function = FUNCTIONS.get(name) or SHIFTS.get(name)
        if function is None:
            if name in SPECIAL_TERMS:
                raise FormulaError(f"{shortened(node.text)} is {SPECIAL_TERMS[name]}.")
            advice = suggestion(node.function.removeprefix("np."), FUNCTIONS, _NEAR)
            raise FormulaError(
                f"There is no function {shortened(node.function)!r} in formulas.{advice} "
                "Compute it in Python first and use that name, or pass your own function in env=."
            )
        if node.text in self.memory.summaries:
            return self.memory.summaries[node.text]
        nodes = syntax.parts(node)
        values = together(partial(self._argument, node), nodes)
        self._check_arguments(node, nodes, values)
        keywords = [
            keyword or (given.name if function.labelled and isinstance(given, Name) else "")
            for keyword, given in node.arguments
        ]
        result = function(list(zip(keywords, values, strict=True)), self._learner(node))
        # One element, as in t - t[1], is a constant to keep for prediction.
        is_element = self.stage is Stage.TRAINING and result.size == 1 and _picks_rows(node)
        if function.summary or is_element:
            self.memory.summaries[node.text] = result
        return self._with_labelled_contrast(result, nodes) if node.function == "C" else result

    def _with_labelled_contrast(self, factor: Value, arguments: Sequence[Node]) -> Value:
        """A value has no row labels, so those of C's matrix are read from its variable."""
        contrast = factor.contrast
        if contrast is None or contrast.given is None:
            return factor
        for node in arguments[1:]:
            if isinstance(node, Name):
                contrast = with_row_labels(contrast, self.scope.captured.get(node.name))
        return factor._replace(contrast=contrast)

    def _check_arguments(
        self, call: Call, nodes: Sequence[Node], values: Sequence[Value | None]
    ) -> None:
        if call.function in ROW_BY_ROW:
            self._check_paired(nodes, values)
        if call.function == "[" and values[0]:
            for index, value, count in zip(
                nodes[1:], values[1:], values[0].data.shape, strict=False
            ):
                if value and value.kind is not Kind.LOGICAL:
                    self.scope.check_positions(index, count)
        if (
            self.stage is Stage.PREDICTION
            and (_picks_rows(call) or self._is_shortened_by_diff(call))
            and any(map(self.varies_by_row, nodes[:1]))
        ):
            raise Misuse(
                "rows are picked from among the fitted ones, which says nothing of a new row. "
                "Make it a column, or choose the rows with subset=, and fit again"
            )

    def _argument(self, call: Call, node: Node) -> Value | None:
        if isinstance(node, Constant) and node.value is None:
            return None
        names_contrast = call.function == "C" and node is not call.arguments[0][1]
        if names_contrast and node.text.removeprefix("contr.") in SCHEMES:
            return text(node.text)
        return self._term(node) if isinstance(node, Name) else self.value(node)

    def _call_own(self, function: OwnFunction, node: Call) -> Value:
        nodes = syntax.parts(node)
        values = together(self.value, nodes)
        per_row = [
            value.size != 1 or self.scope.reads_columns(n)
            for n, value in zip(nodes, values, strict=True)
        ]
        return call_own(function, node, values, per_row, self.stage)

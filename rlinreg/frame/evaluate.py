"""Evaluate a syntax tree by walking it. Only registered functions, and the user's own, are run."""

from functools import partial
from typing import Any

import numpy as np

from rlinreg import limits
from rlinreg.errors import DataError, FormulaError, LimitError, RlinregError, shortened, suggestion
from rlinreg.formula.syntax import Call, Chain, Constant, Group, Name, Node, Unary
from rlinreg.frame import operators
from rlinreg.frame.contrasts import SCHEMES
from rlinreg.frame.factors import as_factor
from rlinreg.frame.functions import FUNCTIONS
from rlinreg.frame.learning import Learner, Memory, Stage, together
from rlinreg.frame.own_functions import OwnFunction, call_own
from rlinreg.frame.scope import Scope
from rlinreg.frame.values import FACTORS, TIMES, Excess, Kind, Misuse, Value, text, vector

_CONSTANT_KINDS = {bool: Kind.LOGICAL, int: Kind.INTEGER, float: Kind.NUMBER}


def explained(misuse: Misuse, where: str, stage: Stage = Stage.TRAINING) -> RlinregError:
    error: type[RlinregError] = DataError if stage is Stage.PREDICTION else FormulaError
    if isinstance(misuse, Excess):
        error = LimitError
    ending = "" if str(misuse).endswith((".", "?")) else "."
    return error(f"In {shortened(where)}, {misuse}{ending}")


def changed_type(node: Node, fitted: Kind, given: Kind) -> DataError:
    return DataError(
        f"{shortened(node.text)} was fitted as {fitted.value}, but newdata gives it as "
        f"{given.value}. Convert it to the type that it had in the fit."
    )


class Evaluator:
    def __init__(self, scope: Scope, memory: Memory, stage: Stage) -> None:
        self.scope = scope
        self.memory = memory
        self.stage = stage
        self.partial: dict[tuple[str, int], Any] = {}
        self.longest_variable = 0
        self.invented = 0

    def value(self, node: Node) -> Value:
        if isinstance(node, Name):
            return self._variable(node)
        try:
            # R's arithmetic gives NaN and Inf quietly. The model frame deals with them.
            with np.errstate(all="ignore"):
                return self._counted(self._compound(node))
        except Misuse as misuse:
            raise explained(misuse, node.text, self.stage) from None

    def _counted(self, value: Value) -> Value:
        """Sequences longer than the data are each limited, and this limits their total."""
        if value.size > self.longest_variable and self.stage is not Stage.PREDICTION:
            self.invented += value.size
            if self.invented > limits.CELLS:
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
                return operators.unary(operator, self.value(operand))
            case Chain(_, first, links):
                result, *rest = together(self.value, [first, *(right for _, right in links)])
                learn = self._learner(node)
                for (operator, _), right in zip(links, rest, strict=True):
                    result = operators.binary(operator, result, right, learn)
                return result
        return self._call(node)

    def _learner(self, node: Node) -> Learner:
        return Learner(node.text, self.memory, self.stage, self.partial)

    def _variable(self, node: Name) -> Value:
        value = self.scope.value(node)
        if self.stage is not Stage.PREDICTION:
            self.memory.kinds.setdefault(node.name, value.kind)
            self.longest_variable = max(self.longest_variable, value.size)
            return value
        fitted = self.memory.kinds.get(node.name, Kind.MISSING)
        if fitted is value.kind or fitted is Kind.MISSING:
            return value
        if value.missing().all():
            value = vector(np.full(value.size, np.nan), Kind.MISSING)
        elif fitted in TIMES or value.kind in TIMES:
            raise changed_type(node, fitted, value.kind)
        if fitted in FACTORS:
            # New data may give a factor's levels as plain text or numbers.
            return as_factor(value)._replace(kind=fitted)
        if fitted is Kind.TEXT and value.kind in FACTORS:
            return Value(value.data, Kind.TEXT, value.labels)
        return value

    def _call(self, node: Call) -> Value:
        if own := self.scope.function(node.function):
            return self._call_own(own, node)
        function = FUNCTIONS.get(node.function.rpartition("::")[2])
        if function is None:
            advice = suggestion(node.function.removeprefix("np."), FUNCTIONS)
            raise FormulaError(
                f"There is no function {shortened(node.function)!r} in formulas.{advice} "
                "Compute it in Python first, as in r = resid(fit), and use that name. Or pass "
                "your own function in env=."
            )
        if node.text in self.memory.summaries:
            return self.memory.summaries[node.text]
        values = together(partial(self._argument, node), [given for _, given in node.arguments])
        keywords = [
            keyword or (given.name if function.labelled and isinstance(given, Name) else "")
            for keyword, given in node.arguments
        ]
        result = function(list(zip(keywords, values, strict=True)), self._learner(node))
        if function.summary:
            self.memory.summaries[node.text] = result
        return result

    def _argument(self, call: Call, node: Node) -> Value | None:
        if isinstance(node, Constant) and node.value is None:
            return None
        names_contrast = call.function == "C" and node is not call.arguments[0][1]
        if names_contrast and node.text.removeprefix("contr.") in SCHEMES:
            return text(node.text)
        return self.value(node)

    def _call_own(self, function: OwnFunction, node: Call) -> Value:
        nodes = [argument for _, argument in node.arguments]
        values = together(self.value, nodes)
        per_row = [
            value.size != 1 or self.scope.reads_columns(n)
            for n, value in zip(nodes, values, strict=True)
        ]
        return call_own(function, node, values, per_row, self.stage)

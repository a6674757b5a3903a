"""What a fit has learned about its data: enough to turn new data into its design, and no rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from rlinreg.design.specification import Design
from rlinreg.errors import DataError, shortened
from rlinreg.fitting.arguments import read_per_row
from rlinreg.fitting.call import Call, Form
from rlinreg.formula import syntax
from rlinreg.formula.parts import Extension
from rlinreg.formula.syntax import Formula, Name, Node, walk
from rlinreg.formula.terms import Terms, other_columns
from rlinreg.frame.evaluate import Evaluator
from rlinreg.frame.learning import Memory, Pending, Stage
from rlinreg.frame.model_frame import FrameSpec, ModelFrame
from rlinreg.frame.references import resolve
from rlinreg.frame.scope import Scope, capture
from rlinreg.frame.table import Table
from rlinreg.rows.base import Rows
from rlinreg.rows.frames import FrameMaker
from rlinreg.rows.sources import is_partitioned, rows_of


class Part(NamedTuple):
    """One part of a formula. New data needs only the variables of the first."""

    terms: Terms
    design: Design


@dataclass(frozen=True, eq=False)
class Recipe:
    """`columns` are those on which the `written` formula's dot drew.

    `constants` are the captured variables that do not have a value for each row. `reader`
    turns a new table into rows.
    """

    form: Form
    written: Formula
    columns: Sequence[str]
    terms: Terms
    spec: FrameSpec
    memory: Memory
    constants: dict[str, Any]
    design: Design
    extension: Extension
    further: tuple[Part, ...]
    reader: Callable[[Table, FrameMaker], Rows] = field(default=rows_of, kw_only=True)

    @classmethod
    def of(
        cls,
        call: Call,
        columns: Sequence[str],
        parts: Sequence[Part],
        spec: FrameSpec,
        memory: Memory,
        constants: dict[str, Any],
    ) -> Self:
        (terms, design), *further = parts
        return cls(
            call.form,
            call.formula,
            columns,
            terms,
            spec,
            memory,
            constants,
            design,
            call.fitter.extension,
            tuple(further),
        )

    @property
    def parts(self) -> list[Part]:
        return [Part(self.terms, self.design), *self.further]

    @cached_property
    def formula(self) -> Formula:
        """The formula as written, with `.` spelled out."""
        pairs = zip(self.extension.split(self.written), self.parts, strict=True)
        parts = [self._spelled(each, part.terms) for each, part in pairs]
        return self.extension.respelled(self.written, parts)

    def _spelled(self, written: Formula, terms: Terms) -> Formula:
        if syntax.DOT not in syntax.walk(written.right):
            return written
        others = other_columns(written, self.columns)
        columns = [column for column in others if column.text in terms.variables]
        meaning = syntax.joined("+", columns or [syntax.ONE])
        return Formula(written.left, syntax.replace_dot(written.right, meaning))

    def new_rows(
        self,
        newdata: Any,
        weights: Any = None,
        env: Mapping[str, Any] | None = None,
        designs: Sequence[Design] = (),
        extras: Sequence[str] = (),
    ) -> Rows:
        """Other data as the design sees it, with NaN in any result for an incomplete row.

        It also gets the variables of any further `designs`, and those `extras` of the fit's.
        """
        table = self.form.open(newdata)
        if any(isinstance(node, Name) and node.name == "(offset)" for node in self.spec.offsets):
            raise DataError(
                "The offset was given as an array, so new data has none. Fit with R text, such as "
                'offset="log(exposure)", which can be computed from newdata.'
            )
        constants = dict(self.constants)
        node = read_per_row("weights", weights, table, constants)
        if node and isinstance(weights, str):
            node, captured = _new_weights(node, table, env)
            constants = captured | constants
        spec = replace(self._new_spec, weights=node) if node else self._new_spec
        variables = self.design.variables
        if designs or extras:
            variables = variables | {t: v for each in designs for t, v in each.variables.items()}
            predictors = {text: self.spec.predictors[text] for text in variables}
            spec = replace(
                spec, predictors=predictors, extras={k: self.spec.extras[k] for k in extras}
            )
        maker = FrameMaker(spec, constants, self.memory, Stage.PREDICTION, variables)
        return self.reader(table, maker)

    @cached_property
    def _new_spec(self) -> FrameSpec:
        predictors = {text: self.spec.predictors[text] for text in self.design.variables}
        return FrameSpec(predictors, self.spec.offsets, padded=True)

    def new_responses(self, table: Table) -> ModelFrame:
        """The formula's left side on other rows."""
        spec = FrameSpec({}, response=self.terms.response, padded=True)
        return FrameMaker(spec, self.constants, self.memory, Stage.PREDICTION)(table)


def _new_weights(
    node: Node, table: Table, env: Mapping[str, Any] | None
) -> tuple[Node, dict[str, Any]]:
    """The weights' expression and what it captures. Its summaries are of the new rows."""
    node, partitioned = resolve(node, table, env), is_partitioned(table)
    captured = capture(walk(node), table, env, {})
    stage = Stage.OUTLINE if partitioned else Stage.TRAINING
    try:
        value = Evaluator(Scope(table, captured, is_new=True), Memory(), stage).value(node)
    except Pending:
        raise DataError(
            f"The weights {shortened(node.text)} depend on all the rows of partitioned newdata. "
            "Compute them as a column first."
        ) from None
    if partitioned:
        return node, captured
    return Name(node.text, "(weights)"), {"(weights)": value}

"""Carry a request as far as its design and its rows: all that comes before solving."""

import math
from collections.abc import Sized
from dataclasses import dataclass, replace
from typing import Any

from rlinreg.design.specification import Design, code_terms
from rlinreg.design.variables import Variable, conformed
from rlinreg.errors import DataError, FormulaError, listing, suggestion
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Formula, Node
from rlinreg.formula.terms import Terms, expand, other_columns
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.leftovers import check_no_saved_index
from rlinreg.frame.model_frame import FrameSpec, Tally
from rlinreg.frame.new_text import new_weights
from rlinreg.frame.references import resolve, resolve_formula
from rlinreg.frame.scope import capture
from rlinreg.model.arguments import row_argument
from rlinreg.model.matrix_form import new_matrix_table
from rlinreg.model.partitions import DaskTable, Partitions, open_any_table, survey_partitions
from rlinreg.model.request import Request
from rlinreg.model.rows import FrameMaker, InMemory, Rows, Survey


@dataclass(frozen=True)
class Problem:
    """`constants` are the captured variables that do not have a value for each row."""

    request: Request
    terms: Terms
    spec: FrameSpec
    memory: Memory
    constants: dict[str, Any]
    design: Design
    rows: Rows

    @property
    def formula(self) -> Formula:
        """The formula as written, with `.` spelled out."""
        written = self.request.formula
        if syntax.DOT not in syntax.walk(written.right):
            return written
        others = other_columns(written, self.request.table.variables)
        columns = [column for column in others if column.text in self.terms.variables]
        meaning = syntax.joined("+", columns or [syntax.ONE])
        return Formula(written.left, syntax.replace_dot(written.right, meaning))

    def __getstate__(self) -> dict[str, Any]:
        # Columns and variables that the model does not use may be large, or private.
        table = self.request.table
        used = set(self.spec.names)
        narrow = table.only([name for name in table.names if name in used])
        lost = (*self.request.left_behind, *(name for name in table.names if name not in used))
        request = replace(self.request, table=narrow, env=None, left_behind=lost)
        return vars(self) | {"request": request}

    def new_rows(self, newdata: Any, weights: Any = None) -> Rows:
        """Other data as the design sees it, with NaN in any result for an incomplete row."""
        request, design = self.request, self.design
        if request.matrix_form:
            table: Any = new_matrix_table(request.matrix_form, newdata, design)
        else:
            table = open_any_table(newdata, "newdata", keep=False)
        if "(offset)" in request.captured:
            raise DataError(
                "The offset was given as an array, so new data has none. Fit with R text, such as "
                'offset="log(exposure)", which can be computed from newdata.'
            )
        constants = dict(self.constants)
        node = row_argument("weights", weights, table, constants)
        if node and isinstance(weights, str):
            node, captured = new_weights(node, table, request.env, isinstance(table, DaskTable))
            constants = captured | constants
        spec = FrameSpec(self.spec.predictors, self.spec.offsets, weights=node, padded=True)
        maker = FrameMaker(spec, constants, self.memory, Stage.PREDICTION, design.variables)
        if isinstance(table, DaskTable):
            return Partitions(table.needed_by(maker), maker)
        return InMemory(maker(table))


def prepare(request: Request) -> Problem:
    request = _resolved(request)
    table = request.table
    terms = expand(request.formula, table.variables if request.data_name else None)
    spec = _frame_spec(request, terms)
    check_no_saved_index(request.formula, table, spec)
    if request.left_behind and (lost := sorted({*spec.names} & {*request.left_behind})):
        raise DataError(
            f"A pickled fit keeps only the columns that it uses, so it has no {listing(lost)}. "
            "Give it the table again with update(fit, data=df)."
        )
    captured = capture(spec.nodes, table, request.env, request.captured)
    if captured or request.captured:
        request = replace(request, captured=captured)
    maker = FrameMaker(spec, request.captured, Memory(), Stage.TRAINING)

    rows: Rows
    if isinstance(table, DaskTable):
        survey = survey_partitions(table, maker)
        variables = _settled(survey, request, terms)
        maker = replace(maker, stage=Stage.PARTITION, variables=variables)
        rows, length = Partitions(table.needed_by(maker), maker), math.inf
    else:
        frame = maker(table)
        survey = Survey.of(spec, frame)
        variables = _settled(survey, request, terms)
        rows, length = InMemory(conformed(frame, variables)), frame.table_size

    design = code_terms(terms.terms, terms.intercept, variables)
    design.check_size(survey.tally.kept if survey.tally else math.inf)
    constants = _constants(request.captured, spec, length)
    return Problem(request, terms, spec, maker.memory, constants, design, rows)


def _resolved(request: Request) -> Request:
    """The request with plain variables for get(name), d[[name]] and their like."""
    table, env = request.table, request.env
    written = {name: getattr(request, name) for name in ("subset", "weights", "offset", "groups")}
    found: dict[str, Any] = {name: resolve(n, table, env) for name, n in written.items() if n}
    found["formula"] = resolve_formula(request.formula, table, env)
    is_plain = all(each == getattr(request, name) for name, each in found.items())
    return request if is_plain else replace(request, **found)


def _constants(captured: dict[str, Any], spec: FrameSpec, rows: float) -> dict[str, Any]:
    """The captured variables that new data need not supply, since they are no columns."""
    return {
        name: thing
        for name, thing in captured.items()
        if _is_scalar(thing) or len(thing) < rows or name in spec.listed
    }


def _is_scalar(thing: Any) -> bool:
    # An array of no dimensions claims to be sized, but has no length.
    return isinstance(thing, str) or not isinstance(thing, Sized) or getattr(thing, "ndim", 1) == 0


def check_tally(tally: Tally, request: Request) -> None:
    if tally.dropped and request.na_action == "fail":
        raise DataError(f"{tally.describe_missing()} {request.missing_advice()}")
    if tally.dropped and not tally.kept:
        raise DataError(f"No rows are left to fit. {tally.describe_missing()}")
    if not tally.kept:
        cause = "subset selects none" if request.subset else "the data is empty"
        raise DataError(f"There are no rows to fit: {cause}.")


def _frame_spec(request: Request, terms: Terms) -> FrameSpec:
    in_terms = {text for term in terms.terms for text in term}
    predictors = {text: node for text, node in terms.variables.items() if text in in_terms}
    offsets = (*terms.offsets, *filter(None, [request.offset]))
    spec = FrameSpec(
        predictors,
        offsets,
        response=terms.response,
        weights=request.weights,
        extras={"folds": request.groups} if request.groups else {},
        subset=request.subset,
        padded=request.na_action == "exclude",
    )
    evaluated = {node.text for node in spec.evaluated()}
    mentioned: list[Node] = [*terms.variables.values(), *request.auxiliary]
    auxiliary = tuple(node for node in mentioned if node.text not in evaluated)
    return replace(spec, auxiliary=auxiliary) if auxiliary else spec


def _settled(survey: Survey, request: Request, terms: Terms) -> dict[str, Variable]:
    if survey.tally:
        check_tally(survey.tally, request)
    chosen = {}
    for name, contrast in request.contrasts.items():
        text = name if name in terms.variables else syntax.spelled(name)
        if text in terms.variables and text not in survey.variables:
            continue  # Its terms were removed, as in y ~ . - group.
        if text not in survey.variables or not survey.variables[text].levels:
            factors = [each for each, variable in survey.variables.items() if variable.levels]
            advice = suggestion(name, factors) or f" Its factors are: {listing(factors) or 'none'}."
            raise FormulaError(
                f"contrasts names {name!r}, which is no factor of the model.{advice}"
            )
        chosen[text] = contrast
    rows = survey.tally.kept if survey.tally else 0
    settled = {text: v.settled(rows, chosen.get(text)) for text, v in survey.variables.items()}
    for text, each in settled.items():
        if each.levels and each.contrast and each.contrast.rows:
            settled[text] = each._replace(contrast=each.contrast.in_order(each.levels.labels))
    return settled

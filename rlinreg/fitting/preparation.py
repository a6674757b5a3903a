"""Carry a call as far as its recipe and its rows."""

import math
from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.design.specification import Design, design_of
from rlinreg.design.variables import Variable
from rlinreg.errors import DataError, FormulaError, listing, suggestion, warn
from rlinreg.fitting.call import Call
from rlinreg.fitting.plan import plan_of
from rlinreg.fitting.recipe import Part, Recipe
from rlinreg.formula import syntax
from rlinreg.formula.terms import Term, Terms, with_terms
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.model_frame import FrameSpec, Tally
from rlinreg.frame.references import resolve, resolve_formula
from rlinreg.frame.scope import capture
from rlinreg.frame.table import DictTable, read_presence
from rlinreg.frame.untidy_tables import check_no_saved_index
from rlinreg.rows.base import Rows
from rlinreg.rows.frames import FrameMaker, Survey
from rlinreg.rows.sources import learn_rows, narrowed

# Dates and timestamps lie far from an origin that means nothing, so only rounding may alias them.
_INSTANT_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class Prepared:
    """A model that lacks only its estimates."""

    call: Call
    recipe: Recipe
    rows: Rows

    @property
    def design(self) -> Design:
        return self.recipe.design

    @cached_property
    def tolerances(self) -> Floats:
        """For each column, the share of its norm below which it counts as aliased."""
        tolerances = np.full(self.design.width, self.call.tol)
        for column, time in self.design.times.items():
            if time.is_instant:
                tolerances[column] = min(self.call.tol, _INSTANT_TOLERANCE)
        return tolerances

    def with_design(self, design: Design) -> "Prepared":
        """The same rows, with their variables in other terms."""
        return Prepared(self.call, replace(self.recipe, design=design), self.rows)

    def with_terms(self, terms: Sequence[Term], source: Terms) -> "Prepared":
        """The model with some of the source's terms added, on none but its own rows."""
        formula = with_terms(self.recipe.formula, "+", terms, source)
        return prepare(self.call.with_formula(formula, self.recipe.spec.auxiliary))

    def __getstate__(self) -> dict[str, Any]:
        # Columns and variables that the model does not use may be large, or private.
        call, spec = self.call, self.recipe.spec
        used, checked = set(spec.names), spec.only_checked
        read = [name for name in call.table.names if name in used and name not in checked]
        table = narrowed(call.table, read, [name for name in checked if name in call.table])
        lost = [name for name in call.table.names if table is None or name not in read]
        gaps = {n: read_presence(call.captured[n], n).data for n in checked if n in call.captured}
        call = replace(
            call,
            table=table or DictTable({}),
            env=None,
            captured=call.captured | gaps,
            left_behind=(*call.left_behind, *lost, *gaps),
        )
        return vars(self) | {"call": call, "rows": self.rows.for_pickle()}


def prepare(call: Call, several_responses: bool = False) -> Prepared:
    call, table = _resolved(call), call.table
    columns = table.variables
    (terms, *others), joint, spec, warnings = plan_of(call, columns)
    spec = spec.with_several_responses if several_responses else spec
    for message in warnings:
        warn(message)
    check_no_saved_index(call.formula, table, spec)
    check_nothing_lost(call, spec)
    captured = capture(spec.nodes, table, call.env, call.captured)
    if captured or call.captured:
        call = call.but(captured=captured)
    maker = FrameMaker(spec, captured, Memory(), Stage.TRAINING)
    rows, survey = learn_rows(table, maker, partial(_coded_variables, call, joint))
    size = survey.tally.kept if survey.tally else math.inf
    design = call.form.named(design_of(terms, survey.variables, size))
    constants = _constants(captured, spec, survey.table_size)
    parts = [
        Part(terms, design),
        *(Part(each, design_of(each, survey.variables, size)) for each in others),
    ]
    recipe = Recipe.of(call, columns, parts, spec, maker.memory, constants)
    return Prepared(call, recipe, rows)


def _resolved(call: Call) -> Call:
    """The call with plain variables for get(name), d[[name]] and their like."""
    formula = resolve_formula(call.formula, call.table, call.env)
    per_row = {name: resolve(node, call.table, call.env) for name, node in call.per_row.items()}
    is_plain = formula == call.formula and per_row == call.per_row
    return call if is_plain else call.but(formula=formula, per_row=per_row)


def check_nothing_lost(call: Call, spec: FrameSpec) -> None:
    if not call.left_behind:
        return
    has_gaps = {name for name in spec.only_checked if name in call.table or name in call.captured}
    if lost := sorted({*spec.names} - has_gaps & {*call.left_behind}):
        raise DataError(
            f"A pickled fit keeps only the columns that it uses, so it has no {listing(lost)}. "
            "Give it the table again with update(fit, data=df)."
        )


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


def check_tally(tally: Tally, call: Call) -> None:
    if tally.dropped and call.na_action == "fail":
        keyword = "na_action" if "na_action" in call.fitter.defaults else "missing_action"
        raise DataError(
            f'{tally.describe_missing()} Fill them in, or pass {keyword}="omit" to drop those rows.'
        )
    if tally.dropped and not tally.kept:
        raise DataError(f"No rows are left to fit. {tally.describe_missing()}")
    if not tally.kept:
        cause = "subset selects none" if "subset" in call.per_row else "the data is empty"
        raise DataError(f"There are no rows to fit: {cause}.")


def _coded_variables(call: Call, terms: Terms, survey: Survey) -> dict[str, Variable]:
    """The predictors as they will be fitted, each factor with its levels and contrasts."""
    if survey.tally:
        check_tally(survey.tally, call)
    chosen = {}
    for name, contrast in call.contrasts.items():
        text = name if name in terms.variables else syntax.spelled(name)
        if text not in survey.variables and (
            call.keeps_unused_contrasts or text in terms.variables
        ):
            continue  # Its terms were removed, as in y ~ . - group.
        if text not in survey.variables or not survey.variables[text].levels:
            factors = [each for each, variable in survey.variables.items() if variable.levels]
            advice = suggestion(name, factors) or f" Its factors are: {listing(factors) or 'none'}."
            raise FormulaError(
                f"contrasts names {name!r}, which is no factor of the model.{advice}"
            )
        chosen[text] = contrast
    rows = survey.tally.kept if survey.tally else 0
    return {text: each.settled(rows, chosen.get(text)) for text, each in survey.variables.items()}

"""Give a fitted model's rows the variables that a later call names, such as `cluster`."""

from collections.abc import Mapping, Set
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.errors import FormulaError, listing, shortened
from rlinreg.fitting.arguments import read_per_row
from rlinreg.fitting.preparation import Prepared, check_nothing_lost
from rlinreg.formula import syntax
from rlinreg.formula.parser import parse_formula
from rlinreg.formula.syntax import Node
from rlinreg.formula.terms import expand
from rlinreg.frame import foreign
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.model_frame import FrameSpec
from rlinreg.frame.references import resolve
from rlinreg.frame.scope import capture
from rlinreg.frame.table import Table, open_table
from rlinreg.rows.base import Rows
from rlinreg.rows.extras import ExtraMaker
from rlinreg.rows.sources import extended_rows


def with_extras(model: Prepared, argument: str, given: Any) -> tuple[Rows, list[str]]:
    """The model's rows with the argument's variables among their `extras`, and the keys of those.

    `given` is R text such as "~ firm + year", an array, or a table or list of them. Each variable
    loses the rows that the fit lost, and must not be missing in any other.
    """
    call, spec, captured = model.call, model.recipe.spec, dict(model.call.captured)
    parts, nodes = _parts(argument, given, call.table), list[Node]()
    for number, part in enumerate(parts, 1):
        if isinstance(part, str):
            nodes += (resolve(node, call.table, call.env) for node in _variables(argument, part))
        else:
            name = f"{argument} {number}" if len(parts) > 1 else argument
            nodes += filter(None, [read_per_row(name, part, call.table, captured)])
    if not nodes:
        raise FormulaError(f'{argument} names no variable. Write it as in {argument}="~ name".')
    extras = {f"{argument}: {node.text}": node for node in nodes}
    check_nothing_lost(call, FrameSpec({}, extras=extras))
    spec = FrameSpec({}, response=spec.response, extras=extras, subset=spec.subset)
    captured = capture(spec.nodes, call.table, call.env, captured)
    # What these variables learn must not change the fit.
    memory = Memory(**{name: copy(part) for name, part in vars(model.recipe.memory).items()})
    maker = ExtraMaker(spec, captured, memory, Stage.TRAINING)
    return extended_rows(model.rows, call.table, maker), list(extras)


def _parts(argument: str, given: Any, table: Table) -> list[Any]:
    """A text or an array for each part of the argument."""
    if isinstance(given, pd.DataFrame):
        return [column for _, column in given.items()]
    if isinstance(given, Mapping):
        return list(given.values())
    if foreign.is_foreign_table(given):
        columns = open_table(given, argument)
        return [columns.column(name) for name in columns.names]
    if isinstance(given, np.ndarray) and given.ndim == 2:
        return list(given.T)
    if isinstance(given, Set) or (isinstance(given, np.ndarray) and given.ndim != 1):
        raise checks.refusal(argument, "an array with a value for each row", given)
    if isinstance(given, list | tuple):
        if all(isinstance(each, str) and each in table for each in given):
            return [syntax.spelled(each) for each in given]
        if all(map(pd.api.types.is_list_like, given)):
            return list(given)
    return [given]


def _variables(argument: str, text: str) -> list[Node]:
    formula = parse_formula(text if "~" in text else f"~ {text}")
    if formula.left or syntax.DOT in syntax.walk(formula.right):
        raise FormulaError(f'{argument} takes a plain list of variables, as in "~ firm + year".')
    terms = expand(formula)
    for term in terms.terms:
        if len(term) > 1:
            raise FormulaError(
                f"In {argument}, {shortened(':'.join(term))} could mean each of {listing(term)} "
                f"or their combinations. Write {' + '.join(term)} for the one, and "
                f"interaction({', '.join(term)}) for the other."
            )
    return [terms.variables[text] for (text,) in terms.terms]

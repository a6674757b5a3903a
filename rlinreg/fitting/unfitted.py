"""Variables apart from any estimate: a bare formula's design, and R's model frames."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import EXACT_INTEGERS
from rlinreg.design.specification import Design, design_of
from rlinreg.design.variables import Variable
from rlinreg.errors import DataError, FormulaError, listing
from rlinreg.fitting import arguments
from rlinreg.fitting.preparation import Prepared
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Node
from rlinreg.formula.terms import Terms, expand
from rlinreg.frame.contrasts import Contrast
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.model_frame import FrameSpec, ModelFrame
from rlinreg.frame.references import resolve_formula
from rlinreg.frame.scope import capture
from rlinreg.frame.table import Table
from rlinreg.frame.times import counted_in, on_the_clock
from rlinreg.frame.values import CODED, INSTANTS, Kind, Value
from rlinreg.rows.base import Rows
from rlinreg.rows.frames import FrameMaker, Survey
from rlinreg.rows.sources import is_partitioned, learn_rows


class BareFormula(NamedTuple):
    """A formula, which may be one-sided, with its data."""

    terms: Terms
    table: Table
    env: Mapping[str, Any] | None

    @classmethod
    def read(cls, formula: str, data: Any, env: Any) -> "BareFormula":
        (table, name), env = arguments.read_data(data), arguments.read_env("env", env)
        resolved = resolve_formula(arguments.read_formula("formula", formula), table, env)
        return cls(expand(resolved, table.variables if name else None), table, env)

    def coded(self, contrasts: dict[str, Contrast]) -> tuple[Design, Rows]:
        """Unlike a fit's, this design has a column for a level that does not occur, as R's has."""
        terms, used = self.terms, self.terms.predictors
        others = tuple(node for text, node in terms.variables.items() if text not in used)
        maker = _maker(FrameSpec(used, auxiliary=others), self.table, self.env, {})
        rows, survey = learn_rows(self.table, maker, partial(_with_every_level, contrasts))
        size = max(survey.tally.kept, 1) if survey.tally else math.inf
        return design_of(terms, survey.variables, size), rows

    def variables(self) -> pd.DataFrame:
        if is_partitioned(self.table):
            raise DataError("model_frame() needs the rows in memory. Call .compute() on the data.")
        maker = _maker(FrameSpec(self.terms.variables), self.table, self.env, {})
        return _as_table(maker(self.table), self.terms.variables)


def _maker(
    spec: FrameSpec, table: Table, env: Mapping[str, Any] | None, earlier: Mapping[str, Any]
) -> FrameMaker:
    return FrameMaker(spec, capture(spec.nodes, table, env, earlier), Memory(), Stage.TRAINING)


def _with_every_level(contrasts: dict[str, Contrast], survey: Survey) -> dict[str, Variable]:
    factors = [text for text, each in survey.variables.items() if each.levels]
    chosen = {n if n in factors else syntax.spelled(n): each for n, each in contrasts.items()}
    if strays := [name for name in chosen if name not in factors]:
        raise FormulaError(
            f"contrasts_arg names {listing(strays)}, which is no factor of the formula. Its "
            f"factors are: {listing(factors) or 'none'}."
        )
    settled = dict(survey.variables)
    for text in factors:
        found = settled[text]
        assert found.levels
        levels = found.levels._replace(used=frozenset(found.levels.labels))
        rows = survey.tally.kept if survey.tally else 0
        settled[text] = found._replace(levels=levels).settled(rows, chosen.get(text))
    return settled


def fitted_variables(model: Prepared) -> pd.DataFrame:
    """R's model frame of a fit. Factors have only the levels that were fitted."""
    call, own = model.call, model.recipe.spec
    model.rows.whole("model_frame()")
    nodes = {
        text: node
        for part in model.recipe.parts
        for text, node in part.terms.variables.items()
        if not (isinstance(node, syntax.Name) and node.name in call.left_behind)
    }
    nodes |= {node.text: node for node in call.fitter.extension.groups(call.formula).values()}
    nodes |= {
        f"({name})": call.per_row[name] for name in ("weights", "offset") if name in call.per_row
    }
    # The fit's own frame has summed its offsets, and may have turned its response into numbers.
    shown = {node.text: node for node in nodes.values()}
    others = tuple(node for node in (*own.evaluated(), *own.auxiliary) if node.text not in shown)
    spec = FrameSpec(shown, auxiliary=others, subset=own.subset)
    table = _as_table(_maker(spec, call.table, call.env, call.captured)(call.table), nodes)
    for name in table.select_dtypes("category"):
        table[name] = table[name].cat.remove_unused_categories()
    return table


def _as_table(frame: ModelFrame, nodes: Mapping[str, Node]) -> pd.DataFrame:
    """A matrix is spread over columns, under the names that R prints."""
    columns: dict[str, Any] = {}
    for text, node in nodes.items():
        value = frame.predictors[node.text]
        name = node.name if isinstance(node, syntax.Name) and text == node.text else text
        if value.data.ndim == 1 or value.data.shape[1] == 1:
            columns[name] = as_column(value)
        else:
            ends = value.labels or range(1, value.data.shape[1] + 1)
            columns |= {f"{name}.{end}": each for end, each in zip(ends, value.data.T, strict=True)}
    return pd.DataFrame(columns, frame.index.view())


def as_column(value: Value) -> Any:
    """One column of a model frame, in pandas' type for it."""
    data = value.data.reshape(-1)
    if value.kind is Kind.TEXT:
        return np.array(value.labels, dtype=object)[data]
    if value.kind in CODED:
        return pd.Categorical.from_codes(data, pd.Index(value.labels), value.kind is Kind.ORDERED)
    if value.kind is Kind.ZONED:
        return (
            on_the_clock(value._replace(kind=Kind.TIMESTAMP))
            .tz_localize("UTC")
            .tz_convert(value.unit)
        )
    if value.kind in INSTANTS:
        return on_the_clock(value)
    if value.kind is Kind.DURATION:
        return pd.to_timedelta(counted_in(value, "secs"), unit="s")
    if value.kind is Kind.INTEGER and np.abs(data).max(initial=0) < EXACT_INTEGERS:
        return data.astype(np.int64)
    return data.astype(bool) if value.kind is Kind.LOGICAL else data

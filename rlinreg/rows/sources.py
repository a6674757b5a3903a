"""The kinds of table from which rows come. Only this module tells them apart."""

import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from rlinreg.design.variables import Variable, conformed
from rlinreg.formula.syntax import Name
from rlinreg.frame.learning import Stage
from rlinreg.frame.model_frame import FrameSpec
from rlinreg.frame.table import DictTable, Table, open_table, read_presence
from rlinreg.rows.base import Absent, InMemory, Rows
from rlinreg.rows.extras import ExtraMaker
from rlinreg.rows.frames import FrameMaker, Survey
from rlinreg.rows.partitions import DaskTable, Partitions, survey_partitions


def is_partitioned(thing: Any) -> bool:
    """Whether it is a Dask collection, or our table of one."""
    dask = sys.modules.get("dask")
    return isinstance(thing, DaskTable) or (dask is not None and dask.is_dask_collection(thing))


def open_any_table(data: Any, argument: str = "data", keep: bool = True) -> Table:
    dask = sys.modules.get("dask.dataframe")
    is_dask = dask is not None and isinstance(data, dask.DataFrame)
    return DaskTable(data) if is_dask else open_table(data, argument, keep)


def rows_of(table: Table, maker: FrameMaker) -> Rows:
    """The rows of a table, for a maker that has learned all it needs."""
    if isinstance(table, DaskTable):
        return Partitions(table.needed_by(maker), maker)
    return InMemory(maker(table))


def learn_rows(
    table: Table, maker: FrameMaker, settle: Callable[[Survey], dict[str, Variable]]
) -> tuple[Rows, Survey]:
    """Read a table for the first time. `settle` decides the variables from what was found."""
    if isinstance(table, DaskTable):
        survey = survey_partitions(table, maker)
        variables = settle(survey)
        rows = rows_of(table, replace(maker, stage=Stage.PARTITION, variables=variables))
    else:
        frame = maker(table)
        survey = Survey.of(maker.spec, frame)
        variables = settle(survey)
        rows = InMemory(conformed(frame, variables))
    return rows, survey._replace(variables=variables)


def extended_rows(rows: Rows, table: Table, maker: ExtraMaker) -> Rows:
    """Rows that came from the table, with the maker's extras."""
    if not isinstance(rows, Partitions):
        return InMemory(maker.added(table, rows.whole("This")))
    if not isinstance(table, DaskTable):
        return Absent("the fit was pickled without its table")
    if not all(
        isinstance(node, Name) and node.name in table for node in maker.spec.extras.values()
    ):
        survey_partitions(table, replace(maker, spec=FrameSpec({}, extras=maker.spec.extras)))
    names = {*rows.maker.spec.names, *maker.spec.names}
    source = table.only([name for name in table.names if name in names]).source
    return Partitions(source, replace(maker, stage=Stage.PARTITION, base=rows.maker))


def narrowed(table: Table, read: Collection[str], checked: Collection[str]) -> Table | None:
    """The columns that are `read`, and only where the `checked` ones are missing.

    It is None if the other columns cannot be left behind.
    """
    if isinstance(table, DaskTable):
        return table.for_pickle([*read, *checked], private=checked)
    gaps = {name: read_presence(table.column(name), name).data for name in checked}
    kept = table.only(read)
    return (
        DictTable({name: kept.column(name) for name in read} | gaps, kept.index) if gaps else kept
    )

"""The rows of a Dask DataFrame: each partition becomes a model frame when it is needed."""

import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from rlinreg.arrays import Floats, end_to_end
from rlinreg.errors import DataError
from rlinreg.frame.building import build_frame
from rlinreg.frame.learning import Pending, Stage
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.table import Table, open_table
from rlinreg.frame.values import CODED, Kind
from rlinreg.model.rows import SERIES, FrameMaker, Layout, PerRow, Result, Rows, Survey, Total
from rlinreg.model.scheduling import Task, reduce_partitions


class DaskTable(Table):
    """As a `Table` it shows the columns' outline: their names and types, with no rows."""

    def __init__(self, frame: Any) -> None:
        from dask.dataframe.dispatch import make_meta

        super().__init__(frame.copy(), frame.columns)
        self.outline = open_table(make_meta(frame))
        self.index = self.outline.index

    def column(self, name: str) -> pd.Series:
        return self.outline.column(name)

    def only(self, names: Collection[str]) -> "DaskTable":
        return DaskTable(self.source[[self.labels[self.position(name)] for name in names]])

    def needed_by(self, maker: FrameMaker) -> Any:
        """The Dask DataFrame of just the columns to be read. One is read to count the rows."""
        # In the table's own order, since reordering would copy every partition.
        names = sorted((name for name in maker.spec.names if name in self), key=self.position)
        return self.source if names == self.names else self.only(names or self.names[:1]).source


def open_any_table(data: Any, argument: str = "data", keep: bool = True) -> Table:
    dask = sys.modules.get("dask.dataframe")
    is_partitioned = dask is not None and isinstance(data, dask.DataFrame)
    return DaskTable(data) if is_partitioned else open_table(data, argument, keep)


def _apply(
    maker: FrameMaker, function: Callable[..., Any], partition: pd.DataFrame, *extra: Any
) -> Any:
    return function(maker(open_table(partition, keep=False)), *extra)


def _labelled(compute: Callable[[ModelFrame], Floats], layout: Layout, frame: ModelFrame) -> PerRow:
    return layout.label(compute(frame), frame)


def _size(frame: ModelFrame) -> Total:
    return Total([frame.size])


@dataclass(frozen=True)
class Partitions(Rows):
    source: Any
    maker: FrameMaker

    def reduce(self, summarise: Callable[[ModelFrame], Result]) -> Result:
        return reduce_partitions(self.source, partial(_apply, self.maker, summarise))

    def reduce_with(
        self, summarise: Callable[[ModelFrame, Any], Result], per_row: Callable[[int], Any]
    ) -> Result:
        parts = end_to_end(self.reduce(_size).value)
        values = per_row(parts[-1].stop)
        slices = [values[part] for part in parts]
        return reduce_partitions(self.source, partial(_apply, self.maker, summarise), slices)

    def per_row(self, compute: Callable[[ModelFrame], Floats], layout: Layout = SERIES) -> PerRow:
        task = Task(partial(_apply, self.maker, partial(_labelled, compute, layout)))
        # Running the task on the outline refuses a missing column now, and not at compute().
        return self.source.map_partitions(task, meta=task(DaskTable(self.source).outline.source))

    def whole(self, purpose: str) -> ModelFrame:
        raise DataError(
            f"{purpose} needs all the rows in memory at once, and this fit is of a Dask DataFrame. "
            "Fit a sample for it, as in update(fit, data=ddf.sample(frac=0.01).compute())."
        )


class _Findings(NamedTuple):
    """What a partition tells: its share of pending statistics or, once there are none, a survey."""

    statistics: dict[tuple[str, int], Any]
    survey: Survey | None

    @classmethod
    def of(cls, maker: FrameMaker, table: Table | pd.DataFrame) -> "_Findings":
        evaluator = maker.evaluator(
            table if isinstance(table, Table) else open_table(table, keep=False)
        )
        try:
            return cls({}, Survey.of(maker.spec, build_frame(maker.spec, evaluator)))
        except Pending:
            return cls(evaluator.partial, None)

    def merge(self, other: "_Findings") -> "_Findings":
        statistics = self.statistics | other.statistics
        for key in self.statistics.keys() & other.statistics.keys():
            statistics[key] = self.statistics[key].merge(other.statistics[key])
        survey = self.survey.merge(other.survey) if self.survey and other.survey else None
        return _Findings(statistics, survey)


def _needs_rows(survey: Survey) -> bool:
    """The outline shows neither a factor's levels nor what the user's own function returns."""
    return any(each.kind in (*CODED, Kind.MISSING) for each in survey.variables.values())


def survey_partitions(table: DaskTable, maker: FrameMaker) -> Survey:
    """Learn the formula's statistics and levels from all the rows, in as few passes as can be."""
    on_outline, on_partition = (replace(maker, stage=s) for s in (Stage.OUTLINE, Stage.PARTITION))
    while True:
        survey = _Findings.of(on_outline, table).survey
        # A column of Python objects shows its type only in its rows.
        is_typed = Kind.MISSING not in maker.memory.kinds.values()
        if survey and is_typed and not _needs_rows(survey):
            return survey._replace(tally=None)
        found = reduce_partitions(table.needed_by(maker), partial(_Findings.of, on_partition))
        if found.survey:
            return found.survey
        maker.memory.facts.update(found.statistics)

"""The rows of a Dask DataFrame: each partition becomes a model frame when it is needed."""

import io
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, end_to_end
from rlinreg.errors import DataError
from rlinreg.frame.building import build_frame
from rlinreg.frame.learning import Pending, Stage
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.table import Table, open_table
from rlinreg.frame.values import CODED, Kind
from rlinreg.rows.base import Absent, OfFrame, Result, Rows, Total
from rlinreg.rows.frames import FrameMaker, Survey
from rlinreg.rows.labels import SERIES, Labelling, PerRow
from rlinreg.rows.scheduling import Task, reduce_partitions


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

    def for_pickle(self, names: Collection[str], private: Collection[str]) -> "DaskTable | None":
        """These columns, in a graph that holds no values of others, nor of the `private` ones."""
        frame = _without_other_columns(self.only(names).source, private)
        return None if frame is None else DaskTable(frame)


def _without_other_columns(frame: Any, private: Collection[str]) -> Any | None:
    """The frame with a graph fit to pickle, or None if it holds other or `private` columns."""
    import dask.dataframe as dd
    from cloudpickle import Pickler
    from dask.dataframe.dispatch import make_meta

    allowed, others = {str(label) for label in frame.columns} - {*private}, []

    class Inspector(Pickler):
        def persistent_id(self, thing: Any) -> str | None:
            if isinstance(thing, pd.DataFrame):
                is_other = len(thing) > 0 and not allowed.issuperset(map(str, thing.columns))
            elif isinstance(thing, pd.Series | np.ndarray) or hasattr(type(thing), "to_pandas"):
                is_other = 0 not in np.shape(thing)
            else:
                return "labels" if isinstance(thing, pd.Index) else None
            others.append(is_other)
            return "data"

    # Dask's optimiser pushes the choice of columns down to the source, where it can.
    pruned = dd.from_delayed(frame.to_delayed(), make_meta(frame), verify_meta=False)
    Inspector(io.BytesIO()).dump(pruned)
    return None if any(others) else pruned


def _apply(
    maker: FrameMaker, function: Callable[..., Any], partition: pd.DataFrame, *extra: Any
) -> Any:
    return function(maker(open_table(partition, keep=False)), *extra)


def _labelled(compute: OfFrame[Floats], labelling: Labelling, frame: ModelFrame) -> PerRow:
    return labelling.label(compute(frame), frame)


def _with_values(
    summarise: Callable[[ModelFrame, Any], Result], frame: ModelFrame, values: Any
) -> Result:
    if len(values) != frame.size:
        raise DataError(
            "A partition changed its length between two passes. Give any random step a seed, or "
            "call .persist() on the Dask DataFrame."
        )
    return summarise(frame, values)


def _size(frame: ModelFrame) -> Total:
    return Total([frame.size])


@dataclass(frozen=True)
class Partitions(Rows):
    source: Any
    maker: FrameMaker

    def reduce(self, summarise: OfFrame[Result]) -> Result:
        return reduce_partitions(self.source, partial(_apply, self.maker, summarise))

    def reduce_with(
        self, summarise: Callable[[ModelFrame, Any], Result], per_row: Callable[[int], Any]
    ) -> Result:
        parts = end_to_end(self.reduce(_size).value)
        values = per_row(parts[-1].stop)
        slices = [values[part] for part in parts]
        task = partial(_apply, self.maker, partial(_with_values, summarise))
        return reduce_partitions(self.source, task, slices)

    def per_row(self, compute: OfFrame[Floats], labelling: Labelling = SERIES) -> PerRow:
        task = Task(partial(_apply, self.maker, partial(_labelled, compute, labelling)))
        # Running the task on the outline refuses a missing column now, and not at compute().
        return self.source.map_partitions(task, meta=task(DaskTable(self.source).outline.source))

    def whole(self, purpose: str) -> ModelFrame:
        raise DataError(
            f"{purpose} needs all the rows in memory at once, and the data is a Dask DataFrame. "
            "Fit a sample for it, such as ddf.sample(frac=0.01).compute()."
        )

    def for_pickle(self) -> Rows:
        frame = _without_other_columns(self.source, self.maker.spec.only_checked)
        if frame is None:
            return Absent("the fit was pickled without its Dask graph, which holds other columns")
        return Partitions(frame, self.maker)


class _LearningPass(NamedTuple):
    """What a partition tells: its share of pending statistics or, once there are none, a survey."""

    statistics: dict[tuple[str, int], Any]
    survey: Survey | None

    @classmethod
    def of(cls, maker: FrameMaker, table: Table | pd.DataFrame) -> "_LearningPass":
        evaluator = maker.evaluator(
            table if isinstance(table, Table) else open_table(table, keep=False)
        )
        try:
            return cls({}, Survey.of(maker.spec, build_frame(maker.spec, evaluator)))
        except Pending:
            return cls(evaluator.partial, None)

    def merge(self, other: "_LearningPass") -> "_LearningPass":
        statistics = self.statistics | other.statistics
        for key in self.statistics.keys() & other.statistics.keys():
            statistics[key] = self.statistics[key].merge(other.statistics[key])
        survey = self.survey.merge(other.survey) if self.survey and other.survey else None
        return _LearningPass(statistics, survey)


def _needs_rows(survey: Survey) -> bool:
    """The outline shows neither a factor's levels nor what the user's own function returns."""
    return any(each.kind in (*CODED, Kind.MISSING) for each in survey.variables.values())


def survey_partitions(table: DaskTable, maker: FrameMaker) -> Survey:
    """Learn the formula's statistics and levels from all the rows, in as few passes as can be."""
    on_outline, on_partition = (replace(maker, stage=s) for s in (Stage.OUTLINE, Stage.PARTITION))
    while True:
        survey = _LearningPass.of(on_outline, table).survey
        # A column of Python objects shows its type only in its rows.
        is_typed = Kind.MISSING not in maker.memory.kinds.values()
        if survey and is_typed and not _needs_rows(survey):
            return Survey(survey.variables, None)
        found = reduce_partitions(table.needed_by(maker), partial(_LearningPass.of, on_partition))
        if found.survey:
            return Survey(found.survey.variables, found.survey.tally)
        maker.memory.facts.update(found.statistics)

"""Read further variables, such as clusters, for the rows of a frame that is already made."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rlinreg.arrays import EXACT_INTEGERS
from rlinreg.errors import DataError, counted, listing, shortened
from rlinreg.formula.syntax import Name, Node
from rlinreg.frame.evaluate import Evaluator
from rlinreg.frame.indexing import subset_rows
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.table import Table, row_labels
from rlinreg.frame.values import Kind, Value
from rlinreg.rows.frames import FrameMaker


@dataclass(frozen=True)
class ExtraMaker(FrameMaker):
    """Its spec has the `extras`, with the response and the subset of the frame that gains them.

    `base` makes that frame from a partition.
    """

    base: FrameMaker | None = None

    def __call__(self, table: Table) -> ModelFrame:
        assert self.base
        return self.added(table, self.base(table))

    def added(self, table: Table, frame: ModelFrame) -> ModelFrame:
        evaluator = self.evaluator(table)
        if table.index is None and self.spec.response:
            # Where the table has no labels, those of the response align the other variables.
            evaluator.value(self.spec.response)
        extras = {
            name: _checked(self._fitted(node, evaluator, frame), node, frame)
            for name, node in self.spec.extras.items()
        }
        return replace(frame, extras=frame.extras | extras)

    def _fitted(self, node: Node, evaluator: Evaluator, frame: ModelFrame) -> Value:
        """The value may be given for all the table's rows, the subset's, or the fitted ones."""
        value = evaluator.value(node)
        given = self.captured.get(node.name) if isinstance(node, Name) else None
        labels = row_labels(given)
        if value.size == frame.table_size:
            is_argument = isinstance(node, Name) and node.name == f"({node.text})"
            value = self._subset(value, evaluator, is_argument and labels is None)
        elif labels is not None:
            return _by_label(value, labels, node, frame)
        if value.size == frame.size:
            return value
        if frame.complete is not None and value.size == len(frame.complete):
            return value.take(frame.complete)
        raise DataError(
            f"{shortened(node.text)} has {counted(value.size, 'value')}. It needs one for each of "
            f"the data's {frame.table_size:,} rows, or for each of the {frame.size:,} in the fit."
        )

    def _subset(self, value: Value, evaluator: Evaluator, is_bare_array: bool) -> Value:
        if not self.spec.subset:
            return value
        subset, index = evaluator.value(self.spec.subset), evaluator.scope.index
        if index is None or len(index) != value.size:
            index = pd.RangeIndex(value.size)
        rows, _ = subset_rows(subset, index, self.stage)
        if is_bare_array and len(rows) == value.size and (rows != np.arange(len(rows))).any():
            raise DataError(
                "The fit's subset has as many rows as the data, in another order, so an array "
                "could follow either. Name a column in quotes, or pass a Series of the data."
            )
        return value.take(rows)


def _by_label(value: Value, labels: pd.Index, node: Node, frame: ModelFrame) -> Value:
    if labels.equals(frame.index):
        return value
    if labels.is_unique and ((rows := labels.get_indexer(frame.index)) >= 0).all():
        return value.take(rows)
    raise DataError(
        f"The index of {shortened(node.text)} ({listing(labels, 3)}) does not match that of the "
        f"fitted rows ({listing(frame.index, 3)}). Give them one index, or pass .to_numpy() to "
        "pair the rows by position."
    )


def _checked(value: Value, node: Node, frame: ModelFrame) -> Value:
    name = shortened(node.text)
    if value.data.ndim > 1:
        raise DataError(f"{name} is a matrix. Give each of its columns by itself.")
    if (missing := value.missing()).any():
        raise DataError(
            f"{name} is missing in {counted(int(missing.sum()), 'row')} of the fit "
            f"({listing(frame.index[missing][:5].tolist(), 4)}). Fill it in, or fit again "
            "without those rows."
        )
    largest = max(value.data.max(initial=0), -value.data.min(initial=0))
    if value.kind is Kind.INTEGER and largest >= EXACT_INTEGERS:
        raise DataError(
            f"{name} has integers too long for floating point to tell apart. Convert it with "
            'astype(str) or astype("category").'
        )
    return value

"""Refuse the parts of a file that are no data: a saved index, and a last row of totals."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import DataError, listing
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Formula, walk
from rlinreg.frame.columns import read_object
from rlinreg.frame.model_frame import FrameSpec, ModelFrame
from rlinreg.frame.scope import Scope
from rlinreg.frame.table import Table
from rlinreg.frame.values import CODED, Kind, Value

# What pandas, Polars, PyArrow and readr call a column with no heading.
_NO_HEADING = re.compile(r"\s*|Unnamed: \d+(\.\d+)*|\.\.\.\d+|_duplicated_\d+")
# These are names for variables too, so such a column must also count the rows.
_ROW_NUMBERS = frozenset({"index", "level_0", "rownames", "row.names"})
_TOTAL = re.compile(r"\W*(grand |sub)?(totals?|totale|sum|summe|gesamt|all|合计|合計)\b.*", re.I)
_NUMERIC = (Kind.NUMBER, Kind.INTEGER, Kind.MATRIX)
# A shorter table may add up by chance, as 1, 2, 3, 6 does.
_FEWEST_ROWS_ABOVE = 5


def check_no_saved_index(formula: Formula, table: Table, spec: FrameSpec) -> None:
    """Refuse row labels that only `.` makes a predictor."""
    for name in table.names:
        if not (name in _ROW_NUMBERS or _NO_HEADING.fullmatch(name)):
            continue
        node = syntax.name(name)
        if node.text not in spec.predictors or node in walk(formula.right):
            continue
        if name not in _ROW_NUMBERS or _counts_rows(table, name):
            raise DataError(
                f"The dot takes in the column {name!r}, which looks like the row labels that "
                "to_csv, reset_index or R's write.csv leave, or a separator at the end of each "
                "line. Read the file with index_col=0, or drop the column. If it is a variable, "
                "give it another name."
            )


def _counts_rows(table: Table, name: str) -> bool:
    value = read_object(table.column(name), name)
    if value.kind is not Kind.INTEGER or value.size < 3 or value.data[0] not in (0, 1):
        return False
    return bool((np.diff(value.data) == 1).all())


def check_no_totals(scope: Scope, spec: FrameSpec, frame: ModelFrame) -> None:
    """Refuse a last row that is the sum of those above, by the rule in docs/tables.md."""
    table, rows, last = scope.table, frame.table_size, _last_row(frame)
    if last < 3 or frame.response is None or spec.response is None:
        return
    values = {name: value for name, value in scope.values.items() if name in spec.modelled}
    has_total = bool(_totals(values, rows, last))
    # A total of gains and losses need not be the largest number in its column.
    responses = frame.response.T if frame.responses else [frame.response]
    if not (has_total or any(_is_sum(each[:-1], each[-1]) for each in responses)):
        return
    for name in table.names:
        with suppress(DataError):  # A column that no term uses may hold anything.
            values[name] = read_object(table.column(name), name)
    values = {name: value for name, value in values.items() if value.size == rows}
    texts = (each for each in values.values() if each.kind in CODED)
    cells = [each.labels[each.data[last]] for each in texts if each.data[last] >= 0]
    is_labelled = any(_TOTAL.fullmatch(cell) for cell in (*cells, str(frame.index[-1])))
    totals = _totals(values, rows, last) if has_total else []
    numbers = [each.data[last] for each in values.values() if each.kind in _NUMERIC]
    # One variable in two units counts once.
    distinct = {np.round(each[:last] / each[last], 3).tobytes() for _, each in totals}
    is_half = len(distinct) > 1 and 2 * len(totals) >= np.isfinite(np.hstack(numbers)).sum()
    if is_labelled or (is_half and last >= _FEWEST_ROWS_ABOVE):
        summed = [name for name, _ in totals] or [spec.response.text]
        raise DataError(
            f"The last row ({listing(frame.index[-1:].tolist())}) looks like a row of totals: in "
            f"{listing(summed, 4)} it is the sum of the rows above. Drop it, as with df.iloc[:-1] "
            "or pd.read_csv's skipfooter=1. If it is an observation, move it up the table."
        )


def _totals(values: Mapping[str, Value], rows: int, last: int) -> list[tuple[str, Floats]]:
    """The columns whose last number is larger than each above it, and their sum."""
    found, nearby = [], slice(max(last - 50, 0), last)
    for name, value in values.items():
        if value.kind not in _NUMERIC or value.size != rows:
            continue
        # The numbers just above rule out most columns, which are then not summed.
        if value.data.ndim == 1:
            if not max(map(abs, value.data[nearby].tolist())) >= abs(value.data[last]):
                found.append((name, value.data))
            continue
        for at in (~(abs(value.data[nearby]) >= abs(value.data[last])).any(axis=0)).nonzero()[0]:
            found.append((value.labels[at] if value.labels else name, value.data[:, at]))
    return [
        (name, column)
        for name, column in found
        if _is_sum(column[:last], column[last])
        and not (abs(column[:last]) >= abs(column[last])).any()
    ]


def _is_sum(above: Floats, total: float) -> bool:
    """A total may have been rounded, or be that of numbers that were rounded after it."""
    with np.errstate(all="ignore"):
        if math.isnan(added := above.sum()):
            added = np.nansum(above)
        return bool(abs(added - total) < 1e-3 * abs(total))


def _last_row(frame: ModelFrame) -> int:
    """The position of the last row that is fitted, or -1 if a subset leaves out the table's."""
    if not frame.size or (frame.weights is not None and not frame.weights[-1]):
        return -1
    end = frame.table_size - 1
    dropped = 0 if frame.complete is None else int(frame.complete[::-1].argmax())
    if frame.picks is None:
        return end - dropped
    return end if frame.picks[-1 - dropped] == end else -1

"""Refuse the parts of a file that are no data: a saved index, and a last row of totals."""

import math
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction

import numpy as np

from rlinreg.arrays import EPSILON, Floats
from rlinreg.errors import DataError, listing
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Formula, Node
from rlinreg.frame.columns import read_object
from rlinreg.frame.factors import SHORT
from rlinreg.frame.model_frame import FrameSpec, ModelFrame
from rlinreg.frame.scope import Scope
from rlinreg.frame.table import Table
from rlinreg.frame.values import CODED, Kind, Value

# What pandas, Polars, PyArrow and readr call a column with no heading.
_NO_HEADING = re.compile(r"\s*|Unnamed: \d+(\.\d+)*|\.\.\.\d+|_duplicated_\d+")
# These are honest names too, so such a column must also count the rows.
_ROW_NUMBERS = frozenset({"index", "level_0", "rownames", "row.names"})
_TOTAL = re.compile(r"\W*(grand |sub)?(totals?|totale|sum|summe|gesamt|all|合计|合計)\b.*", re.I)
_NUMERIC = (Kind.NUMBER, Kind.INTEGER)
# Sums that are likelier than this may be chance, as in one of a simulation's many tables.
_LEAST_CHANCE = 1e-7


def check_no_saved_index(formula: Formula, table: Table, spec: FrameSpec) -> None:
    """Refuse row labels that only `.` makes a predictor."""
    for name in table.names:
        if not (name in _ROW_NUMBERS or _NO_HEADING.fullmatch(name)):
            continue
        node = syntax.name(name)
        if node.text not in spec.predictors or node in syntax.walk(formula.right):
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
    """Refuse to fit a last row that adds up the rows above it."""
    table, rows = scope.table, frame.table_size
    last = _last_row(frame)
    if last < 3:
        return
    used = {name: value for name, value in scope.values.items() if value.size == rows}
    # Honest data pays for the sums of two columns, and of those that end in a large number.
    tried = [
        column
        for at, column in enumerate(_numeric_columns(used, last).values())
        if at < 2 or _ends_large(column, last)
    ]
    if not any(_adds_up(column, last) for column in tried):
        return
    modelled = _names([spec.response, *spec.predictors.values()])
    arguments = _names([spec.weights, *spec.offsets, *spec.extras.values()]) - modelled
    columns = {name: _readable(table, name, rows) for name in table.names} | used
    numbers = _numeric_columns({k: v for k, v in columns.items() if k not in arguments}, last)
    totals = {name: column for name, column in numbers.items() if _adds_up(column, last)}
    fitted = _numeric_columns({name: used[name] for name in modelled & used.keys()}, last)
    if totals.keys().isdisjoint(fitted):
        return
    texts = (value for value in columns.values() if value and value.kind in CODED)
    cells = [value.labels[value.data[last]] for value in texts if value.data[last] >= 0]
    is_labelled = any(_TOTAL.fullmatch(cell) for cell in (*cells, str(frame.index[-1])))
    width = _width(columns.values(), rows)
    # In a wide table of rare counts, a few columns of a few numbers each prove nothing.
    is_ample = sum(np.count_nonzero(each[:last]) for each in totals.values()) >= _width(
        used.values(), rows
    )
    is_unlikely = _log_chance(totals.values(), last, width) < math.log(_LEAST_CHANCE)
    if is_labelled or (is_ample and is_unlikely):
        raise DataError(
            f"The last row ({listing(frame.index[-1:].tolist())}) looks like a row of totals: in "
            f"{listing(totals, 4)} it is the sum of the rows above. Drop it, as with df.iloc[:-1] "
            "or pd.read_csv's skipfooter=1. If it is an observation, move it up the table."
        )


def _width(values: Iterable[Value | None], rows: int) -> int:
    return sum(value.data.size // rows for value in values if value)


def _names(roots: Iterable[Node | None]) -> set[str]:
    nodes = (node for root in roots if root for node in syntax.walk(root))
    return {node.name for node in nodes if isinstance(node, syntax.Name)}


def _numeric_columns(values: Mapping[str, Value | None], last: int) -> dict[str, Floats]:
    """The vectors of numbers, and those columns of a matrix that end in a large number."""
    columns = {}
    for name, value in values.items():
        if value and value.kind in _NUMERIC:
            columns[name] = value.data
        elif value and value.kind is Kind.MATRIX:
            for at, column in enumerate(value.data.T):
                if _ends_large(column, last):
                    columns[value.labels[at] if value.labels else f"{name}{at + 1}"] = column
    return columns


def _ends_large(column: Floats, last: int) -> bool:
    """Whether the last number is about as large as the few before it together, or larger."""
    *before, total = map(abs, column[max(last - 8, 0) : last + 1].tolist())
    # Dummies often end in a 1 after zeros, and are not worth adding up.
    return total not in (0, 1) and not total < 0.99 * sum(before)


def _last_row(frame: ModelFrame) -> int:
    """The position of the last row that is fitted, or -1 if a subset leaves out the table's."""
    if not frame.size or (frame.weights is not None and not frame.weights[-1]):
        return -1
    end = frame.table_size - 1
    dropped = 0 if frame.complete is None else int(frame.complete[::-1].argmax())
    if frame.picks is None:
        return end - dropped
    return end if frame.picks[-1 - dropped] == end else -1


def _readable(table: Table, name: str, rows: int) -> Value | None:
    try:
        value = read_object(table.column(name), name)
    except DataError:
        return None
    return value if value.data.shape == (rows,) else None


def _adds_up(column: Floats, last: int) -> bool:
    """Whether the last number is the total of three or more above it."""
    above, total = column[:last], float(column[last])
    if math.isnan(added := _sum(above)):
        above = above[~np.isnan(above)]
        added = _sum(above)
    # A total may have been rounded, or be that of numbers that were rounded after it.
    if not abs(added - total) < 1e-3 * abs(total) or not np.isnan(column[last + 1 :]).all():
        return False
    # In 1, 1, 2, 4, 8 every number is the sum of those before it.
    return int(np.count_nonzero(above)) >= 3 and 2 * float(above[-1]) != total


def _sum(numbers: Floats) -> float:
    if len(numbers) <= SHORT:
        return sum(numbers.tolist())
    with np.errstate(all="ignore"):
        return float(numbers.sum())


def _log_chance(totals: Iterable[Floats], last: int, width: int) -> float:
    """Of so many of a table's columns adding up so well, if the last row is like the others."""
    # One variable in two units is one coincidence.
    shapes = {np.round(each[:last] / each[last], 3).tobytes(): each for each in totals}
    # One large number may be an outlier, from a heavier tail than several can be.
    tail = 2 if len(shapes) == 1 else 4
    logs = [math.log(_chance(each[:last] / each[last], tail)) for each in shapes.values()]
    return math.log(math.comb(width, len(logs))) + sum(logs)


def _chance(shares: Floats, tail: int) -> float:
    """Roughly, that of a number as large as their total of 1, times that of its falling so near."""
    shares = shares[~np.isnan(shares)]
    sizes = np.abs(shares[shares != 0])
    # One row in n is the largest, and larger numbers grow rarer as a power of their size.
    largeness = sizes.max() ** tail / len(shares) if sizes.max() < 1 else 1
    window = 2 * abs(shares.sum() - 1) + _grain(shares) + EPSILON
    return float(largeness * min(window / max(np.median(sizes), 1), 1))


def _grain(values: Floats) -> float:
    """The step between the values that a variable can take, in whatever unit it has."""
    distinct = np.unique(values)
    if 1 < len(distinct) < len(values):
        return float(np.diff(distinct).min())
    sizes = np.sort(np.abs(distinct[distinct != 0]))[-8:]
    ratios = (Fraction(each).limit_denominator(10**7) for each in (sizes / sizes[-1]).tolist())
    return float(sizes[-1]) / math.lcm(*(each.denominator for each in ratios))

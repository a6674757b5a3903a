"""Evaluate a model's variables on a table, and keep the rows that can be used."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from rlinreg import limits
from rlinreg.arrays import Floats, Mask
from rlinreg.errors import DataError, FormulaError, counted, listing, shortened
from rlinreg.formula.syntax import Chain, Name, Node, walk
from rlinreg.frame.evaluate import Evaluator, explained
from rlinreg.frame.factors import as_factor
from rlinreg.frame.indexing import subset_rows
from rlinreg.frame.learning import Stage, together
from rlinreg.frame.untidy import check_not_numbers
from rlinreg.frame.values import CODED, Kind, Misuse, Value

_BLOCK_ROWS = 16_384


@dataclass(frozen=True)
class FrameSpec:
    """The expressions that make a model frame.

    `screened` variables are in no term, but a row where one is missing is dropped, as in R's
    `y ~ . - x`. `groups` labels the folds of a cross-validation. With `padded`, per-row results
    keep a NaN for each dropped row.
    """

    predictors: dict[str, Node]
    offsets: tuple[Node, ...] = ()
    response: Node | None = None
    screened: tuple[Node, ...] = ()
    weights: Node | None = None
    groups: Node | None = None
    subset: Node | None = None
    padded: bool = False

    def evaluated(self) -> list[Node]:
        others = (self.response, self.weights, self.groups)
        return [*filter(None, others), *self.predictors.values(), *self.offsets]

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node of every expression."""
        roots = (*self.evaluated(), *self.screened, *filter(None, [self.subset]))
        return [node for root in roots for node in walk(root)]

    @cached_property
    def listed(self) -> set[str]:
        """The names that only ever stand after %in%, for a list of values of any length."""
        links = (link for node in self.nodes if isinstance(node, Chain) for link in node.links)
        lists = [right for operator, right in links if operator == "%in%"]
        as_list = Counter(node.name for node in lists if isinstance(node, Name))
        anywhere = Counter(node.name for node in self.nodes if isinstance(node, Name))
        return {name for name, count in as_list.items() if count == anywhere[name]}

    @property
    def names(self) -> list[str]:
        return list({node.name: None for node in self.nodes if isinstance(node, Name)})


class Tally(NamedTuple):
    """How many rows were kept and dropped, and which variables were missing. Tallies merge."""

    kept: int
    dropped: int
    missing: Counter[str]

    def merge(self, other: "Tally") -> "Tally":
        return Tally(
            self.kept + other.kept, self.dropped + other.dropped, self.missing + other.missing
        )

    def describe_missing(self) -> str:
        causes = [f"{shortened(name)} ({count:,})" for name, count in self.missing.most_common(12)]
        more = ", ..." * (len(self.missing) > len(causes))
        rows = counted(self.dropped, "row")
        total = self.kept + self.dropped
        return f"There are missing values in {rows} of {total:,}, in {', '.join(causes)}{more}."


@dataclass(frozen=True)
class ModelFrame:
    """The usable rows. `complete` marks them among the selected rows, which `selected` labels."""

    predictors: dict[str, Value]
    response: Floats | None
    weights: Floats | None
    offset: Floats | None
    groups: Value | None
    selected: pd.Index
    complete: Mask | None
    padded: bool
    tally: Tally
    table_size: int

    @property
    def size(self) -> int:
        return self.tally.kept

    @property
    def index(self) -> pd.Index:
        return self.selected if self.complete is None else self.selected[self.complete]


def build_frame(spec: FrameSpec, evaluator: Evaluator) -> ModelFrame:
    """As in R, variables are evaluated on all rows, then subset, then cleared of missing values."""
    scope = evaluator.scope
    scope.prefetch(spec.names)
    unread = {node.text: node for node in spec.screened if isinstance(node, Name)}
    nodes = {n.text: n for n in (*spec.evaluated(), *spec.screened) if n.text not in unread}
    wanted = [*nodes.values(), *filter(None, [spec.subset])]
    results = together(evaluator.value, wanted)
    values = dict(zip(nodes, results, strict=False))
    values.update({text: scope.presence(node) for text, node in unread.items()})
    selected = _row_labels(values, evaluator)
    table_size = len(selected)

    missing: dict[str, Mask] = {}
    if spec.subset:
        try:
            rows, undecided = subset_rows(results[-1], selected, evaluator.stage)
        except Misuse as misuse:
            raise explained(misuse, "subset") from None
        values = {text: value.take(rows) for text, value in values.items()}
        selected = selected[rows]
        if undecided.any():
            missing["subset"] = undecided
    doubtful = _not_finite(values, len(selected))
    missing.update({text: values[text].missing() for text in doubtful})
    counts = _missing_counts(missing, values)
    complete = ~np.logical_or.reduce(list(missing.values())) if counts else None
    kept = len(selected)
    if complete is not None:
        usable = np.flatnonzero(complete)
        kept = len(usable)
        # Replacing the values one by one frees each full-length copy as it goes.
        for text in nodes:
            values[text] = values[text].take(usable)

    def numeric(node: Node, role: str) -> Floats:
        return _one_numeric_column(values[node.text], node, role, kept)

    offsets = [numeric(node, "offset") for node in spec.offsets]
    frame = ModelFrame(
        {text: _predictor(values[text], node) for text, node in spec.predictors.items()},
        numeric(spec.response, "response") if spec.response else None,
        _checked_weights(numeric(spec.weights, "weights")) if spec.weights else None,
        sum(offsets[1:], offsets[0]) if offsets else None,
        values[spec.groups.text] if spec.groups else None,
        selected,
        complete,
        spec.padded,
        Tally(kept, len(selected) - kept, counts),
        table_size,
    )
    for node in spec.evaluated() if doubtful else ():
        if node.text in missing:
            _check_finite(values[node.text], node.text, frame)
    return frame


def _not_finite(values: dict[str, Value], rows: int) -> list[str]:
    if rows <= _BLOCK_ROWS or all(value.data.flags.forc for value in values.values()):
        return [text for text, value in values.items() if not value.is_finite()]
    # Columns cut from one row-major array share their cache lines, so they are read together.
    found: set[str] = set()
    for start in range(0, rows, _BLOCK_ROWS):
        part = slice(start, start + _BLOCK_ROWS)
        found.update(
            t for t, v in values.items() if t not in found and not v.take(part).is_finite()
        )
    return [text for text in values if text in found]


def _missing_counts(missing: dict[str, Mask], values: dict[str, Value]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text, mask in missing.items():
        if text in values and values[text].kind is Kind.COLUMNS:
            by_column = np.isnan(values[text].data).sum(axis=0).tolist()
            counts.update(dict(zip(values[text].labels, by_column, strict=True)))
        else:
            counts[text] = int(np.count_nonzero(mask))
    return +counts


def _row_labels(values: dict[str, Value], evaluator: Evaluator) -> pd.Index:
    """The rows' labels, once every variable is seen to have a value for each."""
    scope = evaluator.scope
    first = next(iter(values), None)
    if scope.table.index is not None:
        title, size = "the data", len(scope.table.index)
    elif first is None:
        title, size = "the data", scope.table.longest()
    else:
        title, size = first, values[first].size
    for text, value in values.items():
        if value.size == size:
            continue
        if evaluator.stage is Stage.OUTLINE:
            raise DataError(
                f"{shortened(text)} is not computed from the table's columns, so it cannot be "
                "matched to partitioned rows. Make it a column, and refer to that by name."
            )
        raise DataError(
            f"The lengths differ: {shortened(text)} has {counted(value.size, 'value')} and "
            f"{shortened(title)} has {size:,}. Each variable needs one value for each row."
        )
    labelled = scope.index is not None and len(scope.index) == size
    return scope.index if scope.index is not None and labelled else pd.RangeIndex(size)


def _predictor(value: Value, node: Node) -> Value:
    """Text and logical values get the codes of a factor, but keep their kind."""
    if value.kind is Kind.LOGICAL:
        return Value(value.data.astype(np.intp), Kind.LOGICAL, ("FALSE", "TRUE"))
    if value.kind not in CODED:
        return value
    is_text_column = value.kind is Kind.TEXT and isinstance(node, Name)
    if is_text_column and len(value.labels) > limits.DISTINCT_VALUES:
        check_not_numbers(node.text, value.labels, value.size)
    try:
        return as_factor(value)._replace(kind=value.kind)
    except Misuse as misuse:
        raise explained(misuse, node.text) from None


def _one_numeric_column(value: Value, node: Node, role: str, rows: int) -> Floats:
    if value.kind in CODED:
        if not rows:
            return np.empty(0)
        if value.kind is Kind.TEXT:
            check_not_numbers(node.text, value.labels, rows)
        raise DataError(
            f"The {role} must be numbers, but {shortened(node.text)} is {value.kind.value} "
            f"({listing(value.labels, 4)}). Convert it, or compare it with a level to get 0 and 1."
        )
    if value.data.ndim > 1 and value.data.shape[1] != 1:
        advice = " Several responses are not supported yet: fit each one by itself."
        raise FormulaError(
            f"The {role} {shortened(node.text)} has {value.data.shape[1]} columns, not one."
            + advice * (role == "response")
        )
    return value.data.reshape(-1)


def _checked_weights(weights: Floats) -> Floats:
    if negative := int(np.count_nonzero(weights < 0)):
        raise DataError(
            f"weights must be 0 or more, but are negative in {counted(negative, 'row')}."
        )
    return weights


def _check_finite(value: Value, text: str, frame: ModelFrame) -> None:
    infinite = np.isinf(value.data)
    rows = infinite.any(axis=1) if infinite.ndim > 1 else infinite
    if rows.any():
        raise DataError(
            f"{shortened(text)} is infinite in {counted(int(rows.sum()), 'row')} "
            f"({listing(frame.index[rows][:5].tolist(), 4)}). Remove those rows, or look for a "
            "log of 0 or a division by 0."
        )

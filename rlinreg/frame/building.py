"""Evaluate a model's variables on a table, and keep the rows that can be used."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from rlinreg import limits
from rlinreg.arrays import Floats, Mask
from rlinreg.errors import DataError, FormulaError, counted, listing, shortened
from rlinreg.formula.syntax import Call, Name, Node, walk
from rlinreg.frame.evaluate import Evaluator, explained, fitted_rows_only
from rlinreg.frame.factors import as_factor
from rlinreg.frame.indexing import subset_rows
from rlinreg.frame.learning import Learner, Stage, together
from rlinreg.frame.model_frame import OUTCOMES, FrameSpec, ModelFrame, Tally
from rlinreg.frame.outcomes import as_proportions, trials_of
from rlinreg.frame.precision import check_spread
from rlinreg.frame.scope import Scope, is_fit_part
from rlinreg.frame.unseen import Unseen
from rlinreg.frame.untidy_tables import check_no_totals
from rlinreg.frame.untidy_text import check_not_numbers
from rlinreg.frame.values import CODED, TO_NUMBERS, Kind, Misuse, Value


def build_frame(spec: FrameSpec, evaluator: Evaluator) -> ModelFrame:
    """As in R, variables are evaluated on all rows, then subset, then cleared of missing values."""
    scope = evaluator.scope
    scope.prefetch(spec.names)
    evaluator.nodes = spec.nodes
    nodes = spec.read
    wanted = [*nodes.values(), *filter(None, [spec.subset])]
    results = together(evaluator.value, wanted)
    values = dict(zip(nodes, results, strict=False))
    for text, name in spec.unread.items():
        values[text] = scope.presence(name)
    if evaluator.stage is Stage.PREDICTION:
        _check_predictable(spec, evaluator)
    elif scope.reordered:
        _check_not_shuffled(spec, scope)
    labels, picks = _row_labels(values, evaluator, spec), None
    selected = table_size = len(labels)

    missing: dict[str, Mask] = {}
    if spec.subset:
        try:
            _check_subset(spec.subset, results[-1], scope, table_size)
            picks, is_na = subset_rows(results[-1], labels, evaluator.stage)
        except Misuse as misuse:
            raise explained(misuse, "subset") from None
        values = {text: value.take(picks) for text, value in values.items()}
        selected = len(picks)
        if np.count_nonzero(is_na):
            missing["subset"] = is_na
    not_finite = [text for text, value in values.items() if not value.is_finite()]
    for text in not_finite:
        missing[text] = values[text].missing()
    unusable, unseen, averaged = list(missing.values()), None, dict[str, Mask]()
    if evaluator.new_levels:
        found = evaluator.new_levels.finish(spec.evaluated(), values, selected)
        averaged = _to_average(spec, evaluator, found) if spec.averages_unseen else {}
        lost = np.zeros(selected, dtype=bool)
        for text, mask in found.items():
            lost |= mask & ~averaged.get(text, np.False_)
        missing = {t: mask & ~lost & ~averaged.get(t, np.False_) for t, mask in missing.items()}
        unusable = [lost, *missing.values()]
        scored = np.any([*averaged.values()], axis=0) & ~np.any(unusable, axis=0)
        unseen = Unseen(int(lost.sum()), evaluator.new_levels.labels, int(scored.sum()))
    counts = _missing_counts(missing, values)
    complete = ~np.logical_or.reduce(unusable) if counts or (unseen and unseen.rows) else None
    kept = selected
    if complete is not None:
        usable = np.flatnonzero(complete)
        kept = len(usable)
        # Replacing the values one by one frees each full-length copy as it goes.
        for text in nodes:
            values[text] = values[text].take(usable)

    def numeric(node: Node, role: str) -> Floats:
        return _one_numeric_column(values[node.text], node, role, kept)

    offsets = [numeric(node, "offset") for node in spec.offsets]
    is_plain = OUTCOMES not in spec.extras
    response, responses = None, tuple[str, ...]()
    if is_plain and spec.response:
        left = values[spec.response.text]
        if spec.allows_several and left.data.ndim > 1 and left.data.shape[1] > 1:
            response, responses = left.data, left.labels or ("",) * left.data.shape[1]
        else:
            response = numeric(spec.response, "response")

    def predictor(text: str, node: Node) -> Value:
        value = values[text]
        if text in averaged:
            rows = averaged[text] if complete is None else averaged[text][complete]
            value = value.holding(np.where(rows, -1, value.data))
        return _predictor(value, node)

    frame = ModelFrame(
        predictors={text: predictor(text, node) for text, node in spec.predictors.items()},
        response=response,
        weights=_checked_weights(numeric(spec.weights, "weights")) if spec.weights else None,
        offset=sum(offsets[1:], offsets[0]) if offsets else None,
        extras={name: values[node.text] for name, node in spec.extras.items()},
        labels=labels,
        complete=complete,
        padded=spec.padded,
        tally=Tally(kept, selected - kept, counts),
        table_size=table_size,
        unseen=unseen,
        picks=picks,
        responses=responses,
        averaged=tuple(averaged),
    )
    if not_finite:
        for node in spec.evaluated():
            if node.text in not_finite:
                _check_finite(values[node.text], node.text, frame)
    if not is_plain:
        frame = _with_outcomes(frame, spec.extras[OUTCOMES], evaluator)
    if evaluator.stage is Stage.TRAINING and spec.response:
        check_no_totals(scope, spec, frame)
    if evaluator.stage is not Stage.PREDICTION and spec.response:
        check_spread(scope.values, (spec.response, *spec.predictors.values(), *spec.offsets))
    return frame


def _to_average(spec: FrameSpec, evaluator: Evaluator, found: dict[str, Mask]) -> dict[str, Mask]:
    """The rows of each factor that lack only a fitted level, and no value to compute it from."""
    assert evaluator.new_levels
    averaged, variables = {}, evaluator.scope.values
    for text in evaluator.new_levels.fitted:
        rows = found[text].copy()
        for node in walk(spec.predictors[text]):
            value = variables.get(node.name) if isinstance(node, Name) else None
            if value and value.size == len(rows):
                rows &= ~value.missing()
        if rows.any():
            averaged[text] = rows
    return averaged


def _with_outcomes(frame: ModelFrame, node: Node, evaluator: Evaluator) -> ModelFrame:
    learn = Learner(OUTCOMES, evaluator.memory, evaluator.stage, evaluator.partial)
    try:
        shares = as_proportions(frame, shortened(node.text), learn)
    except Misuse as misuse:
        raise explained(misuse, node.text) from None
    weights, trials = frame.weights, trials_of(frame)
    if trials is not None:
        weights = trials if weights is None else weights * trials
    return replace(frame, response=shares, weights=weights)


def _check_predictable(spec: FrameSpec, evaluator: Evaluator) -> None:
    for node in (*spec.predictors.values(), *spec.offsets):
        if not evaluator.varies_by_row(node):
            raise explained(fitted_rows_only(node), "the formula", Stage.PREDICTION)


def _check_not_shuffled(spec: FrameSpec, scope: Scope) -> None:
    """Aligning a term by its index would undo a permutation test. Masks are aligned."""
    for root in filter(None, (spec.response, *spec.predictors.values())):
        for node in _outside_indexes(root):
            if node.name in scope.reordered and not is_fit_part(node):
                name = shortened(node.text)
                raise DataError(
                    f"{name} has the same row labels as the other variables, in another order. "
                    "To pair the rows by position, as a permutation test does, pass the shuffled "
                    "Series as s.to_numpy(). To pair them by label, pass s.reindex(df.index)."
                )


def _outside_indexes(root: Node) -> Iterator[Name]:
    picks = (node for node in walk(root) if isinstance(node, Call) and node.function == "[")
    inside = {id(node) for pick in picks for _, index in pick.arguments[1:] for node in walk(index)}
    return (node for node in walk(root) if isinstance(node, Name) and id(node) not in inside)


def _check_subset(node: Node, subset: Value, scope: Scope, rows: int) -> None:
    if subset.kind is Kind.LOGICAL:
        return
    scope.check_positions(node, rows)
    index = scope.table.index
    if (
        index is not None
        and len(index) != rows
        and (subset.kind in CODED or isinstance(node, Name))
    ):
        raise Misuse(
            f"the data's rows cannot be picked from variables that have {rows:,} values and not "
            f"{len(index):,}. Use a mask with a value for each"
        )


def _missing_counts(missing: dict[str, Mask], values: dict[str, Value]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text, mask in missing.items():
        if (
            text in values
            and values[text].data.ndim > 1
            and text.isidentifier()
            and values[text].labels
        ):
            by_column = np.isnan(values[text].data[mask]).sum(axis=0).tolist()
            counts.update(dict(zip(values[text].labels, by_column, strict=True)))
        else:
            counts[text] = int(np.count_nonzero(mask))
    return +counts if counts else counts  # Without the variables whose count is 0.


def _row_labels(values: dict[str, Value], evaluator: Evaluator, spec: FrameSpec) -> pd.Index:
    """The rows' labels, once every variable is seen to have a value for each."""
    scope = evaluator.scope
    first = next(iter(values), None)
    index = scope.table.index
    if index is not None and spec.response and evaluator.stage is Stage.TRAINING:
        size = values[spec.response.text].size
        if size != len(index) and all(value.size == size for value in values.values()):
            # As in y[-1] ~ y[-12]. The rows take the labels of those that the response picks.
            rows = evaluator.picked_rows(spec.response, len(index))
            if rows is not None and len(rows) == size:
                return index[rows]
    if index is not None:
        title, size = "the data", len(index)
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
    if scope.index is not None and len(scope.index) == size:
        return scope.index
    return pd.RangeIndex.from_range(range(size))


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
            f"({listing(value.labels, 4)}). {TO_NUMBERS}."
        )
    if value.data.ndim > 1 and value.data.shape[1] != 1:
        message = f"The {role} {shortened(node.text)} has {value.data.shape[1]} columns, not one."
        if role == "response":
            message += " Several responses are for lm() alone. Fit each one by itself."
        raise FormulaError(message)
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

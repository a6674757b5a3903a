"""A response of successes and failures, as a factor, text, or two columns of counts."""

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.errors import DataError, FormulaError, counted, listing, shortened
from rlinreg.frame.classes import CLASSES, as_classes
from rlinreg.frame.factors import Levels, as_factor
from rlinreg.frame.learning import Learner
from rlinreg.frame.model_frame import OUTCOMES, ModelFrame
from rlinreg.frame.values import CODED, Kind, Value


def is_counts(value: Value) -> bool:
    return value.data.ndim > 1 and value.data.shape[1] > 1


def trials_of(frame: ModelFrame) -> Floats | None:
    outcomes = frame.extras.get(OUTCOMES)
    return outcomes.data.sum(axis=1) if outcomes and is_counts(outcomes) else None


def as_proportions(frame: ModelFrame, name: str, learn: Learner) -> Floats:
    """The share of successes in each row. Plain numbers are left as they are."""
    value = frame.extras[OUTCOMES]
    if CLASSES in frame.extras:
        return as_classes(value, name, learn)
    if value.kind in CODED:
        return _successes(value, name, learn)
    return _shares(value.data, name, frame.index) if is_counts(value) else value.data.reshape(-1)


def _successes(value: Value, name: str, learn: Learner) -> Floats:
    """As in R, a factor's first level that occurs is failure, and any other is success."""
    factor = as_factor(value)
    levels = learn(Levels.of, factor)
    if not factor.size:
        return np.empty(0)
    used = levels.without_unused().labels
    if value.kind is Kind.TEXT and len(used) != 2:
        raise DataError(
            f"A binary response needs two values, but {name} has {len(used):,} ({listing(used)}). "
            f'Correct them, or say which is success, as in I({name} == "{shortened(used[-1])}").'
        )
    # Where one level is all that occurs, only the declared order can say which outcome it is.
    failure = (used if len(used) > 1 else levels.labels)[0]
    return np.array([label != failure for label in factor.labels], dtype=float)[factor.data]


def _shares(counts: Floats, name: str, labels: pd.Index) -> Floats:
    if counts.shape[1] != 2:
        raise FormulaError(
            f"The response {name} has {counts.shape[1]} columns. Give two, as in "
            "cbind(successes, failures)."
        )
    if len(negative := np.flatnonzero((counts < 0).any(axis=1))):
        raise DataError(
            f"{name} has a negative count in {counted(len(negative), 'row')} "
            f"({listing(labels[negative[:5]].tolist(), 4)}). Its columns are the successes and "
            "the failures, so no row can have more successes than trials."
        )
    trials = counts.sum(axis=1)
    return counts[:, 0] / np.where(trials > 0, trials, 1)

"""Whether fits can be compared: they must have one response, on the same rows and weights."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rlinreg.display.deparse import wrapped
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError
from rlinreg.formula.syntax import Name
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.values import CATEGORICAL, Value
from rlinreg.interface.dispatch import NoMethod
from rlinreg.interface.hooks import distribution_name
from rlinreg.interface.model import Model
from rlinreg.rows.base import InMemory

_SAME_ROWS = (
    "Fit them all to the same rows, for example after data.dropna(subset=[...]) on every column "
    "that any of them uses."
)


class Comparison(AnovaTable):
    """A row for each fit. `formulas` has theirs, for `tidy`."""

    _metadata = [*AnovaTable._metadata, "formulas"]  # noqa: RUF012
    formulas: tuple[str, ...]

    @classmethod
    def between(cls, fits: Sequence[Model], title: str, columns: dict[str, Any]) -> Self:
        formulas, width = tuple(fit.recipe.formula.text for fit in fits), len(str(len(fits)))
        models = [f"Model {at:{width}}: {wrapped(text)}" for at, text in enumerate(formulas, 1)]
        table = cls.of(pd.DataFrame(columns, range(1, len(fits) + 1)), [title, "\n".join(models)])
        table.formulas = formulas
        return table


def are_one_kind(first: Model, other: Model) -> bool:
    """A subclass that only prints in another way, as `aov`'s does, keeps its parent's title."""
    return first.title == other.title


def check_comparable(fits: Sequence[Any], any_kind: bool = False) -> None:
    first = fits[0]
    for number, other in enumerate(fits[1:], 2):
        pair = f"Models 1 and {number}"
        if not isinstance(other, Model):
            raise NoMethod(other)
        if not (any_kind or are_one_kind(first, other)):
            raise RlinregError(
                f"{pair} are {first.title} and {other.title}, which cannot be compared in this "
                f"way. {other.advice}".rstrip()
            )
        if (one := distribution_name(first)) != (two := distribution_name(other)):
            raise RlinregError(
                f"{pair} are of different families ({one} and {two}), so neither is nested in the "
                "other. Give them one family, or compare them with AIC()."
            )
        if first.tally.kept != other.tally.kept:
            sizes = f"{first.tally.kept:,} and {other.tally.kept:,}"
            raise RlinregError(f"{pair} were fitted to different rows ({sizes}). {_SAME_ROWS}")
        if not _are_plainly_alike(first, other):
            _check_rows(pair, first, other)


def response_text(fit: Model) -> str:
    response = fit.recipe.terms.response
    return response.text if response else ""


def _are_plainly_alike(first: Model, other: Model) -> bool:
    """The usual case needs no hashing: equal responses, weights and labels, in one order."""
    if not (isinstance(first.rows, InMemory) and isinstance(other.rows, InMemory)):
        return False
    one, two = first.rows.frame, other.rows.frame
    arrays: list[Any] = [(one.response, two.response), (one.weights, two.weights)]
    return all(a is b or np.array_equal(a, b) for a, b in arrays) and one.index.equals(two.index)


def _check_rows(pair: str, first: Model, other: Model) -> None:
    shared = [
        text
        for text, variable in first.design.variables.items()
        if isinstance(variable.node, Name)
        and text in other.design.variables
        and variable.columns == other.design.variables[text].columns
    ]
    one, two = (fit.rows.reduce(partial(_Digest.of, shared)) for fit in (first, other))
    if one.response != two.response and response_text(first) != response_text(other):
        raise RlinregError(
            f"{pair} have different responses ({response_text(first)} and "
            f"{response_text(other)}), so they cannot be compared. Give them the same response."
        )
    # Rows dropped from one table must be the same ones. Otherwise labels may well differ.
    is_one_table = first.tally.kept < one.table_size == two.table_size
    if one.labelled != two.labelled and (is_one_table or one.valued != two.valued):
        raise RlinregError(f"{pair} were fitted to different rows, though to as many. {_SAME_ROWS}")
    if one.labelled_weights != two.labelled_weights and (
        one.labelled == two.labelled or one.valued_weights != two.valued_weights
    ):
        raise RlinregError(f"{pair} have different weights. Fit them with the same weights.")


class _Digest(NamedTuple):
    """Sums of hashes, which the order of the rows does not change.

    The response is hashed alone, with each row's label, and with its shared predictors' values.
    The last two are then hashed with its weight as well.
    """

    response: int
    labelled: int
    valued: int
    labelled_weights: int
    valued_weights: int
    table_size: int

    @classmethod
    def of(cls, shared: list[str], frame: ModelFrame) -> "_Digest":
        assert frame.response is not None
        response = valued = pd.util.hash_array(np.atleast_2d(frame.response.T).sum(axis=0) + 0.0)
        labelled = _mixed(response, pd.util.hash_pandas_object(frame.index).to_numpy())
        for text in shared:
            valued = _mixed(valued, _hashed(frame.predictors[text]))
        weights = np.ones(frame.size) if frame.weights is None else frame.weights
        # Weights computed in two ways may differ in their last bits.
        rounded = pd.util.hash_array(np.frexp(weights)[0].round(9) * 2.0 ** np.frexp(weights)[1])
        hashes = response, labelled, valued, _mixed(labelled, rounded), _mixed(valued, rounded)
        return cls._make([*(int(each.sum()) for each in hashes), frame.table_size])

    def merge(self, other: "_Digest") -> "_Digest":
        return _Digest(*((one + two) % 2**64 for one, two in zip(self, other, strict=True)))


def _mixed(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(3 * one + other)


def _hashed(value: Value) -> np.ndarray:
    if value.kind in CATEGORICAL:
        return pd.util.hash_array(np.array(value.labels, dtype=object))[value.data]
    return pd.util.hash_array(value.data.sum(axis=1) if value.data.ndim > 1 else value.data)

"""Which coefficients have a row in the table, in what order, and under what label."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rlinreg import checks
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.regression_tables.columns import Column
from rlinreg.regression_tables.settings import Settings

_POSIX_CLASSES = {
    "[:digit:]": "0-9",
    "[:alpha:]": "A-Za-z",
    "[:alnum:]": "A-Za-z0-9",
    "[:upper:]": "A-Z",
    "[:lower:]": "a-z",
    "[:space:]": r"\s",
    "[:punct:]": r"!-/:-@\[-`{-~",
}


class Covariate(NamedTuple):
    """A row of the table. `names` has more than one if the models write both x:z and z:x.

    Two of a model's coefficients can have one name, so `repeat` tells them apart.
    """

    names: tuple[str, ...]
    repeat: int = 0

    @property
    def shown_names(self) -> tuple[str, ...]:
        return ("Constant",) if self == _INTERCEPT else self.names


_INTERCEPT = Covariate(("(Intercept)",))


def covariates_of(columns: Sequence[Column]) -> list[list[Covariate]]:
    """The row of each coefficient of each model."""
    parts = {name: each for column in columns for name, each in column.interactions.items()}
    spellings: dict[frozenset[str], tuple[str, ...]] = {}
    for name, each in parts.items():
        spellings[each] = (*spellings.get(each, ()), name)
    synonyms = {name: spellings[each] for name, each in parts.items()}
    return [numbered(column.names, synonyms) for column in columns]


def numbered(names: list[str], synonyms: Mapping[str, tuple[str, ...]]) -> list[Covariate]:
    """A row for each name, even for one that is repeated."""
    seen, covariates = Counter[tuple[str, ...]](), []
    for name in names:
        spellings = synonyms.get(name, (name,))
        covariates.append(Covariate(spellings, seen[spellings]))
        seen[spellings] += 1
    return covariates


def ordered(models: Sequence[list[Covariate]], settings: Settings) -> list[Covariate]:
    """All of the models' coefficients, with those that `order` picks in front."""
    rows: list[Covariate] = []
    for model in models:
        rows = _merged(rows, [each for each in model if each != _INTERCEPT])
    if any(_INTERCEPT in model for model in models):
        is_first = settings.intercept_top or not settings.intercept_bottom
        rows.insert(0 if is_first else len(rows), _INTERCEPT)
    return list(dict.fromkeys([*_picked("order", rows, settings), *rows]))


def _merged(rows: list[Covariate], model: list[Covariate]) -> list[Covariate]:
    """As in R, a new name goes before the next row that its model has too, or else last."""
    places = {each: place for place, each in enumerate(rows)}
    shared = [*sorted(places[each] for each in model if each in places), len(rows)]
    ranks: dict[Covariate, float] = dict(places)
    reached = -1
    for each in model:
        reached = places.get(each, reached)
        # Half a place before that row. The sort keeps new names with one rank in their order.
        ranks.setdefault(each, shared[bisect(shared, reached)] - 0.5)
    return sorted(ranks, key=ranks.__getitem__)


def kept(rows: list[Covariate], settings: Settings) -> list[Covariate]:
    wanted = set(_picked("keep", rows, settings) if settings.keep else rows)
    wanted.difference_update(_picked("omit", rows, settings))
    return [each for each in rows if each in wanted]


def _picked(name: str, rows: list[Covariate], settings: Settings) -> list[Covariate]:
    choices = getattr(settings, name)
    picked = [each for choice in choices for each in matching(name, choice, rows)]
    is_relabelled = isinstance(settings.covariate_labels, list) and any(settings.covariate_labels)
    positions = [each for each in choices if not isinstance(each, str)]
    if is_relabelled and positions and 0 not in positions:
        raise RlinregError(
            f"Positions in {name} count from 0 here and from 1 in R, and covariate_labels would "
            f"hide a slip. Give {name} names, or give covariate_labels as a dict by name."
        )
    return picked


def matching(name: str, choice: Any, rows: list[Covariate]) -> list[Covariate]:
    """The rows that a regular expression finds, or the one at a position."""
    if not isinstance(choice, str):
        return [rows[checks.count(f"A position in {name}", choice, 0, len(rows) - 1)]]
    try:
        pattern = re.compile(re.sub(r"\[:\w+:]", lambda m: _POSIX_CLASSES.get(m[0], m[0]), choice))
    except (re.error, RecursionError, OverflowError) as error:
        raise RlinregError(
            f"{name} takes regular expressions, and {listing([choice])} is not one ({error}). "
            "To match a name as it is written, pass re.escape(name)."
        ) from None
    return [each for each in rows if any(map(pattern.search, each.shown_names))]


def labels_of(rows: list[Covariate], every: list[Covariate], settings: Settings) -> list[Any]:
    """The user's label for each of the rows that are shown, or None."""
    labels = settings.covariate_labels
    if isinstance(labels, list):
        if merged := [each for each in rows[: max(len(labels) - 1, 0)] if len(each.names) > 1]:
            raise RlinregError(
                f"{listing(merged[0].names)} share a row here but not in R, so a list of "
                "covariate_labels could land on the wrong rows. Give them as a dict by name."
            )
        return [*labels, *[None] * len(rows)][: len(rows)]
    known = {name: None for each in every for name in (*each.names, *each.shown_names)}
    if unknown := [name for name in labels if name not in known]:
        advice = suggestion(unknown[0], known) or f" They have {listing(known)}."
        raise RlinregError(
            f"covariate_labels names {listing(unknown)}, which no model has.{advice}"
        )
    return [
        next((labels[name] for name in (*each.names, *each.shown_names) if name in labels), None)
        for each in rows
    ]

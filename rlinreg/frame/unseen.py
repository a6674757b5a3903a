"""Note the new rows that have a level which the fit never saw, where they are not to be refused."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Mask
from rlinreg.formula.syntax import Node, walk
from rlinreg.frame.factors import Levels
from rlinreg.frame.values import CODED, Value


class Unseen(NamedTuple):
    """How many rows with such a level are left out, and how many are `averaged`.

    `labels` has the levels, by the expression that met them.
    """

    rows: int
    labels: dict[str, list[str]]
    averaged: int

    def merge(self, other: "Unseen") -> "Unseen":
        labels = {
            text: list(dict.fromkeys(self.labels.get(text, []) + other.labels.get(text, [])))
            for text in self.labels | other.labels
        }
        return Unseen(self.rows + other.rows, labels, self.averaged + other.averaged)


class NewLevels:
    """Collects those rows while one table is evaluated. `fitted` has the predictors' own levels.

    The rows are noted, and not just made NA, since a call around them may give NA a meaning.
    """

    def __init__(self, fitted: Mapping[str, Levels]) -> None:
        self.fitted = fitted
        self.masks: dict[str, Mask] = {}
        self.labels: dict[str, list[str]] = {}

    def set_missing(self, text: str, levels: Levels, factor: Value) -> Value:
        """The factor with NA in place of any level that is not among these."""
        rows = np.append(levels.places(factor) < 0, False)[factor.data]
        if not rows.any():
            return factor
        self.masks[text] = rows | self.masks.get(text, False)
        found = (factor.labels[code] for code in np.unique(factor.data[rows]))
        self.labels[text] = list(dict.fromkeys([*self.labels.get(text, ()), *found]))
        return factor.holding(np.where(rows, -1, factor.data))

    def finish(
        self, nodes: Collection[Node], values: Mapping[str, Value], size: int
    ) -> dict[str, Mask]:
        """Look at the predictors too, and give the rows that were found in each expression."""
        found = {node.text: np.zeros(size, dtype=bool) for node in nodes}
        for node in nodes:
            for part in walk(node):
                found[node.text] |= self.masks.get(part.text, False)
        for text, levels in self.fitted.items():
            if values[text].kind in CODED:
                self.set_missing(text, levels, values[text])
                found[text] |= self.masks.get(text, False)
        return found

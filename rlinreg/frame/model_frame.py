"""A model frame: the expressions that make it, the rows that it holds, and those it dropped."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.errors import counted, shortened
from rlinreg.formula.syntax import Chain, Name, Node, walk
from rlinreg.frame.unseen import Unseen
from rlinreg.frame.values import Value

# The extra by which a model of successes and failures asks for its response as it was written.
OUTCOMES = "(outcomes)"


@dataclass(frozen=True)
class FrameSpec:
    """The expressions that make a model frame.

    `auxiliary` variables are in no term, but a row where one is missing is dropped, as in R's
    `y ~ . - x`. `extras` are further variables with a value for each row, by the argument that gave
    them, such as `folds`. With `padded`, per-row results keep a NaN for each dropped row.

    With the response among the extras as `OUTCOMES`, it may be a factor, text or two columns of
    counts. The frame's response is then the share of successes, and its weights count the trials.
    With `allows_several`, it may be a matrix, and the frame's then has a column for each response.
    """

    predictors: dict[str, Node]
    offsets: tuple[Node, ...] = ()
    response: Node | None = None
    auxiliary: tuple[Node, ...] = ()
    weights: Node | None = None
    extras: dict[str, Node] = field(default_factory=dict)
    subset: Node | None = None
    padded: bool = False
    allows_several: bool = False
    # Whether a new row is kept in spite of a factor's unseen level, to get its mean effect.
    averages_unseen: bool = False

    @cached_property
    def with_several_responses(self) -> "FrameSpec":
        return replace(self, allows_several=True)

    def evaluated(self) -> list[Node]:
        others = (self.response, self.weights, *self.extras.values())
        return [*filter(None, others), *self.predictors.values(), *self.offsets]

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node of every expression."""
        roots = (*self.evaluated(), *self.auxiliary, *filter(None, [self.subset]))
        return [node for root in roots for node in walk(root)]

    @cached_property
    def unread(self) -> dict[str, Name]:
        """The auxiliary variables that are bare names, by their text."""
        return {node.text: node for node in self.auxiliary if isinstance(node, Name)}

    @cached_property
    def read(self) -> dict[str, Node]:
        """The other expressions, each once, apart from the subset."""
        roots = (*self.evaluated(), *self.auxiliary)
        return {node.text: node for node in roots if node.text not in self.unread}

    @cached_property
    def listed(self) -> set[str]:
        """The names that only ever stand after %in%, for a list of values of any length."""
        links = (link for node in self.nodes if isinstance(node, Chain) for link in node.links)
        lists = [right for operator, right in links if operator == "%in%"]
        as_list = Counter(node.name for node in lists if isinstance(node, Name))
        anywhere = Counter(node.name for node in self.nodes if isinstance(node, Name))
        return {name for name, count in as_list.items() if count == anywhere[name]}

    @cached_property
    def only_checked(self) -> set[str]:
        """The names of which it matters only where they are missing."""
        bare = {node.name for node in self.unread.values()}
        others = replace(
            self, auxiliary=tuple(n for n in self.auxiliary if not isinstance(n, Name))
        )
        return bare.difference(others.names)

    @cached_property
    def modelled(self) -> set[str]:
        """The names in the response and the predictors."""
        roots = (*filter(None, [self.response]), *self.predictors.values())
        return {node.name for root in roots for node in walk(root) if isinstance(node, Name)}

    @cached_property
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
        more = ", ..." if len(self.missing) > len(causes) else ""
        rows = counted(self.dropped, "row")
        total = self.kept + self.dropped
        return f"There are missing values in {rows} of {total:,}, in {', '.join(causes)}{more}."


@dataclass(frozen=True)
class ModelFrame:
    """The usable rows. `complete` marks them among the selected rows.

    Those are all that have `labels` or, under a subset, its `picks` from them.
    """

    predictors: dict[str, Value]
    response: Floats | None
    weights: Floats | None
    offset: Floats | None
    extras: dict[str, Value]
    labels: pd.Index
    complete: Mask | None
    padded: bool
    tally: Tally
    table_size: int
    # The new rows that were left out for their levels, if those are not refused.
    unseen: Unseen | None = None
    picks: Integers | None = None
    # If there are several responses, the name of each, or "" for one that has none.
    responses: tuple[str, ...] = ()
    # The factors that have an unseen level in some of these rows.
    averaged: tuple[str, ...] = ()
    # Their fitted levels' shares of the rows. An unseen level has the code after the last.
    shares: dict[str, Floats] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.tally.kept

    @cached_property
    def selected(self) -> pd.Index:
        """The selected rows' labels, which are looked up only when they are needed."""
        return self.labels if self.picks is None else self.labels.take(self.picks)

    @property
    def index(self) -> pd.Index:
        return self.selected if self.complete is None else self.selected[self.complete]

"""Each panel model is least squares on transformed rows. These are the transformations."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlinreg import limits
from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.design.pieces import augmented
from rlinreg.errors import DataError, LimitError, counted, shortened
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.evaluate import explained
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.panel_index import Dimension, PanelIndex
from rlinreg.frame.periods import Calendar
from rlinreg.frame.scope import Scope
from rlinreg.frame.values import Misuse
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.groups import Groups
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Stored, TallMatrix
from rlinreg.models.panel.index import ROLES
from rlinreg.models.panel.solver.absorption import Effects
from rlinreg.models.panel.solver.error_components import balanced_variances, swamy_arora, whiten

# Less of a column's norm than this, after a transformation, is the rounding of its data.
_ROUNDING = 1e-12
_MOST_RANDOM_PERIODS = 5000


@dataclass(frozen=True)
class Panel:
    """A model's rows with their index. A row of weight 0 is not in the panel, nor among `rows`."""

    model: Prepared
    frame: ModelFrame
    rows: Integers | slice
    index: PanelIndex

    @classmethod
    def of(cls, model: Prepared) -> "Panel":
        frame = model.rows.whole("A panel model")
        rows: Integers | slice = slice(None)
        if frame.weights is not None and not frame.weights.all():
            rows = np.flatnonzero(frame.weights)
            if not frame.weights.any():
                raise DataError("There are no rows to fit: every weight is 0.")
        try:
            index = PanelIndex.of(*(frame.extras[role].take(rows) for role in ROLES))
        except Misuse as misuse:
            raise explained(misuse, "the index") from None
        return cls(model, frame, rows, index)

    @property
    def weights(self) -> Floats | None:
        return None if self.frame.weights is None else self.frame.weights[self.rows]

    @property
    def dimensions(self) -> dict[str, Dimension]:
        """Those that have effects, by role."""
        effect = self.model.call.options["effect"]
        return {role: getattr(self.index, role) for role in ROLES if effect in (role, "twoways")}

    @cached_property
    def groupings(self) -> list[Groups]:
        return [Groups(each.codes, each.size, self.weights) for each in self.dimensions.values()]

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.groupings)

    def frame_of(self, rows: Integers | slice) -> ModelFrame:
        """A frame that labels some of the panel's rows, as if the others were incomplete."""
        frame = self.frame
        if isinstance(rows, slice) and isinstance(self.rows, slice):
            return frame
        everyone = np.ones(len(frame.selected), dtype=bool)
        kept = np.flatnonzero(everyone if frame.complete is None else frame.complete)
        kept = kept[self.rows][rows]
        complete = ~everyone
        complete[kept] = True
        tally = frame.tally._replace(kept=len(kept))
        return replace(
            frame,
            predictors={},
            response=None,
            weights=None,
            offset=None,
            extras={},
            complete=complete,
            tally=tally,
        )

    def read(self, intercept: bool = True) -> tuple[Floats, Floats]:
        """A new copy of [X y], and its columns' norms."""
        design = self.model.design
        if self.frame.size * design.width > 10 * limits.CELLS:
            raise LimitError(
                f"The design has {self.frame.size:,} x {design.width:,} numbers, past the limit "
                f"of {10 * limits.CELLS:,} for a panel. Absorb its widest factor with effect=."
            )
        if not intercept:
            design = replace(design, intercept=False)
        matrix = np.asfortranarray(augmented(design, self.frame).take(self.rows).read())
        norms = column_norms(matrix)
        if not norms.max() < 1e150:
            name = shortened([*design.names, "The response"][norms.argmax()])
            raise DataError(f"{name} is too large to square in floating point. Rescale it.")
        return matrix, norms


class Transformed(NamedTuple):
    """[X y] as it is fitted. Its `rows` are among the panel's, or None where they are groups.

    `shares` is how much of each column's norm was kept. `effects` counts the degrees of freedom
    absorbed, `variances` are those of random effects, the idiosyncratic first, and `gaps` counts
    the differences that would have spanned one.
    """

    matrix: Floats
    shares: Floats
    rows: Integers | slice | None = slice(None)
    weights: Floats | None = None
    effects: int = 0
    variances: tuple[float, ...] = ()
    gaps: int = 0

    @property
    def vanished(self) -> Mask:
        """The columns of X of which nothing but rounding is left."""
        return self.shares[:-1] < _ROUNDING

    def residuals(self, coefficients: Floats, weighted: bool = False) -> Floats:
        raw = self.matrix @ np.append(-coefficients, 1)
        return raw * np.sqrt(self.weights) if weighted and self.weights is not None else raw

    def regressors(self) -> TallMatrix:
        return TallMatrix([Stored(self.matrix[:, :-1])], range(len(self.matrix)), self.weights)

    def solve(self, tolerances: Floats, has_constant: bool = False) -> LeastSquares:
        """A column's rounding is that of its data, however little of it was kept."""
        rounding = _ROUNDING / np.maximum(self.shares[:-1], _ROUNDING / 2)
        tolerances = tolerances[len(tolerances) - len(rounding) :]
        rows = range(len(self.matrix))
        tall = TallMatrix([Stored(self.matrix)], rows, self.weights, has_constant)
        return least_squares(triangulate(tall), np.maximum(tolerances, rounding))


def _shares(left: Floats, norms: Floats) -> Floats:
    return left / np.where(norms > 0, norms, 1)


def _pooling(panel: Panel) -> Transformed:
    matrix, norms = panel.read()
    return Transformed(matrix, np.ones(len(norms)), weights=panel.weights)


def _within(panel: Panel) -> Transformed:
    matrix, norms = panel.read(intercept=False)
    shares = _shares(panel.effects.absorb(matrix, norms), norms)
    return Transformed(matrix, shares, weights=panel.weights, effects=panel.effects.rank)


def _between(panel: Panel) -> Transformed:
    matrix, norms = panel.read()
    means = panel.groupings[0].means(matrix)
    return Transformed(means, _shares(column_norms(means), norms), rows=None)


def _first_differences(panel: Panel) -> Transformed:
    try:
        [earlier] = _calendar(panel.model).earlier(panel.index, [1])
    except Misuse as misuse:
        raise explained(misuse, 'model="fd"') from None
    rows = np.flatnonzero(earlier >= 0)
    if not len(rows):
        raise DataError(
            "There are no first differences: no individual has rows in two successive periods. "
            'Check the index, or use model="within".'
        )
    matrix, norms = panel.read()
    changes = np.asfortranarray(matrix[rows] - matrix[earlier[rows]])
    if panel.model.design.intercept:
        changes[:, 0] = 1
    gaps = len(matrix) - panel.index.individual.size - len(rows)
    return Transformed(changes, _shares(column_norms(changes), norms), rows, gaps=gaps)


def _calendar(model: Prepared) -> Calendar:
    """That of the whole table, since a period that lost all its rows still leaves a gap."""
    scope = Scope(model.call.table, model.call.captured)
    individual, time = map(scope.value, model.recipe.memory.index.values())
    known = ~(individual.missing() | time.missing())
    return Calendar.of(PanelIndex(*(Dimension.of(each.take(known)) for each in (individual, time))))


def _random(panel: Panel) -> Transformed:
    groupings, tolerances = panel.groupings, panel.model.tolerances
    if len(groupings) == 2 and (fewer := min(g.count for g in groupings)) > _MOST_RANDOM_PERIODS:
        raise LimitError(
            f"Two-way random effects take up to {_MOST_RANDOM_PERIODS:,} levels of the smaller "
            f'index, and it has {fewer:,}. Use one way, or model="within".'
        )
    within = _within(panel)
    solved = within.solve(tolerances)
    df = len(within.matrix) - within.effects - len(solved.kept)
    matrix, norms = panel.read()
    if df < 1 or solved.rss <= (_ROUNDING * norms[-1]) ** 2:
        raise DataError(
            "Random effects need the variance within the groups, and the within model leaves "
            'none. Check the index, or use model="between" or "pooling".'
        )
    if (method := panel.model.call.options["random_method"]) == "swar":
        between = [_weighted_between(groups, matrix, norms, tolerances) for groups in groupings]
        variances = np.append(solved.rss / df, swamy_arora(groupings, between, solved.rss / df))
    else:
        variances = _variances_of_residuals(panel, method, matrix, solved)
    whiten(matrix, groupings, variances[1:] / variances[0])
    return Transformed(matrix, np.ones(len(norms)), variances=tuple(variances.tolist()))


def _variances_of_residuals(
    panel: Panel, method: str, matrix: Floats, within: LeastSquares
) -> Floats:
    """Wallace and Hussain take the pooled residuals for the errors, and Amemiya the within ones."""
    if len(matrix) < panel.index.individual.size * panel.index.time.size:
        raise DataError(f'random_method={method!r} needs a balanced panel. Use "swar".')
    if method == "walhus":
        pooled = _pooling(panel).solve(panel.model.tolerances, panel.model.design.intercept)
        residuals = matrix @ np.append(-pooled.effective, 1)[:, None]
    else:
        slopes = np.append(-within.effective, 1)[:, None]
        residuals = matrix[:, -len(slopes) :] @ slopes
        residuals -= residuals.mean()
    [left] = panel.effects.absorb(residuals.copy(), column_norms(residuals))
    return balanced_variances(panel.groupings, residuals, left**2, len(matrix) - panel.effects.rank)


def _weighted_between(
    groups: Groups, matrix: Floats, norms: Floats, tolerances: Floats
) -> tuple[Floats, LeastSquares]:
    means = groups.means(matrix) * np.sqrt(groups.sizes)[:, None]
    solved = Transformed(means, _shares(column_norms(means), norms)).solve(tolerances)
    if len(solved.kept) >= groups.count:
        raise DataError(
            f"The variance of random effects cannot be estimated from "
            f"{counted(groups.count, 'group')}, whose means the regressors fit exactly. Use fewer "
            'regressors, or model="within".'
        )
    return means, solved


TRANSFORMATIONS: dict[str, Callable[[Panel], Transformed]] = {
    "within": _within,
    "random": _random,
    "pooling": _pooling,
    "fd": _first_differences,
    "between": _between,
}

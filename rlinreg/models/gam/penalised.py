"""The coefficients at given smoothing parameters, by penalised reweighted least squares.

The columns are those in which every penalty is diagonal, so a penalty is a vector.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import DataError
from rlinreg.linalg.dense import invert_upper, squared_norms, upper_factor
from rlinreg.linalg.tall import Stored, TallMatrix
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Likelihood, Observed
from rlinreg.models.glm.solver.scoring import Linearised, Observations, linearise

_MOST_STEPS = 100
_MOST_HALVINGS = 30
# A design of up to 32 MB is held. The rest of a larger one is computed anew in each pass.
_MOST_HELD_CELLS = 4_000_000


class Measures(NamedTuple):
    """What a criterion needs. `log_ratio` is log |XᵀWX + penalty| less log |penalty|₊."""

    deviance: float
    penalised_deviance: float
    edf: float
    log_ratio: float


class Quadratic(NamedTuple):
    """A deviance, or its approximation, as |effects - upper @ b|² + rest."""

    upper: Floats
    effects: Floats
    rest: float

    @classmethod
    def of(cls, triangle: Triangle) -> "Quadratic":
        factor, width = upper_factor(triangle.unshifted()), len(triangle.shift) - 1
        return cls(factor[:width, :-1], factor[:width, -1], float(np.sum(factor[width:] ** 2)))

    def about(self, coefficients: Floats, deviance: float) -> "Quadratic":
        """From the regression of the working residuals at these coefficients."""
        effects = self.effects + self.upper @ coefficients
        return Quadratic(self.upper, effects, deviance - float(self.effects @ self.effects))

    def solved(self, penalty: Floats) -> "Solved":
        width = len(penalty)
        stacked = np.zeros((len(self.upper) + width, width + 1), order="F")
        stacked[width:, :-1], stacked[width:, -1] = self.upper, self.effects
        np.fill_diagonal(stacked[:width], np.sqrt(penalty))
        factor = upper_factor(stacked)
        root = invert_upper(factor[:width, :width])
        coefficients = root @ factor[:width, -1]
        misses = self.effects - self.upper @ coefficients
        deviance = self.rest + float(misses @ misses)
        log_determinant = 2 * np.log(np.abs(factor.diagonal()[:width])).sum()
        return Solved(self, penalty, coefficients, deviance, root, root, log_determinant, self)

    def along(self, others: Floats, part: Floats, multiples: Floats) -> Iterator[Measures]:
        """For the penalty `others` plus each multiple of `part`, by Woodbury's identity."""
        base, own = self.solved(others + part), np.flatnonzero(part)
        half = np.sqrt(part[own])[:, None] * base.root[own]
        shares, axes = np.linalg.eigh(half @ half.T)
        shares, directions = np.clip(shares, 0, 1), base.root @ half.T @ axes
        growth = 1 - shares + np.outer(multiples, shares)
        steps = (multiples[:, None] - 1) / growth
        pulls = np.sqrt(part[own]) * base.coefficients[own] @ axes
        coefficients = base.coefficients - steps * pulls @ directions.T
        deviances = self.rest + squared_norms(self.effects - coefficients @ self.upper.T)
        penalties = others + np.outer(multiples, part)
        penalised = deviances + np.sum(penalties * coefficients**2, axis=1)
        edfs = base.edf - steps @ squared_norms(directions.T @ self.upper.T)
        ratios = base.log_determinant + np.log(growth).sum(axis=1) - _log_product(penalties)
        return map(Measures._make, np.array([deviances, penalised, edfs, ratios]).T.tolist())


@dataclass(frozen=True)
class Solved:
    """Each root times its transpose is the inverse of the penalty plus an information matrix.

    That is the expected one for `quadratic` and `root`, and the observed one for `observed_root`,
    the `log_determinant` and `newton`, from which the next step is taken.
    """

    quadratic: Quadratic
    penalty: Floats
    coefficients: Floats
    deviance: float
    root: Floats
    observed_root: Floats
    log_determinant: float
    newton: Quadratic
    converged: bool = True

    @cached_property
    def edf(self) -> float:
        return float(np.square(self.quadratic.upper @ self.root).sum())

    @cached_property
    def measures(self) -> Measures:
        penalised = self.deviance + float(self.penalty @ self.coefficients**2)
        log_ratio = self.log_determinant - float(_log_product(self.penalty))
        return Measures(self.deviance, penalised, self.edf, log_ratio)

    def slopes(self, parts: Floats) -> Floats:
        """Of the coefficients, with a row for the log of each part of the penalty."""
        return -(parts * self.coefficients) @ self.observed_root @ self.observed_root.T


def _log_product(penalties: Floats) -> Floats:
    return np.log(np.where(penalties > 0, penalties, 1)).sum(axis=-1)


class Reweighting:
    """A deviance that is not quadratic. `scale` is a typical one, to which tolerances refer."""

    def __init__(self, family: Family, rows: Observations, scale: float) -> None:
        self.family, self.rows, self.scale = family, rows, scale
        parts = rows.x.parts()[: _MOST_HELD_CELLS // (rows.x.block_height * rows.x.width)]
        self._held = {part.start: rows.x.read(part) for part in parts}

    def _blocks(self) -> Iterator[tuple[Floats, Observations]]:
        """Blocks of the design, each computed only once in a pass, and as observations."""
        x, y, offset = self.rows
        for part in x.parts():
            block = self._held[part.start] if part.start in self._held else x.read(part)
            stored = TallMatrix([Stored(block)], range(len(block)), None, x.has_constant)
            yield (
                block,
                Observations(stored, y.take(part), offset if offset is None else offset[part]),
            )

    def _linearised(self, likelihood: Likelihood, coefficients: Floats | None) -> Linearised:
        each = (linearise(likelihood, coefficients, rows) for _, rows in self._blocks())
        return reduce(Linearised.merge, each)

    def _about(
        self, coefficients: Floats, kind: type[Likelihood] = Observed
    ) -> tuple[float, Quadratic | None]:
        deviance, triangle = self._linearised(kind(self.family), coefficients)
        return deviance, triangle and Quadratic.of(triangle).about(coefficients, deviance)

    def start(self, flat: Iterable[Floats], penalty: Floats) -> Solved:
        """Level means if any are in range, and else one step from the responses themselves."""

        def candidates() -> Iterable[Floats]:
            yield from flat
            if triangle := self._linearised(Likelihood(self.family), None).triangle:
                yield Quadratic.of(triangle).solved(penalty).coefficients

        for each in candidates():
            deviance, quadratic = self._about(each)
            if quadratic:
                return replace(quadratic.solved(penalty), coefficients=each, deviance=deviance)
        raise DataError(
            f"No start keeps every mean in the range of the {self.family.link} link. Give the "
            "model an intercept, or use another link."
        )

    def solved(self, penalty: Floats, near: Solved) -> Solved:
        coefficients, deviance, promised = near.coefficients, near.deviance, np.inf
        found = near.newton.solved(penalty)
        for _ in range(_MOST_STEPS):
            step, previous = found.coefficients - coefficients, promised
            promised = np.square(found.quadratic.upper @ step).sum() + penalty @ step**2
            total = deviance + penalty @ coefficients**2
            rounding = 1e-12 * abs(total) + 1e-15 * self.scale
            # The criterion is not level in the coefficients, so they need more than the usual care.
            if converged := promised <= 1e-9 * rounding or previous <= rounding / 100:
                break
            for _ in range(_MOST_HALVINGS):
                moved = coefficients + step
                reached, quadratic = self._about(moved)
                if quadratic and reached + penalty @ moved**2 <= total + rounding:
                    break
                step /= 2
            else:
                break
            coefficients, deviance, found = moved, reached, quadratic.solved(penalty)
        if not self.family.is_canonical:
            found = self._with_both_informations(found, coefficients)
        return replace(
            found, coefficients=coefficients, deviance=deviance, converged=bool(converged)
        )

    def _with_both_informations(self, newton: Solved, coefficients: Floats) -> Solved:
        """Newton's steps raise any weight that is not positive, but the criterion must not."""
        found = (self._about(coefficients, Likelihood)[1] or newton.quadratic).solved(
            newton.penalty
        )
        ratio = np.eye(len(coefficients))
        for block, rows in self._blocks():
            eta, whitened = rows.plus_offset(block @ coefficients), block @ found.root
            excess = self._information(rows, eta, True)[0] - self._information(rows, eta, False)[0]
            ratio += whitened.T * excess @ whitened
        values, vectors = np.linalg.eigh(ratio)
        values = np.maximum(values, 1e-8)
        return replace(
            found,
            observed_root=found.root @ vectors / np.sqrt(values),
            log_determinant=found.log_determinant + np.log(values).sum(),
            newton=newton.quadratic,
        )

    def _information(self, rows: Observations, eta: Floats, is_observed: bool) -> Floats:
        """Each row's, and its slope. Central differences serve every link, to eight digits."""
        nudge, terms = (
            2e-4 * (np.abs(eta) if self.family.is_power else 1),
            Likelihood(self.family).terms,
        )
        low, now, high = (terms(rows.y.values, eta + side * nudge) for side in (-1, 0, 1))
        both = now.information, (high.information - low.information) / (2 * nudge)
        if is_observed and not self.family.is_canonical:
            bend = (2 * now.scores - low.scores - high.scores) / nudge**2
            both = (low.scores - high.scores) / (2 * nudge), bend
        return np.nan_to_num(rows.y.weighted(np.array(both)))

    def trace_slopes(self, coefficients: Floats, root: Floats, is_observed: bool) -> Floats:
        """The gradient in the coefficients of tr(rootᵀ XᵀWX root)."""
        total = np.zeros(len(coefficients))
        for block, rows in self._blocks():
            slopes = self._information(rows, rows.plus_offset(block @ coefficients), is_observed)[1]
            total += slopes * squared_norms(block @ root) @ block
        return total

    def is_separated(self, found: Solved) -> bool:
        """Then some linear predictors move far in each step, however many are taken."""
        step = found.newton.solved(found.penalty).coefficients - found.coefficients
        return not self.family.is_power and any(
            np.abs(block @ step).max() > 0.01 for block, _ in self._blocks()
        )

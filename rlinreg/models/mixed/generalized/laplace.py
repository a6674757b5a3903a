"""The likelihood with the random effects integrated out, and its exact gradient.

The linear predictor is Xβ + ZΛu, where u is standard normal. Laplace's approximation adds |u|² and
the log-determinant of u's precision to the deviance at u's mode. As in R, that precision is from
the expected information. Quadrature (Liu and Pierce, 1994) corrects it, level by level.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.special import roots_hermitenorm

from rlinreg.arrays import Floats
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Likelihood, Terms
from rlinreg.models.mixed.generalized.precision import Layout, Precision
from rlinreg.models.mixed.solver.covariances import Pattern

_MOST_STEPS = 100
# A Newton step that moves the linear predictor by less than this leaves an error of its square.
_SETTLED = 1e-6


@dataclass(frozen=True, eq=False)
class Integrand:
    """`x` and `z` are transposed."""

    family: Family
    y: Floats
    weights: Floats | None
    offset: Floats | float
    x: Floats
    z: Floats
    layout: Layout
    pattern: Pattern
    nodes: int

    @cached_property
    def derivatives(self) -> Floats:
        """Those of Λ, with a block for each factor."""
        return np.array([block_diag(*each) for each in zip(*self.pattern.derivatives, strict=True)])

    @np.errstate(all="ignore")
    def terms(self, eta: Floats) -> Terms:
        terms = Likelihood(self.family).terms(self.y, eta)
        return terms if self.weights is None else Terms(*(each * self.weights for each in terms))

    def curvatures(self, eta: Floats, terms: Terms) -> tuple[Floats, Floats]:
        """The observed information, and the slope of the expected."""
        family, (_, scores, expected) = self.family, terms
        if family.is_canonical:
            mean = self.y - (scores if self.weights is None else scores / self.weights)
            return expected, expected * (1 - 2 * mean) if family.link == "logit" else expected
        # Where a link has an edge, it is at 0.
        nudge = 1e-4 * np.abs(eta) if family.edges else 1e-4
        _, fall, rise = np.subtract(self.terms(eta + nudge), self.terms(eta - nudge)) / (2 * nudge)
        return -fall, rise


class Laplace:
    """At these `parameters`, which are Λ's and then β, and from a guess at the linear predictor.

    The `deviance` is infinite if there is no mode at which every mean is in its range.
    """

    @np.errstate(all="ignore")
    def __init__(self, model: Integrand, parameters: Floats, eta: Floats, terms: Terms) -> None:
        self.model, self.parameters, self.deviance = model, parameters, math.inf
        self.theta, self.beta = np.split(parameters, [model.pattern.size])
        self.entries = np.dot(np.tensordot(self.theta, model.derivatives, 1), model.z)
        fixed = self.beta @ model.x + model.offset
        with suppress(np.linalg.LinAlgError):
            working = self._sums(terms.scores + terms.information * (eta - fixed))
            self.u = Precision(model.layout, self.entries, terms.information).solve(working)
            self.eta = fixed + self._times(self.u)
            self.terms = model.terms(self.eta)
            if self._find_mode():
                self.precision = Precision(model.layout, self.entries, self.terms.information)
                deviance = self._integrate() + self.precision.log_determinant
                self.deviance = deviance if math.isfinite(deviance) else math.inf

    def at(self, parameters: Floats) -> "Laplace":
        return Laplace(self.model, parameters, self.eta, self.terms)

    def _times(self, u: Floats) -> Floats:
        """ZΛu."""
        return np.einsum("ai,ai->i", self.entries, u.take(self.model.layout.places))

    def _sums(self, values: Floats) -> Floats:
        """Λ'Z' times a value for each row."""
        return self.model.layout.sums(self.entries * values)

    def _find_mode(self) -> bool:
        model, distance = self.model, math.inf
        for _ in range(_MOST_STEPS):
            weights, least = self.terms.information, self.terms.deviances.sum() + self.u @ self.u
            # Far from the mode, the observed information may be negative.
            is_newton = model.family.is_concave or distance < 0.01
            if is_newton and not model.family.is_canonical:
                weights = model.curvatures(self.eta, self.terms)[0]
            scores = self._sums(self.terms.scores) - self.u
            step = Precision(model.layout, self.entries, weights).solve(scores)
            move = self._times(step)
            if not math.isfinite(least + (distance := np.abs(move).max())):
                return False
            for share in 0.25 ** np.arange(30):
                u, eta = self.u + share * step, self.eta + share * move
                terms = model.terms(eta)
                # Rounding may hide what a tiny step gains.
                if terms.deviances.sum() + u @ u <= least * (1 + 1e-9) or distance < _SETTLED:
                    break
            self.u, self.eta, self.terms = u, eta, terms
            if is_newton and distance < _SETTLED:
                return True
        return False

    def _integrate(self) -> float:
        """The penalised deviance at the mode or, by quadrature, what stands in for it."""
        if self.model.nodes == 1:
            return float(self.terms.deviances.sum() + self.u @ self.u)
        nodes, masses = roots_hermitenorm(self.model.nodes)
        self.shifts = nodes[:, None] * np.sqrt(self.precision.own_inverse.ravel())
        self.node_scores, deviances = [], np.square(self.u + self.shifts)
        for shift, by_level in zip(self.shifts, deviances, strict=True):
            terms = self.model.terms(self.eta + self._times(shift))
            by_level += self.model.layout.sums(terms.deviances)
            self.node_scores.append(terms.scores)
        logs = (np.log(masses / masses.sum()) + nodes**2 / 2)[:, None] - deviances / 2
        totals = np.logaddexp.reduce(logs)
        self.shares = np.exp(logs - totals)
        return -2 * float(totals.sum())

    @cached_property
    @np.errstate(all="ignore")
    def gradient(self) -> Floats:
        if self.deviance == math.inf:
            return np.full_like(self.parameters, np.nan)
        model, places, pulls = self.model, self.model.layout.places, self.precision.pulls()
        _, scores, expected = self.terms
        # The derivatives in each row's linear predictor, in its entries and in u, at a fixed u.
        in_eta, in_entries, in_u = -2 * scores, np.zeros_like(pulls), 2 * self.u
        if model.nodes > 1:
            in_eta, in_spread = np.zeros_like(scores), np.zeros_like(in_u)
            for shift, share, own in zip(self.shifts, self.shares, self.node_scores, strict=True):
                weighted = -2 * share.take(places[0]) * own
                in_eta += weighted
                in_entries += weighted * shift.take(places)
                in_u += 2 * share * shift
                in_spread += shift * (self._sums(weighted) + 2 * share * (self.u + shift))
            # The precision also sets the spread of the nodes.
            pulls *= (1 - in_spread / 2).take(places)
        observed, slopes = model.curvatures(self.eta, self.terms)
        in_eta += np.einsum("ai,ai->i", pulls, self.entries) * slopes
        # The mode moves too, so as to keep its score at 0.
        adjoint = Precision(model.layout, self.entries, observed).solve(in_u + self._sums(in_eta))
        in_eta -= observed * self._times(adjoint)
        in_entries += 2 * expected * pulls + in_eta * self.u[places] + scores * adjoint[places]
        return np.append(np.tensordot(model.derivatives, model.z @ in_entries.T), model.x @ in_eta)

    def information(self) -> Floats:
        """Half the Hessian, roughly: that of a linear mixed model with the working weights."""
        model, weights = self.model, self.terms.information
        moves = np.einsum("kab,ai,bi->ki", model.derivatives, model.z, self.u[model.layout.places])
        columns = np.vstack([2**0.5 * moves, model.x])
        shared = np.array([self._sums(weights * each) for each in columns])
        return columns * weights @ columns.T - list(map(self.precision.solve, shared)) @ shared.T

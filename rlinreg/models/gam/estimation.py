"""Set a model's rows up for the search, and turn its optimum into mgcv's numbers."""

import math
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy.linalg import block_diag

from rlinreg.arrays import Floats, ratio
from rlinreg.errors import DataError, RlinregError, counted, listing
from rlinreg.fitting.preparation import Prepared
from rlinreg.fitting.reduced import check_triangle
from rlinreg.linalg.dense import invert_upper, solve_upper, upper_factor
from rlinreg.linalg.least_squares import echelon
from rlinreg.models.gam.criteria import Criterion, Method
from rlinreg.models.gam.formula import separated
from rlinreg.models.gam.model import Estimate, Statistics
from rlinreg.models.gam.penalised import Quadratic, Reweighting
from rlinreg.models.gam.search import Search
from rlinreg.models.gam.smooths import beside, components
from rlinreg.models.glm.estimation import null_deviance
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.fit import OPTIONS
from rlinreg.models.glm.likelihood import Likelihood
from rlinreg.models.glm.problem import Problem, observations

# The power of the response in each saturated likelihood that has a scale.
_RESPONSE_POWERS = {"Gamma": 1.0, "inverse.gaussian": 1.5}


class Estimation:
    """The search runs on columns whose penalties are diagonal, and of which none is aliased.

    `axes` turns coefficients of all such columns into mgcv's, and `kept` picks the columns.
    """

    def __init__(self, model: Prepared, family: Family) -> None:
        frame, design, self.family = model.rows.whole("gam()"), model.design, family
        # The null model is a GLM's, with its default control.
        plain = replace(model, call=model.call.but(options=dict.fromkeys(OPTIONS)))
        self.problem, self.options = Problem.of(plain, family), model.call.options
        used = slice(None) if frame.weights is None else np.flatnonzero(frame.weights)
        terms, variables = separated(model.call.formula)[1], model.recipe.further[0].design
        self.components = list(components(terms, variables, frame, used, design.width))
        self.axes = block_diag(np.eye(design.width), *(c.penalties.axes for c in self.components))
        none = np.zeros((0, design.width))
        diagonals = block_diag(none, *(each.penalties.diagonals for each in self.components))
        self.given = self._given()
        sp, count = np.array([*self.given.values()]), self.problem.responses.observations
        if not 0 < len(self.axes) <= count - (self.problem.width == len(self.axes)):
            raise DataError(
                f"The model has {counted(len(self.axes), 'coefficient')} for "
                f"{counted(count, 'row')}. It needs at least one, and no more than the rows can "
                "bear. Change the terms, or lower k."
            )

        rows = observations(design, frame)
        rotated = [each.smooth.times(each.penalties.axes) for each in self.components]
        rows = rows._replace(x=beside(rows.x, rotated, frame)).weighted_only()
        rows = rows._replace(x=rows.x.held_if_small())
        target = rows.y.values if rows.offset is None else rows.y.values - rows.offset
        triangle = rows.factor(rows.y.weights, target)  # type: ignore[arg-type]
        check_triangle(triangle, design)
        self._find_aliases(triangle.unshifted(), diagonals[sp != 0].any(axis=0), model.tolerances)
        if self.aliases.size:
            rows, triangle = rows.select(self.kept.tolist()), triangle.select(self.kept)
        self.rows, diagonals = rows, diagonals[:, self.kept]
        free, fixed = diagonals[sp < 0], np.maximum(sp, 0) @ diagonals

        trial = fixed + free.sum(axis=0)
        if family.link == "identity" and family.distribution.canonical_link == "identity":
            reweighting, start = None, Quadratic.of(triangle).solved(trial)
            floor = 1e-26 * np.square(triangle.unshifted()[:, -1]).sum()
        else:
            reweighting = Reweighting(family, rows, self.problem.scale)
            padding = 0, len(self.axes) - design.width
            flat = (np.pad(each, padding)[self.kept] for each in self.problem.flat_starts())
            start, floor = reweighting.start(flat, trial), 1e-13 * self.problem.scale
        self.criterion = self._criterion(floor or 1e-100, int(np.sum(trial == 0)))
        self.search = Search(self.criterion, free, fixed, start, reweighting)
        self.optimum = self.search.minimum()

    def _given(self) -> dict[str, float]:
        """Each penalty's smoothing parameter, where a term's own comes before the call's."""
        own = {name: sp for each in self.components for name, sp in each.sp.items()}
        given = self.options["sp"] or {}
        if isinstance(given, list) and len(given) == len(own):
            given = dict(zip(own, given, strict=True))
        if isinstance(given, list) or given.keys() - own.keys():
            raise RlinregError(f"sp needs a number for each penalty: {listing(own) or 'none'}.")
        return {name: given.get(name, -1) if sp < 0 else sp for name, sp in own.items()}

    def _find_aliases(self, factor: Floats, is_penalised: Floats, tolerances: Floats) -> None:
        """A penalty identifies the columns that it touches, so only the others can be aliased."""
        loose = np.flatnonzero(is_penalised == 0)
        tolerances = np.pad(tolerances, (0, len(self.axes)), constant_values=1e-7)[loose]
        found = echelon(upper_factor(factor[:, [*loose, -1]]), tolerances)
        lost = np.delete(np.arange(len(loose)), found.kept)
        self.kept = np.delete(np.arange(len(self.axes)), loose[lost])
        made_of = solve_upper(found.rows[:, found.kept], found.rows[:, lost])
        self.aliases = self.axes[:, loose[lost]] - self.axes[:, loose[found.kept]] @ made_of

    @property
    def _counts(self) -> bool:
        return self.family.has_unit_dispersion or self.family.theta is not None

    def _criterion(self, floor: float, unpenalised: int) -> Criterion:
        options, y = self.options, self.rows.y
        scale, gamma = max(options["scale"] or float(self._counts), 0), options["gamma"]
        method: Method = "REML" if options["method"] == "REML" else "UBRE" if scale else "GCV"
        if method == "REML" and self._counts and scale != 1:
            raise RlinregError("Under REML this family has a scale of 1. Use a quasi family.")
        if (spare := len(y.values) - gamma * unpenalised) <= 0 and method != "UBRE":
            raise DataError("The unpenalised terms leave no degrees of freedom. Use fewer.")
        shapes = None
        if self.family.name == "Gamma":
            weights, counts = np.unique(y.weighted(np.ones_like(y.values)), return_counts=True)
            shapes = weights, counts.astype(float)
        return Criterion(method, len(y.values), spare, gamma, scale, floor, shapes)

    def multipliers(self) -> dict[str, float]:
        found = iter(np.exp(self.optimum.point.logs).tolist())
        return {name: next(found) if sp < 0 else float(sp) for name, sp in self.given.items()}

    @cached_property
    def _coordinates(self) -> Floats:
        """Turns mgcv's coefficients into those of the search."""
        return np.linalg.inv(self.axes)[self.kept].astype(float)

    def estimate(self) -> Estimate:
        found, axes = self.optimum.point.found, self.axes[:, self.kept]
        coefficients, upper = axes @ found.coefficients, found.quadratic.upper
        coefficients[np.setdiff1d(np.arange(self.problem.width), self.kept)] = np.nan
        shrinkage = found.root @ (upper @ found.root).T @ upper
        edf, squared = (
            np.sum(axes @ each * self._coordinates.T, axis=1)
            for each in (shrinkage, shrinkage @ shrinkage)
        )
        edf1, edf2 = 2 * edf - squared, edf.sum()
        if self.criterion.method == "REML" and len(self.search.free):
            edf2 = min(edf2 + self._smoothing_df(), edf1.sum())
        roots = axes @ found.root, upper @ self._coordinates
        return Estimate(coefficients, *roots, self.aliases, edf, edf1, float(edf2))

    def _smoothing_df(self) -> float:
        """What the error in the smoothing parameters adds: Wood, Pya and Säfken (2016), eq. 7."""
        point, found = self.optimum.point, self.optimum.point.found
        parts, upper = self.search.parts(point.logs), found.quadratic.upper
        values, vectors = np.linalg.eigh(self.search.exact_hessian(*self.optimum[:3]))
        fits = vectors.T @ found.slopes(parts) @ upper.T
        first = np.square(fits[values > 0]).sum(axis=1) @ (1 / values[values > 0])
        # The second term differentiates a Cholesky factor, so it depends on mgcv's bases.
        columns = self._coordinates[:, self.kept] if not self.aliases.size else np.eye(len(upper))
        stacked = np.vstack([np.diag(np.sqrt(found.penalty)), upper]) @ columns
        root = columns @ invert_upper(upper_factor(stacked))
        second = 0.0
        for part, value in zip(vectors.T @ parts, values, strict=True):
            change = root.T * part @ root
            slope = np.triu(change) - np.diag(change.diagonal()) / 2
            # As in mgcv, a weak prior keeps this finite where the criterion is flat.
            second += np.square(upper @ root @ slope).sum() / (max(value, 0) + 0.1)
        return first / self._scale + second

    @cached_property
    def _eta(self) -> Floats:
        return self.rows.predictor(self.optimum.point.found.coefficients)

    @cached_property
    def _scale(self) -> float:
        """Unless it is known, Fletcher's (2012) correction of Pearson's estimate."""
        found, y, variance = self.optimum.point.found, self.rows.y, self.family.variance
        df = len(y.values) - found.edf
        if self.criterion.scale or self.search.reweighting is None:
            return self.criterion.scale or found.deviance / df
        mu = self.family.linkinv(self._eta)
        misses = ratio(y.values - mu, variance(mu))
        # The variance is a polynomial, so a complex step gives its exact slope.
        slopes = np.nan_to_num(variance(mu * (1 + 1e-20j)).imag / (1e-20 * mu))
        return y.total(misses * (y.values - mu)) / df / (1 + max(np.mean(slopes * misses), -0.9))

    def statistics(self) -> Statistics:
        (_, found, value), y = self.optimum.point, self.rows.y
        family, criterion, count = self.family, self.criterion, len(y.values)
        deviances = partial(Likelihood(family).deviances, self._eta)
        terms = family.distribution.likelihood_terms(y, deviances)
        scale, score = self._scale, criterion.score(found)
        if criterion.method == "REML":
            scale = criterion.reml_scale(found.measures)[1]
            score = value + self._reml_constant(terms)
        # R's formulas take the mean deviance for the scale, so mgcv hands them its own as one.
        size, deviance = count if family.name == "gaussian" else y.weight, found.deviance
        if not self._counts and (criterion.scale or family.name != "gaussian"):
            deviance = scale * size
        likelihood = family.distribution.log_likelihood(terms, deviance, count, y.weight)
        if criterion.scale or family.name == "Gamma":
            likelihood += (deviance - found.deviance) / (2 * scale)
        roots = np.sqrt(y.weighted(np.ones(count)))
        left, total = (
            np.var(roots * (y.values - means))
            for means in (family.linkinv(self._eta), self.problem.responses.mean)
        )
        return Statistics(
            count,
            float(found.deviance),
            self._null_deviance(),
            float(self._scale),
            bool(criterion.scale),
            float(likelihood) if family.has_likelihood else math.nan,
            float(1 - left / total * (count - 1) / (count - found.edf)),
            criterion.method,
            float(score),
            self.optimum.steps,
            float(np.abs(self.optimum.gradient).max(initial=0)),
        )

    def _null_deviance(self) -> float:
        """Without an intercept it is still about the mean in mgcv, except in least squares."""
        is_plain = self.search.reweighting is None and self.criterion.method != "REML"
        problem = self.problem
        return null_deviance(problem) if problem.intercept or is_plain else problem.mean_deviance

    def _reml_constant(self, terms: float) -> float:
        """The saturated likelihood's other terms, and the change to mgcv's bases."""
        y, gamma, is_null = self.rows.y, self.criterion.gamma, self.optimum.point.found.penalty == 0
        saturated = 0.0 if y.weights is None else np.log(y.weights).sum() / 2
        if self.family.name in _RESPONSE_POWERS:
            saturated -= _RESPONSE_POWERS[self.family.name] * np.log(y.values).sum()
        if self._counts or not self.family.has_likelihood:
            saturated = terms if self._counts else saturated
            saturated += len(y.values) * math.log(2 * math.pi) / 2
        volume = np.log(np.abs(upper_factor(self.axes[:, self.kept[is_null]]).diagonal())).sum()
        return is_null.sum() * math.log(gamma) / 2 - saturated / gamma - volume

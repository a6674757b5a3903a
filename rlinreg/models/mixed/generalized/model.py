"""What `glmer` returns, and how it answers the hooks and generics."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.display.layout import Block
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Likelihood
from rlinreg.models.glm.problem import observations
from rlinreg.models.mixed.base import MixedFit, mixed_notes
from rlinreg.models.mixed.generalized.laplace import Integrand, Laplace
from rlinreg.models.mixed.generalized.precision import Layout
from rlinreg.models.mixed.prediction import MixedPredictor
from rlinreg.models.mixed.structure import Structure
from rlinreg.models.mixed.summary import MixedSummary
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import PerRow


@dataclass(frozen=True, eq=False, repr=False)
class GeneralizedMixedFit(MixedFit):
    """What `glmer` returns. It has `family`, `ngrps`, `npar` and `converged`.

    `infinite` names the estimates that are so, and `deviance` is that given the random effects.
    """

    title = "a generalized linear mixed model"
    has_residual = False

    deviance: float
    infinite: tuple[str, ...]
    notes: tuple[str, ...]

    if TYPE_CHECKING:

        def summary(self, correlation: bool | None = None) -> MixedSummary: ...

    @property
    def family(self) -> Family:
        return self.call.options["family"].family

    def optimum(self) -> Laplace:
        """With β on the basis in which `vcov` is the identity."""
        solved, frame = self.solution, self.rows.whole("This")
        model = integrand(self, self.random, None, solved.zero_filled(solved.covariance_root))
        eta = MixedPredictor.of(self)(frame)[_used(frame)]
        parameters = np.append(model.pattern.parameters(self.roots), solved.effects)
        return Laplace(model, parameters, eta, model.terms(eta))

    def conditional_variances(self) -> list[Floats]:
        point, start, variances = self.optimum(), 0, []
        by_row, places = point.precision.covariances(), point.model.layout.places
        for root, span in zip(self.roots, spans(self.random), strict=True):
            own, start = slice(start, start + len(root)), start + len(root)
            # A level with no weight keeps the variance that it had before the data.
            stack = np.repeat(np.eye(len(root))[:, :, None], len(span) // len(root), axis=2)
            stack[:, :, places[own.start] - span.start] = by_row[own, own]
            variances.append(np.einsum("ab,bcl,cd->adl", root, stack, root))
        return variances

    def heading(self, of_summary: bool) -> list[Block]:
        nodes = self.call.options["nAGQ"]
        quadrature = f"Adaptive\n  Gauss-Hermite Quadrature, nAGQ = {nodes}"
        method = "Laplace\n  Approximation" if nodes == 1 else quadrature
        return [
            f"Generalized linear mixed model fit by maximum likelihood ({method}) [glmerMod]",
            f" Family: {self.family.name}  ( {self.family.link} )",
        ]


def spans(random: Structure) -> list[range]:
    """The places of each grouping factor's effects among them all."""
    sizes = (len(b) * len(g.sizes) for b, g in zip(random.bases, random.groupings, strict=True))
    return [range(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def _used(frame: ModelFrame) -> Mask | slice:
    return slice(None) if frame.weights is None else frame.weights > 0


def integrand(
    model: Prepared, random: Structure, codes: list[Integers] | None, basis: Floats
) -> Integrand:
    """The rows of positive weight, with the fixed effects' columns times the `basis`."""
    frame, options, z, places = model.rows.whole("glmer()"), model.call.options, [], []
    x, y, offset = observations(model.design, frame).weighted_only()
    for factor, (each, span) in enumerate(zip(random.groupings, spans(random), strict=True)):
        levels = (codes[factor] if codes else each.find(frame))[_used(frame)]
        z += list(np.dot(random.columns(factor, frame)[_used(frame)], random.bases[factor]).T)
        places += [levels + first for first in span[:: len(each.sizes)]]
    layout = Layout(
        np.array(places), span.stop, len(random.bases[0]), len(random.groupings[0].sizes)
    )
    rows = y.values, y.weights, 0.0 if offset is None else offset, basis.T @ x.read().T, np.array(z)
    return Integrand(options["family"].family, *rows, layout, random.pattern, options["nAGQ"])


GLMM = GeneralizedMixedFit

register(hooks.link, GLMM)(lambda fit: fit.family.link_functions)
register(hooks.contrast_df, GLMM)(lambda *_: math.inf)
register(hooks.notes, GLMM)(lambda fit: [*mixed_notes(fit), *fit.notes])
register(hooks.method_name, GLMM)(lambda _: ("generalized linear", "mixed-effects"))
register(hooks.mean_name, GLMM)(lambda fit: "prob" if fit.family.name == "binomial" else "rate")
register(hooks.distribution_name, GLMM)(lambda fit: fit.family.name)
register(hooks.row_weights, GLMM)(lambda fit, kind: _row_values(fit, f"{kind} weights"))
register(generics.deviance, GLMM)(lambda fit: fit.deviance)


@register(hooks.fit_failure, GLMM)
def _failure(fit: GLMM) -> str:
    return "has infinite estimates" if fit.infinite else "" if fit.converged else "did not converge"


@register(generics.resid, GLMM)
def _resid(fit: GLMM, type: str = "deviance") -> PerRow:
    kind = checks.choice("type", type, ("deviance", "pearson", "working", "response"))
    return fit.rows.per_row(_row_values(fit, kind))


def _row_values(fit: GLMM, kind: str) -> OfFrame[Floats]:
    return partial(_of_rows, fit.family, MixedPredictor.of(fit), kind)


@np.errstate(all="ignore")
def _of_rows(family: Family, predictor: OfFrame[Floats], kind: str, frame: ModelFrame) -> Floats:
    assert frame.response is not None
    eta, prior = predictor(frame), np.ones(frame.size) if frame.weights is None else frame.weights
    deviances, scores, information = Likelihood(family).terms(frame.response, eta)
    response = frame.response - family.linkinv(eta)
    if kind in ("response", "working"):
        return response if kind == "response" else scores / information
    weighted = {
        "prior weights": prior,
        "working weights": prior * information,
        "pearson": scores * np.sqrt(prior / information),
        "deviance": np.copysign(np.sqrt(prior * deviances.clip(0)), response),
    }
    return np.where(prior > 0, weighted[kind], 0)

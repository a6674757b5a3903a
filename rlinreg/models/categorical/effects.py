"""Average effects on each class's probability."""

from functools import partial

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.design.pieces import linear_predictor, predictors
from rlinreg.design.specification import Design
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import register
from rlinreg.marginal_means.effects.responses import Groups, Response, is_estimable, response
from rlinreg.models.categorical.multinom import MultinomialFit
from rlinreg.models.categorical.polr import OrdinalFit
from rlinreg.models.categorical.solver import ORDINAL


@register(response, MultinomialFit)
def _multinomial(fit: MultinomialFit) -> Response:
    def check(gradients: Floats) -> Mask:
        by_class = is_estimable(fit.solution, gradients.reshape(-1, fit.design.width))
        return np.asarray(by_class.reshape(len(gradients), -1).all(axis=1))

    means, gradients = fit.probabilities(False), partial(_multinomial_gradients, fit.design)
    return Response(means, gradients, None if fit.solution.is_full_rank else check, fit.lev)


def _multinomial_gradients(design: Design, frame: ModelFrame, p: Floats, groups: Groups) -> Floats:
    x, classes = predictors(design, frame), range(p.shape[1])
    blocks = [
        np.hstack([groups.times(p[:, k] * ((j == k) - p[:, j])).totals(x) for j in classes[1:]])
        for k in classes
    ]
    return np.stack(blocks, axis=1)


@register(response, OrdinalFit)
def _ordinal(fit: OrdinalFit) -> Response:
    count = fit.slopes.stop

    def check(gradients: Floats) -> Mask:
        # Raising the intercept is lowering every threshold.
        intercept = -gradients[:, count:].sum(axis=1)
        return is_estimable(fit.solution, np.column_stack([intercept, gradients[:, :count]]))

    slopes, zeta = np.split(np.nan_to_num(fit.estimates), [count])
    gradients = partial(_ordinal_gradients, fit.design, fit.method, np.append(0, slopes), zeta)
    means = fit.probabilities(False)
    return Response(means, gradients, None if fit.solution.is_full_rank else check, fit.lev)


def _ordinal_gradients(
    design: Design,
    method: str,
    beta: Floats,
    zeta: Floats,
    frame: ModelFrame,
    _: Floats,
    groups: Groups,
) -> Floats:
    """Those of the probability below each threshold, whose differences are those of the classes."""
    x, ends = predictors(design, frame), zeta[:, None] - linear_predictor(design, beta, frame)
    below = np.zeros((groups.number, len(zeta) + 2, len(beta) - 1 + len(zeta)))
    for k, density in enumerate(np.exp(ORDINAL[method].log_density(ends))):
        totals = groups.times(density).totals(x)
        below[:, k + 1, : len(beta) - 1] = -totals[:, 1:]
        below[:, k + 1, len(beta) - 1 + k] = totals[:, 0]
    return np.diff(below, axis=1)

"""Average effects through smooths, whose errors are those of the Bayesian covariance."""

from functools import partial

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import register
from rlinreg.linalg.dense import column_norms
from rlinreg.marginal_means.effects.responses import Groups, Response, response
from rlinreg.models.gam.model import AdditiveFit, Predictor


@register(response, AdditiveFit)
def _response(fit: AdditiveFit) -> Response:
    def check(gradients: Floats) -> Mask:
        """Each gradient is measured against the columns' sizes, so that units do not matter."""
        sizes = column_norms(fit.estimate.upper)
        largest = np.abs(gradients / np.where(sizes > 0, sizes, np.inf)).max(axis=1)
        allowed = 1e-6 * np.outer(largest, sizes @ np.abs(aliases))
        return np.asarray((np.abs(gradients @ aliases) <= allowed).all(axis=1))

    predictor, aliases = fit.predictor(), fit.estimate.aliases
    designs = [part.design for part in fit.recipe.further]
    gradients = partial(_gradients, predictor)
    return Response(predictor.means, gradients, check if aliases.size else None, designs=designs)


def _gradients(predictor: Predictor, frame: ModelFrame, means: Floats, groups: Groups) -> Floats:
    link = predictor.family.link_functions
    slopes = link.derivative(link.forward(means[:, 0]))
    return groups.times(slopes).totals(predictor.matrix(frame))[:, None]

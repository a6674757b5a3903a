"""Average effects along a fitted curve."""

from functools import partial

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import mean_function
from rlinreg.marginal_means.effects.responses import Groups, Response, response
from rlinreg.models.nls.curve import Curve
from rlinreg.models.nls.fit import NonlinearFit


@register(response, NonlinearFit)
def _response(fit: NonlinearFit) -> Response:
    return Response(mean_function(fit), partial(_gradients, fit.curve, fit.estimates))


def _gradients(curve: Curve, at: Floats, frame: ModelFrame, _: Floats, groups: Groups) -> Floats:
    jacobian = np.zeros((frame.size, len(at)))
    for place, column in curve.on(frame.predictors)(at, True)[1].items():
        jacobian[:, place] = column
    return groups.totals(jacobian)[:, None]

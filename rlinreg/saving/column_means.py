"""The means of a design's columns, on which `predict(type="terms")` centres."""

from dataclasses import replace

from rlinreg.arrays import Floats
from rlinreg.fitting.preparation import Prepared
from rlinreg.inference.contributions import OnlyMeans, column_means
from rlinreg.interface.generics import nobs
from rlinreg.interface.model import Model
from rlinreg.saving.codecs import floats, optional
from rlinreg.saving.withheld import NO_ROWS, is_nearly_saturated


def _shared_means(fit: Model) -> Floats | None:
    """Saving makes no pass over partitioned data, which may be vast, or gone."""
    if not (fit.rows.are_in_memory or isinstance(fit.rows, OnlyMeans)):
        return None
    width, weightless = fit.design.width, fit.tally.kept - nobs(fit)
    # Less the weighted sums, these would give the sums over the rows of weight 0.
    if weightless and is_nearly_saturated(weightless, width):
        return None
    is_safe = fit.design.intercept and not is_nearly_saturated(nobs(fit) - width, width)
    return column_means(fit) if is_safe else None


MEANS = optional(floats("columns")).of(_shared_means)


def with_means(model: Prepared, means: Floats | None) -> Prepared:
    return model if means is None else replace(model, rows=OnlyMeans(NO_ROWS, means))

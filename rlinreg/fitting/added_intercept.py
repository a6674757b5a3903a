"""An intercept that a function adds itself, whatever its formula or its matrix says."""

from dataclasses import replace

from rlinreg.fitting.preparation import Prepared


def with_intercept(model: Prepared) -> Prepared:
    """The model with a first column of ones, and its terms coded as they were."""
    design = model.design
    return model if design.intercept else model.with_design(replace(design, intercept=True))

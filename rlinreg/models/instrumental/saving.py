"""What a saved instrumental-variable fit holds."""

from typing import Any

import numpy as np

from rlinreg.arrays import Integers
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.instrumental.combined import joint_design
from rlinreg.models.instrumental.fit import InstrumentalFit
from rlinreg.models.instrumental.solver import FirstStage, first_stage
from rlinreg.saving import factors
from rlinreg.saving.codecs import positions, require
from rlinreg.saving.documents import stores
from rlinreg.saving.withheld import Withheld


def _restored(
    model: Prepared, tally: Tally, triangle: Triangle, solution: LeastSquares, endogenous: Integers
) -> InstrumentalFit:
    joint, (instruments, regressors) = joint_design(model.recipe.parts[1].design, model.design)
    if isinstance(triangle.shifted, Withheld):
        absent: Any = triangle.shifted
        first = FirstStage(regressors, absent, absent, absent, len(solution.kept), endogenous)
    else:
        require(len(triangle.shift) == joint.width + 1, "its factor is of another size")
        first = first_stage(triangle, regressors, instruments, model.with_design(joint).tolerances)
        require(np.array_equal(first.endogenous, endogenous), "its first stage is another")
    to_residuals = np.append(np.zeros(joint.width), 1)
    to_residuals[regressors] = -solution.effective
    return InstrumentalFit.of(
        model, tally, joint, triangle, solution, first.projection, to_residuals, first
    )


stores(
    "ivreg",
    InstrumentalFit,
    restore=_restored,
    products=factors.triangle("all columns").of("triangle"),
    solution=factors.solution(),
    endogenous=positions("columns").of("first.endogenous"),
)

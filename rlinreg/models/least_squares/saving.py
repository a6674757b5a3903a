"""What a saved least-squares fit holds."""

from typing import Any

from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.models.least_squares.analysis_of_variance.aov import AovFit
from rlinreg.models.least_squares.fit import LeastSquaresFit
from rlinreg.models.least_squares.responses import MultivariateFit
from rlinreg.saving.codecs import TEXT, require, sequence
from rlinreg.saving.column_means import MEANS
from rlinreg.saving.documents import stores
from rlinreg.saving.factors import SUMS, restored_with_sums, solution, sums
from rlinreg.saving.withheld import Withheld

for _name, _kind, _functions in (("lm", LeastSquaresFit, ("lm", "linreg")), ("aov", AovFit, ())):
    stores(
        _name,
        _kind,
        functions=_functions,
        restore=restored_with_sums(_kind),
        sums=SUMS,
        column_means=MEANS,
        solution=solution(),
    )


def _restored(model: Prepared, tally: Tally, reduced: Any, **parts: Any) -> MultivariateFit:
    fit = MultivariateFit.of(model, tally, reduced(tally), **parts)
    require(len(set(fit.responses)) == len(fit.responses) > 1, "it lacks distinct responses")
    require(len({tuple(each.kept) for each in fit.solutions}) == 1, "its aliases differ")
    shift, width = fit.reduced.triangle.shift, model.design.width + len(fit.responses)
    require(isinstance(shift, Withheld) or len(shift) == width, "its factor is of another size")
    return fit


stores(
    "mlm",
    MultivariateFit,
    functions=("lm",),
    restore=_restored,
    responses=sequence(TEXT, "responses"),
    sums=sums("columns and responses"),
    solutions=sequence(solution(), "responses"),
)

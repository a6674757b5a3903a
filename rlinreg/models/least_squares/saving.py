"""What a saved least-squares fit holds."""

from rlinreg.models.least_squares.analysis_of_variance.aov import AovFit
from rlinreg.models.least_squares.fit import LeastSquaresFit
from rlinreg.saving.column_means import MEANS
from rlinreg.saving.documents import stores
from rlinreg.saving.factors import SUMS, restored_with_sums, solution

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

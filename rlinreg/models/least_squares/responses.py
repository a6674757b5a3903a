"""A least-squares fit of several responses, and its rows as each response sees them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import MODEL_DIGITS, Block, call_blocks
from rlinreg.display.numbers import format_numbers
from rlinreg.display.text_grid import left_aligned
from rlinreg.errors import FormulaError, listing
from rlinreg.fitting.preparation import Prepared
from rlinreg.fitting.reduced import Reduced
from rlinreg.formula.syntax import Call
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.model import Model
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.rows.base import OfFrame, Result, Rows, Thing
from rlinreg.rows.labels import SERIES, Labelling, PerRow

if TYPE_CHECKING:
    from rlinreg.models.least_squares.multivariate import Summaries


@dataclass(frozen=True, eq=False, repr=False)
class MultivariateFit(Model):
    """What `lm` returns for several responses: R's class `mlm`.

    `coefficients`, `residuals` and `fitted_values` have a column for each of the `responses`. It
    also has `rank` and `df_residual`.
    """

    title = "a fit of several responses"
    advice = (
        'Fit one response, as with update(fit, "y1 ~ ."). For multivariate tests, see '
        "statsmodels.api.MANOVA."
    )

    reduced: Reduced
    responses: tuple[str, ...]
    solutions: tuple[LeastSquares, ...]

    @property
    def rank(self) -> int:
        return len(self.solutions[0].kept)

    @property
    def df_residual(self) -> int:
        return self.reduced.triangle.observations - self.rank

    @property
    def effective(self) -> Floats:
        """The coefficients with 0 for the aliased ones, as predictions use them."""
        return np.column_stack([each.effective for each in self.solutions])

    @property
    def labelling(self) -> Labelling:
        return Labelling(pd.Index(self.responses, dtype=object))

    def _blocks(self) -> list[Block]:
        opening = call_blocks(wrapped(str(self.call)))
        if not self.design.width:
            return [*opening, "No coefficients", ""]
        values = np.array([each.coefficients for each in self.solutions])
        # All share one format, and the columns stand two spaces apart.
        cells = [f" {cell}" for cell in format_numbers(values.ravel(), MODEL_DIGITS)]
        names, columns = self.design.names.tolist(), np.reshape(cells, values.shape).tolist()
        grid = left_aligned(names, [f" {name}" for name in self.responses], columns)
        return [*opening, "Coefficients:", grid, ""]

    if TYPE_CHECKING:

        def summary(self, correlation: bool = False) -> "Summaries": ...


def response_names(model: Prepared, labels: Sequence[str]) -> tuple[str, ...]:
    """One with no name is called by its text in `cbind` or, failing that, Y1, Y2 and so on."""
    left, names = model.call.formula.left, [f"Y{at + 1}" for at in range(len(labels))]
    if isinstance(left, Call) and left.function == "cbind" and len(left.arguments) == len(labels):
        names = [keyword or node.text for keyword, node in left.arguments]
    names = [label or name for label, name in zip(labels, names, strict=True)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise FormulaError(
            f"Several responses are called {listing(repeated)}. Name each, as in "
            "cbind(first = y1, second = y2)."
        )
    return tuple(names)


@dataclass(frozen=True)
class OneResponse(Rows):
    """The rows with just one `column` of their responses."""

    rows: Rows
    column: int

    @property
    def are_in_memory(self) -> bool:  # type: ignore[override]
        return self.rows.are_in_memory

    def reduce(self, summarise: OfFrame[Result]) -> Result:
        return self.rows.reduce(partial(_of_column, self.column, summarise))

    def reduce_with(
        self, summarise: Callable[[ModelFrame, Any], Result], per_row: Callable[[int], Any]
    ) -> Result:
        return self.rows.reduce_with(partial(_of_column, self.column, summarise), per_row)

    def per_row(self, compute: OfFrame[Floats], labelling: Labelling = SERIES) -> PerRow:
        return self.rows.per_row(partial(_of_column, self.column, compute), labelling)

    def whole(self, purpose: str) -> ModelFrame:
        return _of_column(self.column, lambda frame: frame, self.rows.whole(purpose))

    def if_in_memory(self, compute: OfFrame[Floats]) -> pd.Series | None:
        return self.rows.if_in_memory(partial(_of_column, self.column, compute))

    def for_pickle(self) -> Rows:
        return OneResponse(self.rows.for_pickle(), self.column)


def _of_column(column: int, compute: Callable[..., Thing], frame: ModelFrame, *more: Any) -> Thing:
    assert frame.response is not None
    response = frame.response[:, column] if frame.responses else frame.response
    return compute(replace(frame, response=response, responses=()), *more)

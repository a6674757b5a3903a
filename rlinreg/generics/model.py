"""The base of every model. It has no statistics: those are methods, which a model registers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import pandas as pd

from rlinreg.fitting.preparation import Prepared
from rlinreg.fitting.unfitted import fitted_variables
from rlinreg.frame.model_frame import Tally
from rlinreg.frame.values import CODED
from rlinreg.generics import extractors, reports
from rlinreg.generics.dispatch import refusal
from rlinreg.porting import with_field_hints
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling, PerRow

Thing = TypeVar("Thing")


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class Model(Prepared):
    """A call, a recipe and rows, to which each model adds its estimates.

    Messages call it by its `title`, and end with its `advice` when a function has no method for it.
    """

    title: ClassVar[str] = "this model"
    advice: ClassVar[str] = ""

    tally: Tally

    @classmethod
    def of(cls, prepared: Prepared, tally: Tally, *estimates: Any, **more: Any) -> Self:
        return cls(prepared.call, prepared.recipe, prepared.rows, tally, *estimates, **more)

    @property
    def coefficients(self) -> Any:
        """The estimates under R's names, with NaN for an aliased column."""
        return extractors.coef(self)

    @property
    def coef(self) -> Any:
        """R's usual abbreviation of `coefficients`."""
        return self.coefficients

    @property
    def fitted_values(self) -> PerRow:
        return extractors.fitted(self)

    @property
    def residuals(self) -> PerRow:
        """The response less the fitted values, unweighted."""
        return extractors.resid(self, "response")

    @property
    def xlevels(self) -> dict[str, list[str]]:
        """The fitted levels of each factor."""
        variables = self.design.variables.items()
        return {
            text: list(v.levels.labels) for text, v in variables if v.levels and v.kind in CODED
        }

    @property
    def model(self) -> pd.DataFrame:
        """The same as `model_frame(fit)`."""
        return fitted_variables(self)

    def summary(self, *arguments: Any, **options: Any) -> Any:
        """The same as `summary(fit)`."""
        return reports.summary(self, *arguments, **options)

    def predict(self, *arguments: Any, **options: Any) -> Any:
        """The same as `predict(fit, ...)`."""
        return reports.predict(self, *arguments, **options)

    def plot(self, *arguments: Any, **options: Any) -> Any:
        """The same as `plot(fit, ...)`."""
        return reports.plot(self, *arguments, **options)

    def __r_part__(self, name: str) -> PerRow:
        """What `residuals(fit)` or `fitted(fit)` means inside a formula."""
        return extractors.fitted(self) if name == "fitted" else extractors.resid(self)

    @property
    def labelling(self) -> Labelling:
        """How fitted values, residuals and predictions are labelled."""
        return Labelling(self.recipe.form.response_columns)

    @cached_property
    def _memo(self) -> dict[Any, Any]:
        return {}

    def __copy__(self, *_: Any) -> Self:
        """A fit never changes, so its copy shares its parts. Pickling would leave some out."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    __deepcopy__ = __copy__

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_memo": {}}


def remembered(primitive: Callable[[Any], OfFrame[Thing]], fit: Model) -> OfFrame[Thing]:
    """A primitive's function of the fitted rows, run just once if they are in memory."""
    if primitive not in fit._memo:
        fit._memo[primitive] = fit.rows.memoized(primitive(fit))
    return fit._memo[primitive]


@refusal.register(Model)
def _refusal(fit: Model, function: str) -> str:
    return f"{function}() has no method for {fit.title}. {fit.advice}".rstrip()

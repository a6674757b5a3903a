"""The base classes of models. A fit is frozen data, and its statistics are functions of it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.design.pieces import linear_predictor
from rlinreg.design.specification import Design, coding_notes
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import (
    Block,
    blocks_text,
    call_blocks,
    estimate_blocks,
    with_notes,
)
from rlinreg.fitting.preparation import Prepared
from rlinreg.fitting.unfitted import fitted_variables
from rlinreg.frame.model_frame import ModelFrame, Tally
from rlinreg.frame.values import CODED
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import GENERICS, Function, refusal, register
from rlinreg.porting import public, public_field, with_field_hints
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling, PerRow

Thing = TypeVar("Thing")


class Errors(NamedTuple):
    """What a report uses for Wald's tests and intervals. With no `matrix`, it is the fit's own."""

    df: Floats | float
    matrix: Floats | None = None
    name: str = ""
    clusters: int | None = None
    notes: tuple[str, ...] = ()


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class Model(Prepared):
    """A call, a recipe and rows, to which each model adds its estimates.

    Messages call it by its `title`, and end with its `advice` when a function has no method for it.
    """

    title: ClassVar[str] = "this model"
    advice: ClassVar[str] = ""

    tally: Tally
    step_path: pd.DataFrame | None = field(default=None, kw_only=True)
    # Only the copy of a fit that `summary(fit, vcov=)` and its kin work on has these.
    errors: Errors | None = field(default=None, kw_only=True)
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, prepared: Prepared, tally: Tally, *estimates: Any, **more: Any) -> Self:
        return cls(prepared.call, prepared.recipe, prepared.rows, tally, *estimates, **more)

    def with_errors(self, errors: Errors) -> Self:
        copy = replace(self, errors=errors)
        copy._cache.update(self._cache)
        return copy

    @property
    def coefficients(self) -> pd.Series:
        """The estimates under R's names, with NaN for an aliased column."""
        return generics.coef(self)

    @property
    def coef(self) -> pd.Series:
        """R's usual abbreviation of `coefficients`."""
        return self.coefficients

    @property
    @public_field
    def fitted_values(self) -> pd.Series:
        return generics.fitted(self)

    @property
    @public_field
    def residuals(self) -> pd.Series:
        """The response less the fitted values, unweighted."""
        return generics.resid(self, "response")

    @property
    def xlevels(self) -> dict[str, list[str]]:
        """The fitted levels of each factor."""
        variables = self.design.variables.items()
        return {
            text: list(v.levels.labels) for text, v in variables if v.levels and v.kind in CODED
        }

    @property
    @public_field
    def model(self) -> pd.DataFrame:
        """The same as `model_frame(fit)`."""
        return fitted_variables(self)

    @property
    def anova(self) -> pd.DataFrame:
        """The steps by which `step` chose this fit."""
        if self.step_path is None:
            raise AttributeError("anova")
        return self.step_path

    @public
    def summary(self, *arguments: Any, **options: Any) -> Any:
        """The same as `summary(fit)`. A model redeclares it, to give its result's type."""
        return generics.summary(self, *arguments, **options)

    predict = generics.predict
    plot = generics.plot

    def _r_call(self, function: str, kind: str) -> PerRow:
        """What `rstandard(fit)` or `predict(fit, type = "response")` means inside quotes."""
        generic = GENERICS["resid" if function == "residuals" else function]
        return generic(self, type=kind) if kind else generic(self)

    @property
    def labelling(self) -> Labelling:
        """How fitted values, residuals and predictions are labelled."""
        return Labelling(self.recipe.form.response_columns)

    def __repr__(self) -> str:
        return blocks_text(with_notes(self._blocks(), all_notes(self)))

    def _blocks(self) -> list[Block]:
        """The printout, but for its notes."""
        names, values = hooks.coefficient_names(self), hooks.estimates(self)
        opening = [*call_blocks(wrapped(str(self.call))), *self._description()]
        return [*opening, *estimate_blocks(names, values), ""]

    def _description(self) -> list[Block]:
        """What stands between the call and the coefficients."""
        return []

    def cached(self, key: Hashable, make: Callable[[], Thing]) -> Thing:
        """Something that follows from the fit, made when it is first asked for."""
        if key not in self._cache:
            self._cache[key] = make()
        return self._cache[key]

    def __copy__(self, *_: Any) -> Self:
        """A fit never changes, so it is its own copy. Pickling would leave some parts out."""
        return self

    __deepcopy__ = __copy__

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_cache": {}}


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Model):
    """A model with a linear predictor: a coefficient for each column of the design, and an offset.

    From its `estimates` and its `link` alone it has fitted values, residuals and predictions.
    """


@register(hooks.mean_function, Regression)
def _mean_function(fit: Regression) -> OfFrame[Floats]:
    estimates, link = hooks.estimates(fit), hooks.link(fit)
    coefficients = np.where(np.isnan(estimates), 0, estimates)
    if link is None:
        return partial(linear_predictor, fit.design, coefficients)
    return partial(_through_link, link.inverse, fit.design, coefficients)


def _through_link(
    inverse: Callable[[Floats], Floats], design: Design, coefficients: Floats, frame: ModelFrame
) -> Floats:
    return inverse(linear_predictor(design, coefficients, frame))


def remembered(hook: Callable[[Any], OfFrame[Thing]], fit: Model) -> OfFrame[Thing]:
    """A hook's function of the fitted rows, run just once if they are in memory."""
    return fit.cached(hook, lambda: fit.rows.memoized(hook(fit)))


def default_method(generic: Function) -> Function:
    """What R would call `generic.default`: the method of a model that has none of its own."""
    return cast(Function, vars(generic)["dispatch"](Model))


def all_notes(fit: Model) -> list[str]:
    return [*hooks.notes(fit), *coding_notes(fit.design)]


@register(refusal, Model)
def _refusal(fit: Model, function: str) -> str:
    return f"{function}() has no method for {fit.title}. {fit.advice}".rstrip()

"""What the fits of `multinom` and `polr` share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, Integers
from rlinreg.display.checking import rounded_columns
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, Grid
from rlinreg.display.numbers import format_number
from rlinreg.errors import DataError, LimitError, listing, shortened, warn
from rlinreg.fitting.call import Call
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.frame.classes import CLASSES
from rlinreg.frame.factors import Levels
from rlinreg.frame.model_frame import OUTCOMES, ModelFrame
from rlinreg.frame.outcomes import is_counts
from rlinreg.frame.values import Kind
from rlinreg.inference.prediction import LinearPredictor
from rlinreg.interface.model import Model
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.models.categorical.problem import Problem
from rlinreg.models.categorical.separation import find_separation
from rlinreg.models.categorical.solver import FLAT
from rlinreg.rows.base import OfFrame, Total

_MOST_CLASSES = 1000


@dataclass(frozen=True, eq=False, repr=False)
class CategoricalFit(Model, ABC):
    """`lev` has the classes that occur, and `infinite` names the estimates that run off."""

    lev: tuple[str, ...]
    empty: tuple[str, ...]
    # In the order of `vcov`, with NaN for the aliased ones.
    estimates: Floats
    root: Floats
    # The factor of the design, which knows the rows that can be predicted.
    solution: LeastSquares
    deviance: float
    observations: int
    weight: float
    converged: bool
    infinite: tuple[str, ...]

    @classmethod
    def fitted_to(cls, model: Prepared) -> Self:
        problem, labels = Problem.of(model), _labels(model)
        lev = tuple(labels[place] for place in problem.classes)
        _check_classes(model, lev)
        found, triangle = problem.maximum(), problem.reduced.triangle
        # Estimates that run off leave next to no information in their direction. So does a vast
        # outlier, beside which the other rows differ by no more than rounding.
        variance = float(np.square(found.root).sum()) * triangle.weight
        is_doubtful = variance > 1e5 or not found.converged
        separation = find_separation(problem, found) if is_doubtful else None
        fit = cls.of(
            model,
            problem.reduced.tally,
            lev,
            empty=tuple(label for label in labels if label not in lev),
            estimates=np.empty(0),
            root=problem.to_estimates @ found.root,
            solution=problem.solution,
            deviance=float(found.deviance),
            observations=triangle.observations,
            weight=triangle.weight,
            converged=found.converged and (bool(separation) or variance < 0.1 / FLAT),
            infinite=(),
        )
        is_kept = np.isin(fit.columns, [-1, *problem.solution.kept])
        estimates = np.full(len(is_kept), np.nan)
        estimates[is_kept] = problem.to_estimates @ found.at
        infinite = tuple(fit.names[is_kept][separation.columns]) if separation else ()
        fit = replace(fit, estimates=estimates, infinite=infinite)
        for note in fit.troubles():
            warn(note)
        return fit

    def troubles(self) -> Iterator[str]:
        if self.infinite:
            yield (
                "There is separation: the model can rule out a class for some rows with certainty. "
                f"So these estimates are infinite: {listing(self.infinite, 20)}. Their values, "
                "errors and Wald tests only mark where the iterations stopped. Test the terms with "
                'drop1(fit, test="LRT"), or merge levels, or leave a term out.'
            )
        elif not self.converged:
            yield (
                "The fit did not converge, so its numbers are not final. Raise maxit, or look for "
                "a predictor that has an extreme value, or all but separates the classes."
            )
        if empty := listing(self.empty):
            yield f"No case is in {empty}, so the model has the other {len(self.lev)} classes."
        if aliased := listing(self.design.names[np.isnan(self.solution.coefficients)]):
            yield f"{aliased} cannot be told from the other columns, and has no estimate."

    @property
    @abstractmethod
    def names(self) -> pd.Index:
        """Those of the `estimates`."""

    @property
    @abstractmethod
    def columns(self) -> Integers:
        """The column of the design that each estimate multiplies, or -1."""

    @abstractmethod
    def probabilities(self, is_new: bool) -> OfFrame[Floats]:
        """The function that gives a column for each class."""

    @property
    def edf(self) -> int:
        """The number of parameters."""
        return len(self.root)

    @property
    def AIC(self) -> float:
        return self.deviance + 2 * self.edf

    @cached_property
    def levels(self) -> Levels | None:
        """Those of the response, unless it is a matrix of counts."""
        return self.recipe.memory.facts.get((OUTCOMES, 1))

    @property
    def is_binomial(self) -> bool:
        """As in R, a factor of two classes has one vector of coefficients, and one probability."""
        return len(self.lev) == 2 and self.levels is not None

    def predictor(self, coefficients: Floats, is_new: bool) -> LinearPredictor:
        aliased = self.solution if is_new and not self.solution.is_full_rank else None
        return LinearPredictor(
            self.design, np.nan_to_num(coefficients), None, aliased, self.call.tol
        )

    def framed(self, blocks: list[Block]) -> list[Block]:
        """A printout, between the call and the deviance."""
        return [
            "Call:",
            wrapped(str(self.call)),
            *blocks,
            f"\nResidual Deviance: {_with_decimals(self.deviance)} ",
            f"AIC: {_with_decimals(self.AIC)} ",
        ]


def _with_decimals(value: float) -> str:
    text = format_number(value)
    return text if "e" in text or len(text.partition(".")[2]) > 1 else f"{value:.2f}"


def prepare_classes(call: Call) -> Prepared:
    response = dict.fromkeys([OUTCOMES, CLASSES], call.formula.left)
    return prepare(call.but(per_row=call.per_row | response))


def response_kinds(model: Prepared) -> list[tuple[Kind, tuple[str, ...]]]:
    """For each part of the rows: the response's type, and the names of any columns of counts."""
    return model.rows.reduce(_response_kind).value


def _response_kind(frame: ModelFrame) -> Total:
    value = frame.extras[OUTCOMES]
    names = value.labels or [""] * value.data.shape[-1] if is_counts(value) else ()
    return Total([(value.kind, tuple(name or str(at) for at, name in enumerate(names, 1)))])


def _labels(model: Prepared) -> tuple[str, ...]:
    if levels := model.recipe.memory.facts.get((OUTCOMES, 1)):
        return levels.labels
    names = response_kinds(model)[0][1]
    if len(set(names)) < len(names):
        raise DataError(f"The columns of counts need different names, and have {listing(names)}.")
    return names


def _check_classes(model: Prepared, lev: tuple[str, ...]) -> None:
    name = shortened(model.call.formula.left.text) if model.call.formula.left else ""
    if len(lev) < 2:
        raise DataError(f"{name} needs two or more classes, but only {listing(lev)} occurs.")
    if len(lev) > _MOST_CLASSES:
        raise LimitError(
            f"{name} has {len(lev):,} classes, past the limit of {_MOST_CLASSES:,}. Group them "
            "with cut(), or fit a measurement with lm()."
        )


def correlation_blocks(table: pd.DataFrame, digits: int, grid: Callable[..., Grid]) -> list[Block]:
    """The part below the diagonal, to so many decimals."""
    if len(table) < 2:
        return []
    names, columns = table.index.tolist(), rounded_columns(table.to_numpy(), digits)[:-1]
    below = [[""] * at + cells[at + 1 :] for at, cells in enumerate(columns)]
    return ["\nCorrelation of Coefficients:", grid(names[1:], names[:-1], below)]

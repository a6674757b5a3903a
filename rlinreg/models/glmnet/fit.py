"""`glmnet`: the path of a lasso, a ridge or an elastic net."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, Integers
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, Grid, as_labels
from rlinreg.display.numbers import format_numbers, round_decimals, zap_small
from rlinreg.errors import RlinregError, listing
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.matrix_form import predictors_call
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.models.glmnet.estimation import class_names, family_of, prepare_net, whole_path
from rlinreg.models.glmnet.families import FamilyName
from rlinreg.models.glmnet.options import OPTIONS, settings_of
from rlinreg.models.glmnet.solver.elastic_net import Path
from rlinreg.porting import public
from rlinreg.rows.labels import Labelling
from rlinreg.selection.paths import ManyFits
from rlinreg.selection.penalties import read_penalties


class FamilyObject(Protocol):
    """What `binomial()` and its kin return."""

    @property
    def link(self) -> str: ...


FamilyArgument = FamilyName | FamilyObject | Callable[[], FamilyObject]


class Chosen(NamedTuple):
    """Some values of λ, with R's names for them."""

    lambdas: Floats
    labels: list[str]

    @property
    def labelling(self) -> Labelling:
        return Labelling(self.labels if len(self.labels) > 1 else None)


@dataclass(frozen=True, eq=False, repr=False)
class PathModel(ManyFits):
    """What the results of `glmnet` and `cv_glmnet` have in common."""

    advice = (
        "A penalised path has no valid tests or standard errors. Use print, coef, predict, plot or "
        "tidy."
    )

    path: Path
    classnames: tuple[Any, ...]

    @property
    def lambda_(self) -> Floats:
        return self.path.lambdas.copy()

    @property
    def labelling(self) -> Labelling:
        return self.chosen(None).labelling

    def chosen(self, s: Any) -> Chosen:
        """What the argument `s` means."""
        if s is None:
            return Chosen(self.path.lambdas, [f"s{n}" for n in range(len(self.path.lambdas))])
        if isinstance(s, str):
            raise RlinregError("s must be numbers here. Only cv_glmnet() chooses a lambda by name.")
        lambdas = read_penalties("s", s)
        return Chosen(lambdas, [f"s={text}" for text in format_numbers(lambdas)])

    def nonzero_counts(self) -> Integers:
        return np.count_nonzero(self.path.coefficients[1:], axis=0)

    def _blocks(self) -> list[Block]:
        return ["", f"Call:  {wrapped(str(self.call))} ", "", *self._description()]

    def _notes(self) -> Iterator[str]:
        """Which class is success, and where R's path would be another or R would refuse."""
        settings = settings_of(self)
        match self.classnames:
            case str(failure), str(success):
                yield f"Success is {listing([success])}, and failure is {listing([failure])}."
        if self.tally.dropped:
            yield f"{self.tally.describe_missing()} They are left out."
        if self.path.has_diverged:
            yield "Some coefficients are infinite, so R stops at other large values."
        if settings.lambdas is not None:
            return
        is_ridge_glm = not settings.alpha and family_of(self.call).likelihood
        if is_ridge_glm and not settings.factors.all():
            yield "The lambdas start as with alpha=0.001. R starts this ridge path elsewhere."
        is_wide_only_here = self.path.observations < len(settings.factors) <= self.tally.kept
        if is_wide_only_here and settings.min_ratio is None:
            yield "R counts rows of zero weight, and so takes lambda_min_ratio=1e-4, not 0.01."


register(hooks.notes, PathModel)(lambda fit: list(fit._notes()))


@dataclass(frozen=True, eq=False, repr=False)
class GlmnetFit(PathModel):
    """What `glmnet` returns, with the fields of R's result.

    Attributes:
        lambda_: The penalties, in descending order.
        a0: The intercept at each.
        beta: The slopes, with a column for each.
        df: How many of them are not zero.
        dev_ratio: The share of the null deviance that is explained.
        nulldev: The deviance with no predictors.
        nobs: The number of rows fitted.
        classnames: A binomial's failure and success.
    """

    title = "a fit from glmnet()"

    @property
    def a0(self) -> pd.Series:
        return pd.Series(self.path.coefficients[0], self.chosen(None).labels, copy=True)

    @property
    def beta(self) -> pd.DataFrame:
        names, labels = self.design.names[1:], self.chosen(None).labels
        return pd.DataFrame(self.path.coefficients[1:], names, labels, copy=True)

    @property
    def df(self) -> Integers:
        return self.nonzero_counts()

    @property
    def dim(self) -> tuple[int, int]:
        return self.design.width - 1, len(self.path.lambdas)

    @property
    def dev_ratio(self) -> Floats:
        return self.path.explained.copy()

    @property
    def nulldev(self) -> float:
        return self.path.null_deviance

    @property
    def nobs(self) -> int:
        return self.path.observations

    def _description(self) -> list[Block]:
        columns = [
            self.df.tolist(),
            [round_decimals(100 * share, 2) for share in self.path.explained.tolist()],
            [float(f"{value:.4g}") for value in self.path.lambdas],
        ]
        cells = [format_numbers(zap_small(column, 5), 5) for column in columns]
        steps = as_labels(range(1, len(self.path.lambdas) + 1))
        return [Grid(steps, ["Df", "%Dev", "Lambda"], cells)]


@public
def glmnet(
    x: Any = None,
    y: Any = None,
    family: FamilyArgument = "gaussian",
    weights: Any = None,
    offset: Any = None,
    alpha: float = 1,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_: Any = None,
    standardize: bool = True,
    intercept: bool = True,
    *,
    penalty_factor: Any = None,
    thresh: float = 1e-7,
    maxit: int = 100_000,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    contrasts: Any = None,
    env: Any = None,
) -> GlmnetFit:
    """The lasso, ridge or an elastic net along a path of λ: R's `glmnet::glmnet`.

    Call it as `glmnet(x, y)`, where x has no column of ones, or as `glmnet("y ~ .", data)`. Each λ
    is solved exactly. `data`, `weights`, `offset`, `subset`, `na_action`, `contrasts` and `env` are
    as in `lm`.

    Args:
        x: The predictors, as a matrix or a table, or a formula.
        y: The response, or after a formula the table.
        family: `"gaussian"`, `"binomial"` or `"poisson"`, or one of those families itself, with
            its default link. As in R, `gaussian` unquoted puts a ridge's λ on another scale.
        alpha: The lasso's share of the penalty: 1 is the lasso, and 0 is ridge.
        nlambda: The length of the default sequence, which ends early once the fit levels off.
        lambda_min_ratio: Its last λ over its first: 1e-4, or 0.01 with more columns than rows.
        lambda_: Your own sequence instead.
        standardize: Penalise the slopes of the scaled columns. They are reported unscaled.
        intercept: False holds the intercept at 0.
        penalty_factor: A multiple of λ for each predictor, or a dict of them by name. 0 keeps a
            predictor in the model, and infinity keeps it out.
        thresh: R's tolerance, which an exact solution always meets.
        maxit: R's limit on its passes, which has no effect either.

    Returns:
        A `GlmnetFit`, for `coef`, `predict`, `plot` and `tidy`.

    >>> from rlinreg import coef, data, glmnet
    >>> fit = glmnet("mpg ~ .", data("mtcars"))
    >>> coef(fit, s=1).loc[lambda b: b != 0].round(3).to_dict()
    {'(Intercept)': 35.312, 'cyl': -0.87, 'hp': -0.01, 'wt': -2.595}
    """
    return predictors_call(GLMNET, locals()).fit()


def _fit(call: Call) -> GlmnetFit:
    model = prepare_net(call)
    classes = class_names(model)
    path, tally = whole_path(model, settings_of(model))
    return GlmnetFit.of(model, tally, path, classes)


GLMNET = Fitter(glmnet, _fit, OPTIONS)

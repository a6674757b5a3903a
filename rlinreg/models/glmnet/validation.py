"""`cv_glmnet`: choose the penalty of an elastic net by cross-validation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.display.layout import Block, Grid
from rlinreg.display.numbers import format_numbers, zap_small
from rlinreg.errors import RlinregError, listing, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter, Reader
from rlinreg.fitting.matrix_form import predictors_call
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.models.glmnet.estimation import class_names, family_of, prepare_net
from rlinreg.models.glmnet.families import CLIPPED_DEVIANCE
from rlinreg.models.glmnet.fit import GLMNET, Chosen, FamilyArgument, GlmnetFit, PathModel
from rlinreg.models.glmnet.options import OPTIONS, settings_of
from rlinreg.models.glmnet.scoring import FoldPaths, held_out_links, held_out_scores, refit
from rlinreg.porting import public, public_field
from rlinreg.selection.cross_validation import folds as folding
from rlinreg.selection.cross_validation.held_out import Scores
from rlinreg.selection.paths import OneOrMany

TypeMeasure = Literal["default", "mse", "deviance", "class", "auc", "mae"]
_CHOICES = ("lambda.min", "lambda.1se")
_FEWEST_ROWS_FOR_AUC = 10
_FEWEST_ROWS_TO_GROUP = 3


@dataclass(frozen=True, eq=False, repr=False)
class GlmnetValidation(PathModel):
    """What `cv_glmnet` returns, with the fields of R's result.

    Attributes:
        lambda_: The penalties, in descending order.
        cvm: The mean held-out score at each.
        cvsd: Its standard error. `cvlo` and `cvup` lie that far on either side.
        nzero: The number of slopes that are not zero.
        name: What the score is.
        lambda_min: The λ with the best score.
        lambda_1se: The largest λ whose score is within one standard error of that.
        index: Their places in the sequence, counted from 1 as R prints them.
        glmnet_fit: The path of all the rows.
        fit_preval: With `keep=True`, each row's linear predictors, fitted without its fold.
        foldid: With `keep=True`, each row's fold, counted from 1.
    """

    title = "a fit from cv_glmnet()"

    measure: str
    scores: Scores
    kept: FoldPaths | None
    notes: tuple[str, ...] = ()

    @property
    def cvm(self) -> Floats:
        return self.scores.mean.copy()

    @property
    def cvsd(self) -> Floats:
        return self.scores.standard_error

    @property
    def cvlo(self) -> Floats:
        return self.cvm - self.cvsd

    @property
    def cvup(self) -> Floats:
        return self.cvm + self.cvsd

    @property
    def nzero(self) -> pd.Series:
        return pd.Series(self.nonzero_counts(), super().chosen(None).labels)

    @property
    def name(self) -> str:
        return family_of(self.call).measures[self.measure].title

    @cached_property
    def _places(self) -> Integers:
        losses = -self.cvm if self.measure == "auc" else self.cvm
        # Scores that are counts may tie but for rounding, and then the largest λ is taken.
        slack = 1e-13 * abs(losses.min())
        best = np.argmax(losses <= losses.min() + slack)
        return np.array([best, np.argmax(losses <= losses[best] + self.cvsd[best] + slack)])

    @property
    def lambda_min(self) -> float:
        return float(self.path.lambdas[self._places[0]])

    @property
    def lambda_1se(self) -> float:
        return float(self.path.lambdas[self._places[1]])

    @property
    def index(self) -> pd.DataFrame:
        return pd.DataFrame({"Lambda": self._places + 1}, ["min", "1se"])

    @property
    def glmnet_fit(self) -> GlmnetFit:
        call = replace(
            self.call,
            fitter=GLMNET,
            options={name: self.call.options[name] for name in OPTIONS},
            per_row={name: node for name, node in self.call.per_row.items() if name != "foldid"},
        )
        return GlmnetFit(call, self.recipe, self.rows, self.tally, self.path, self.classnames)

    @property
    @public_field
    def foldid(self) -> pd.Series:
        members = self._kept_members("foldid")
        return self.rows.per_row(partial(_fold_numbers, members))

    @property
    @public_field
    def fit_preval(self) -> OneOrMany:
        compute = partial(self._held_out, self._kept_members("fit_preval"))
        return self.rows.per_row(compute, super().chosen(None).labelling)

    def _kept_members(self, field: str) -> folding.Members:
        if self.kept is None:
            raise RlinregError(f"{field} needs a fit made with keep=True.")
        return folding.fold_members(self, _folding(self), field)

    def _held_out(self, members: folding.Members, frame: ModelFrame) -> Floats:
        assert self.kept
        links = np.full((frame.size, len(self.path.lambdas)), np.nan)
        for fold, held_out in members.items():
            for rows, eta in held_out_links(self.design, self.kept[fold], frame, held_out):
                links[rows] = eta
        return links if links.shape[1] > 1 else links[:, 0]

    def chosen(self, s: Any) -> Chosen:
        if s is not None and not isinstance(s, str):
            return super().chosen(s)
        name = checks.choice("s", "lambda.1se" if s is None else s.replace("_", "."), _CHOICES)
        return Chosen(self.path.lambdas[self._places[[_CHOICES.index(name)]]], [name])

    def _cells(self) -> list[list[str]]:
        steps = np.arange(1, len(self.cvm) + 1)
        columns = self.path.lambdas, steps, self.cvm, self.cvsd, self.nonzero_counts()
        return [format_numbers(zap_small(each[self._places].tolist(), 4), 4) for each in columns]

    def _description(self) -> list[Block]:
        table = Grid(["min", "1se"], ["Lambda", "Index", "Measure", "SE", "Nonzero"], self._cells())
        return [f"Measure: {self.name} ", "", table]

    def _notes(self) -> Iterator[str]:
        yield from super()._notes()
        yield from self.notes


def _fold_numbers(members: folding.Members, frame: ModelFrame) -> Floats:
    numbers = np.full(frame.size, np.nan)
    for number, rows in enumerate(members.values(), 1):
        numbers[rows] = number
    return numbers


@public
def cv_glmnet(
    x: Any = None,
    y: Any = None,
    weights: Any = None,
    offset: Any = None,
    lambda_: Any = None,
    type_measure: TypeMeasure = "default",
    nfolds: int = 10,
    foldid: Any = None,
    *,
    seed: int | None = None,
    grouped: bool = True,
    keep: bool = False,
    parallel: bool = False,
    family: FamilyArgument = "gaussian",
    alpha: float = 1,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    intercept: bool = True,
    penalty_factor: Any = None,
    thresh: float = 1e-7,
    maxit: int = 100_000,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    contrasts: Any = None,
    env: Any = None,
) -> GlmnetValidation:
    """Choose `glmnet`'s λ by cross-validation: R's `glmnet::cv.glmnet`.

    The columns are scaled afresh without each fold. `coef` and `predict` take `s="lambda.1se"`,
    which is their default, or `s="lambda.min"`.

    `x`, `y`, `weights`, `offset`, `lambda_`, `family`, `alpha`, `nlambda`, `lambda_min_ratio`,
    `standardize`, `intercept`, `penalty_factor`, `thresh`, `maxit`, `data`, `subset`, `na_action`,
    `contrasts` and `env` are as in `glmnet`.

    Args:
        type_measure: `"deviance"`, `"mse"` or `"mae"`, or for a binomial `"class"` or `"auc"`.
        nfolds: The number of folds, among which the rows are shuffled.
        foldid: A label for each row instead, as an array or as R text such as a column's name.
        seed: Another shuffle. Without it, every run has the same folds.
        grouped: Take the standard error over the folds, not the rows. That needs 3 rows a fold.
        keep: Offer `fit_preval` and `foldid`.
        parallel: R's switch for fitting the folds at once, which has no effect.

    Returns:
        A `GlmnetValidation`, with `lambda_min`, `lambda_1se` and the scores `cvm`.

    >>> from rlinreg import cv_glmnet, data
    >>> cv = cv_glmnet("mpg ~ .", data("mtcars"), foldid=[1, 2, 3, 4] * 8)
    >>> round(cv.lambda_min, 4), round(cv.lambda_1se, 4)
    (0.6057, 1.3993)
    """
    checks.flag("parallel", parallel)
    return predictors_call(_CV_GLMNET, locals()).fit()


def _folding(model: Prepared) -> folding.Folding:
    options = model.call.options
    return folding.labelled_or_shuffled(model, "foldid", options["nfolds"], options["seed"])


def _fit(call: Call) -> GlmnetValidation:
    measures, measure = family_of(call).measures, call.options["type_measure"]
    measure = next(iter(measures)) if measure == "default" else measure
    if measure not in measures:
        raise RlinregError(
            f'With family="{call.options["family"]}", type_measure must be one of '
            f"{listing(measures)}, not {measure!r}."
        )
    model = prepare_net(call)
    folds, classes = _folding(model), class_names(model)
    refits = refit(model, settings_of(model), folds)
    rows_a_fold = refits.path.observations / len(refits.without)
    if measure == "auc" and rows_a_fold < _FEWEST_ROWS_FOR_AUC:
        warn(f"AUC needs {_FEWEST_ROWS_FOR_AUC} rows a fold, so the deviance is used instead.")
        measure = "deviance"
    grouped = measure == "auc" or (call.options["grouped"] and rows_a_fold >= _FEWEST_ROWS_TO_GROUP)
    scores = held_out_scores(model, refits, folds, measures[measure], grouped)
    kept = refits.without if call.options["keep"] else None
    fit = GlmnetValidation.of(model, refits.tally, refits.path, classes, measure, scores, kept)
    notes = []
    if refits.path.observations < refits.tally.kept and (not grouped or refits.has_empty_folds):
        notes.append("R counts rows of zero weight in the standard error, so its SE differs.")
    if call.options["family"] == "binomial" and measure == "deviance":
        in_r = replace(fit, scores=held_out_scores(model, refits, folds, CLIPPED_DEVIANCE, grouped))
        if in_r._cells() != fit._cells():
            notes.append("R clips held-out probabilities at 1e-5, so its deviance differs.")
    return replace(fit, notes=tuple(notes))


_OWN_OPTIONS: dict[str, Reader] = {
    "type_measure": lambda name, given: checks.choice(name, given, get_args(TypeMeasure)),
    "nfolds": folding.read_fold_count,
    "seed": folding.read_seed,
    "grouped": checks.flag,
    "keep": checks.flag,
}
_CV_GLMNET = Fitter(
    cv_glmnet, _fit, OPTIONS | _OWN_OPTIONS, extras=("foldid",), handled=("parallel",)
)

"""Fitted values and predictions, with all, some or none of the random effects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.errors import DataError, FormulaError, RlinregError, listing, shortened
from rlinreg.fitting.arguments import read_formula
from rlinreg.fitting.new_levels import averages_new_levels, is_lenient
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.links import Link
from rlinreg.inference.prediction import LinearPredictor, predict_regression, read_interval
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import predict
from rlinreg.marginal_means.effects.responses import Response, regression_response, response
from rlinreg.models.mixed.base import MixedFit
from rlinreg.models.mixed.formula import separated
from rlinreg.models.mixed.groups import Grouping
from rlinreg.models.mixed.structure import RandomTerm


@dataclass(frozen=True)
class MixedPredictor:
    """A level that was not fitted has the effect `unseen`, or is refused if that is None."""

    fixed: LinearPredictor
    terms: Sequence[RandomTerm]
    groupings: Sequence[Grouping]
    modes: Sequence[Floats]
    link: Link | None
    unseen: float | None = None

    @classmethod
    def of(cls, fit: MixedFit, link: Link | None = None, is_new: bool = False) -> "MixedPredictor":
        random = fit.random
        return cls(LinearPredictor.of(fit, is_new), random.terms, random.groupings, fit.modes, link)

    def __call__(self, frame: ModelFrame) -> Floats:
        eta = self.fixed.values(frame)
        for term in self.terms:
            grouping = self.groupings[term.factor]
            codes = grouping.find(frame)
            if self.unseen is None and (codes < 0).any():
                found, places = Grouping.of(grouping.name, grouping.keys, frame)
                new = listing(found.labels[np.unique(places[codes < 0])], 4)
                raise DataError(
                    f"The fit has no effects for {new} of {shortened(grouping.name)}. Pass "
                    "allow_new_levels=True to predict those rows as in an average group."
                )
            modes = self.modes[term.factor][:, term.columns]
            modes = np.vstack([modes, np.full(modes.shape[1], self.unseen or 0.0)])
            eta = eta + np.einsum("ij,ij->i", predictors(term.design, frame).read(), modes[codes])
        with np.errstate(all="ignore"):
            return self.link.inverse(eta) if self.link else eta


register(hooks.mean_function, MixedFit)(lambda fit: MixedPredictor.of(fit, hooks.link(fit)))


@register(response, MixedFit)
def _response(fit: MixedFit) -> Response:
    """Each row keeps its groups' effects, which are taken as known."""
    groups = [key for grouping in fit.random.groupings for key in grouping.keys]
    designs = [term.design for term in fit.random.terms]
    return regression_response(fit)._replace(designs=designs, extras=groups)


@register(predict, MixedFit)
def _predict(
    fit: MixedFit,
    newdata: Any = None,
    type: str = "link",
    *,
    re_form: Any = None,
    allow_new_levels: bool = False,
    se_fit: bool = False,
    interval: str | None = None,
    level: float = 0.95,
) -> Any:
    is_mean = checks.choice("type", type, ("link", "response")) == "response"
    terms, allowed = _chosen(fit, re_form), checks.flag("allow_new_levels", allow_new_levels)
    interval = read_interval(interval)
    if not terms and interval != "prediction":
        return predict_regression(
            fit, newdata, type=type, se_fit=se_fit, interval=interval, level=level
        )
    if checks.flag("se_fit", se_fit) or interval != "none":
        raise RlinregError(
            "A mixed model has errors and intervals only for the mean of all groups. Pass "
            're_form="~0", with se_fit=True or interval="confidence".'
        )
    rows = fit.rows
    if newdata is not None:
        groups = [key for term in terms for key in fit.random.groupings[term.factor].keys]
        rows = fit.recipe.new_rows(newdata, designs=[term.design for term in terms], extras=groups)
    unseen = 0.0 if allowed or averages_new_levels(fit) else math.nan if is_lenient(fit) else None
    predictor = MixedPredictor.of(fit, hooks.link(fit) if is_mean else None, newdata is not None)
    return rows.per_row(replace(predictor, terms=terms, unseen=unseen))


def _chosen(fit: MixedFit, re_form: Any) -> Sequence[RandomTerm]:
    """The random terms that R's `re.form` names. None is all of them, and NA is none."""
    if re_form is None:
        return fit.random.terms
    if str(re_form) in ("NA", "nan", "<NA>"):
        return []
    fixed, bars = separated(read_formula("re_form", re_form))
    fitted = {term.bar: term for term in fit.random.terms}
    if fixed.right.text not in ("0", "1") or not fitted.keys() >= set(bars):
        raise FormulaError(
            f're_form takes "~0", or some of the terms {listing(bar.node.text for bar in fitted)}.'
        )
    return [fitted[bar] for bar in bars]

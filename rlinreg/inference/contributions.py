"""Each term's share of the linear predictor, for any model that has one."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.estimates import over_all_coefficients
from rlinreg.interface.hooks import covariance_root, estimates, residual_scale
from rlinreg.interface.model import Model
from rlinreg.linalg.dense import squared_norms, upper_factor
from rlinreg.rows.base import Absent, OfFrame, Rows, Total
from rlinreg.rows.labels import Labelling, PerRow


def chosen_terms(design: Design, terms: Any) -> dict[str, range]:
    """The columns of the terms that are named, or numbered from 1 after the intercept's 0."""
    spans = dict(design.labelled_spans())
    if terms is None:
        return spans
    labels, chosen = list(spans), {}
    by_text = {label.replace(" ", ""): label for label in labels}
    for each in terms if pd.api.types.is_list_like(terms) else [terms]:
        if not isinstance(each, str):
            label = labels[checks.count("A term's number", each, 1, len(labels)) - 1]
        elif not (label := by_text.get(each.replace(" ", ""), "")):
            advice = suggestion(each, labels) or f" It has: {listing(labels) or 'none'}."
            raise RlinregError(f"The fit has no term {listing([each])}.{advice}")
        chosen[label] = spans[label]
    return chosen


@dataclass(frozen=True, eq=False)
class OnlyMeans(Absent):
    """Rows of which nothing is left but their `column_means`."""

    means: Floats


def column_means(fit: Model) -> Floats:
    """Of the design over the fitted rows, unweighted."""
    if isinstance(fit.rows, OnlyMeans):
        return fit.rows.means
    return fit.rows.reduce(partial(_column_sums, fit.design)).value / fit.tally.kept


def _column_sums(design: Design, frame: ModelFrame) -> Total:
    blocks = predictors(design, frame).blocks()
    return Total(sum((block.sum(axis=0) for _, block in blocks), np.zeros(design.width)))


@dataclass(frozen=True)
class Contributions:
    """As in R, a model with an intercept has each column centred on its fitted rows' mean."""

    design: Design
    spans: dict[str, range]
    coefficients: Floats
    centre: Floats

    @classmethod
    def of(cls, fit: Model, terms: Any = None) -> "Contributions":
        design = fit.design
        centre = column_means(fit) if design.intercept else np.zeros(design.width)
        return cls(design, chosen_terms(design, terms), np.nan_to_num(estimates(fit)), centre)

    def values(self, frame: ModelFrame) -> Floats:
        by_term = np.zeros((self.design.width, len(self.spans)))
        for at, span in enumerate(self.spans.values()):
            by_term[span, at] = self.coefficients[span]
        values = predictors(self.design, frame).times(by_term)
        values -= self.centre @ by_term
        return values

    def errors_by(self, fit: Model) -> OfFrame[Floats]:
        root = residual_scale(fit) * over_all_coefficients(fit, covariance_root(fit))
        return partial(self._errors, [upper_factor(root[span].T).T for span in self.spans.values()])

    def _errors(self, roots: list[Floats], frame: ModelFrame) -> Floats:
        variances = np.empty((frame.size, len(roots)), order="F")
        for part, block in predictors(self.design, frame).blocks(self.centre):
            for at, (span, root) in enumerate(zip(self.spans.values(), roots, strict=True)):
                variances[part, at] = squared_norms(block[:, span.start : span.stop] @ root)
        return np.sqrt(variances, out=variances)

    def table(self, rows: Rows, compute: OfFrame[Floats]) -> PerRow:
        """A column for each term. In memory, `attrs["constant"]` is what they leave out."""
        table = rows.per_row(compute, Labelling(pd.Index(list(self.spans), dtype=object)))
        if isinstance(table, pd.DataFrame):
            table.attrs["constant"] = float(self.centre @ self.coefficients)
        return table


def partial_residuals(fit: Model, working_residuals: OfFrame[Floats]) -> PerRow:
    """R's `residuals(type="partial")`. The working residuals are unweighted."""
    parts = Contributions.of(fit)
    return parts.table(fit.rows, partial(_with_residuals, parts, working_residuals))


def _with_residuals(parts: Contributions, residuals: OfFrame[Floats], frame: ModelFrame) -> Floats:
    values = parts.values(frame)
    values += residuals(frame)[:, None]
    return values

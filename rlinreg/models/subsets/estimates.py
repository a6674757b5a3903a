"""The coefficients, covariance and predictions of the subsets that `regsubsets` found."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.design.pieces import linear_predictor
from rlinreg.errors import RlinregError
from rlinreg.fitting.recipe import Recipe
from rlinreg.inference.estimates import vcov
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import coef, nobs, predict
from rlinreg.interface.hooks import mean_function
from rlinreg.models.subsets.fit import Subsets
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling

register(nobs, Subsets)(lambda fit: fit.triangle.observations)


def _rows(fit: Subsets, id: Any, size: Any) -> int | list[int]:
    """The place among the subsets of the one that is asked for, or those of several."""
    if id is not None and size is not None:
        raise RlinregError("Pass id, a row of the summary, or size, but not both.")
    given, sizes = id if size is None else size, fit.sizes

    def row(each: Any) -> int:
        if size is None:
            return checks.count("id", each, 1, len(sizes)) - 1
        return int(sizes.searchsorted(checks.count("size", each, sizes[0], sizes[-1])))

    if given is None:
        return list(range(len(sizes)))
    return [row(each) for each in given] if pd.api.types.is_list_like(given) else row(given)


def _path(fit: Subsets, rows: list[int]) -> Floats:
    """For each subset a column of the design's coefficients, with 0 for those that it lacks."""
    path = np.zeros((fit.design.width, len(rows)))
    for at, members in enumerate(fit.members[rows]):
        path[fit.columns[members], at] = fit.solved(members).coefficients
    return path


@register(mean_function, Subsets)
def _means(fit: Subsets) -> OfFrame[Floats]:
    return partial(linear_predictor, fit.design, _path(fit, list(range(len(fit.members)))))


@register(coef, Subsets)
def _coef(fit: Subsets, id: Any = None, *, size: Any = None) -> Any:
    def of(members: Any) -> pd.Series:
        return pd.Series(fit.solved(members).coefficients, fit.xnames[members])

    rows = _rows(fit, id, size)
    if isinstance(rows, int):
        return of(fit.members[rows])
    if id is None and size is None:
        return pd.DataFrame(_path(fit, rows)[fit.columns].T, fit.ids, fit.xnames)
    return [of(members) for members in fit.members[rows]]


@register(vcov, Subsets)
def _vcov(fit: Subsets, id: Any = None, *, size: Any = None) -> Any:
    def of(members: Any) -> pd.DataFrame:
        solved = fit.solved(members)
        df, root = nobs(fit) - solved.model_df, solved.covariance_root
        covariance = root @ root.T * (solved.rss / df if df else np.nan)
        return pd.DataFrame(covariance, fit.xnames[members], fit.xnames[members])

    rows = _rows(fit, id, size)
    return of(fit.members[rows]) if isinstance(rows, int) else [*map(of, fit.members[rows])]


@register(predict, Subsets)
def _predict(fit: Subsets, newdata: Any = None, id: Any = None, *, size: Any = None) -> Any:
    rows = _rows(fit, id, size)
    if isinstance(rows, int):
        path, labelling = _path(fit, [rows])[:, 0], Labelling()
    else:
        labels = fit.ids[rows] if size is None else pd.Index(fit.sizes[rows], name="size")
        path, labelling = _path(fit, rows), Labelling(labels)
    recipe, columns = _narrowed(
        fit.recipe, fit.columns[np.atleast_2d(fit.members[rows]).any(axis=0)]
    )
    source = fit.rows if newdata is None else recipe.new_rows(newdata, env=fit.call.env)
    means = partial(linear_predictor, recipe.design, path[columns])
    return recipe.form.shaped(source.per_row(means, labelling), newdata)


def _narrowed(recipe: Recipe, used: Integers) -> tuple[Recipe, list[int]]:
    """With only the terms of the used columns, so that new data need have no others."""
    design, spec = recipe.design, recipe.spec
    wanted = set(used.tolist())
    spans = dict(zip(design.terms, design.spans, strict=True))
    terms = tuple(term for term, span in spans.items() if wanted.intersection(span))
    texts = dict.fromkeys(text for term in terms for text in term.variables)
    design = replace(
        design, terms=terms, variables={text: design.variables[text] for text in texts}
    )
    spec = replace(spec, predictors={text: spec.predictors[text] for text in texts})
    columns = [0] * design.intercept + [column for term in terms for column in spans[term]]
    return replace(recipe, design=design, spec=spec), columns

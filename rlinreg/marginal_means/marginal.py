"""`emmeans` and `emtrends`: a model's predictions or slopes, averaged over a reference grid."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError, warn
from rlinreg.formula.parser import parse_formula
from rlinreg.formula.syntax import Chain, Constant, Name, Node, walk
from rlinreg.frame.values import CATEGORICAL
from rlinreg.inference.covariances.given import annotated_covariance
from rlinreg.inference.estimates import (
    one_number,
    require_tests,
)
from rlinreg.interface.dispatch import NoMethod, generic
from rlinreg.interface.hooks import (
    mean_function,
)
from rlinreg.interface.model import Model, Regression
from rlinreg.marginal_means.averaging import Increment, averaged_design
from rlinreg.marginal_means.contrasts import contrast
from rlinreg.marginal_means.grid import Basis, EmmGrid, EmmList, Means
from rlinreg.marginal_means.labels import as_list
from rlinreg.marginal_means.options import MeansType, Options
from rlinreg.marginal_means.reference import Reference
from rlinreg.marginal_means.regridding import linearised
from rlinreg.marginal_means.scales import scale_of
from rlinreg.marginal_means.schemes import SETTINGS
from rlinreg.marginal_means.weighting import Layout, Weighting

_GRID_OPTIONS = ("at", "weights", "cov_reduce", "cov_keep", "offset", "regrid", "vcov", "vcov_")


class _Request(NamedTuple):
    primary: list[str]
    by: list[str]
    method: Any


@generic
def emmeans(
    fit: Model, specs: Any, by: Any = None, *, type: MeansType | None = None, **options: Any
) -> Means:
    """Estimated marginal means, also called least-squares means: R's `emmeans`.

    They are the model's predictions at every combination of its factors' levels, averaged over the
    factors that are not asked for. A covariate is held at its mean before any transformation. A
    mean that cannot be estimated is NaN. `summary` and `tidy` make a DataFrame of the result.

    Args:
        fit: A fit with a linear predictor and valid tests.
        specs: The variables, as names or as `"~ a * b | group"`. With a method of `contrast` on
            the left, as in `"pairwise ~ a"`, the result has `emmeans` and `contrasts`.
        by: The variables that make groups, as those after a `|` do.
        type: "response" undoes the link, and a transformation such as `log(y + 1)`.

    Other Parameters:
        at (dict): Values for covariates, or some of a factor's levels.
        weights (str | list): Of the levels that are averaged over: "equal", "proportional",
            "outer", "cells", "flat", or numbers.
        cov_reduce (bool): False keeps every value of every covariate.
        cov_keep (list): The covariates to keep every value of. One that has only two always does.
        offset (float): A value in place of the model's offset, such as 0 for rates.
        vcov (Any): Another covariance, as in `coeftest`.
        regrid (str): "response" undoes them before the predictions are averaged, so that the
            means and their contrasts are all on the response's scale.
        infer (bool | tuple): Whether to show intervals, and whether tests.
        level (float): The intervals' coverage.
        adjust (str): "tukey", "sidak", "scheffe", "dunnettx", "mvt", or a method of
            `pairwise_t_test`, for the rows of each group.
        side (str): "<" or ">" for one-sided intervals and tests.
        null (float): The value that is tested, on the scale of the linear predictor.
        df (float): Other degrees of freedom.

    Returns:
        An `EmmGrid`, which prints as R's does, or with a method an `EmmList` of two.

    >>> from rlinreg import data, emmeans, lm, summary
    >>> fit = lm("mpg ~ factor(cyl) + log(wt)", data("mtcars"))
    >>> summary(emmeans(fit, "~ cyl"))[["cyl", "emmean", "SE"]].round(2)
       cyl  emmean    SE
    0  4.0   22.45  1.10
    1  6.0   19.32  0.90
    2  8.0   17.41  0.78
    """
    _require_means(fit)
    return _marginal(fit, specs, by, None, None, options | {"type": type})


@generic
def emtrends(
    fit: Model,
    specs: Any = "~ 1",
    var: str | None = None,
    delta_var: float | None = None,
    *,
    by: Any = None,
    **options: Any,
) -> Means:
    """The slope of the linear predictor in a covariate, at each level of factors: R's `emtrends`.

    `fit`, `specs`, `by` and the options are as in `emmeans`. The slope leaves out any offset, but
    `regrid="response"` gives that of the predicted response, offset and all. `type="response"` is
    refused, since a slope cannot be back-transformed.

    Args:
        var: A variable, or a predictor such as `"log(x)"`.
        delta_var: The step over which the slope is taken: by default a thousandth of the range.

    Returns:
        An `EmmGrid` of slopes, or with a method an `EmmList` of `emtrends` and `contrasts`.

    >>> from rlinreg import data, emtrends, lm, summary
    >>> fit = lm("mpg ~ factor(am) * wt", data("mtcars"))
    >>> summary(emtrends(fit, "~ am", var="wt"))["wt.trend"].round(2).tolist()
    [-3.79, -9.08]
    """
    _require_means(fit)
    if not isinstance(var, str):
        raise checks.refusal("var", "the name of the covariate whose slope is wanted", var)
    return _marginal(fit, specs, by, var, delta_var, options)


def _require_means(fit: Model) -> None:
    """Refuse a model without valid tests, or one whose design alone does not give its mean."""
    require_tests(fit)
    mean_function(fit)
    if not isinstance(fit, Regression):
        raise NoMethod(fit)


def _marginal(
    fit: Model, specs: Any, by: Any, var: str | None, delta: Any, options: dict[str, Any]
) -> Means:
    function = "emmeans" if var is None else "emtrends"
    fit.call.form.require_formula(f"{function}()")
    reference = Reference(fit)
    request = _read_specs(reference, specs, by, options.pop("contr", None))
    own = {name: options.pop(name) for name in _GRID_OPTIONS if name in options}
    for_contrasts = ("adjust", *SETTINGS) if request.method is not None else ()
    settings = {name: options.pop(name) for name in for_contrasts if name in options}
    usual = Options().changed(function, options, "by", *_GRID_OPTIONS, *for_contrasts)
    means = _means(reference, request, usual, var, delta, **own)
    if var is not None:
        means.check_type()
    if request.method is None:
        return means
    contrasts = contrast(means, request.method, **settings, **options)
    return EmmList({function: means, "contrasts": contrasts})


def _read_specs(reference: Reference, specs: Any, by: Any, method: Any) -> _Request:
    primary, groups = as_list(specs), []
    if isinstance(specs, str) and "~" in specs:
        left, right = parse_formula(specs)
        sides = [right]
        if isinstance(right, Chain) and right.links[0][0] == "|":
            sides = [right.first, *(node for _, node in right.links)]
        primary, groups = _names(sides[:1]), _names(sides[1:])
        method = left.text if left else method
    elif primary == ["1"]:
        primary = []
    groups = [reference.find("by", name) for name in (groups if by is None else as_list(by))]
    primary = [reference.find("specs", name) for name in primary]
    primary = [name for name in dict.fromkeys(primary) if name not in groups]
    return _Request(primary, list(dict.fromkeys(groups)), method)


def _names(roots: list[Node]) -> list[str]:
    """The variables. Anything else but a 1 is passed on too, to be refused as none."""
    nodes = [node for root in roots for node in walk(root)]
    return [n.text for n in nodes if isinstance(n, Name | Constant) and n.text != "1"]


def _means(
    reference: Reference,
    request: _Request,
    options: Options,
    var: str | None,
    delta: Any,
    at: Any = None,
    weights: Any = None,
    cov_reduce: bool = True,
    cov_keep: Any = (),
    offset: float | None = None,
    regrid: str | None = None,
    vcov: Any = None,
    vcov_: Any = None,
) -> EmmGrid:
    fit = reference.fit
    whole = [reference.find("cov_keep", name) for name in as_list(cov_keep)]
    if not checks.flag("cov_reduce (for other values, use at)", cov_reduce):
        whole = list(reference.variables)
    axes, mean_offset = reference.axes({} if at is None else at, whole)
    layout = Layout(reference, axes)
    kept = layout.with_grouping_factors([*request.primary, *request.by])
    kept = [*(name for name in kept if name not in request.by), *request.by]
    weighting = Weighting(layout, kept, weights)
    covariance, _, notes = annotated_covariance(fit, vcov, vcov_)
    basis, scale = Basis.of(fit, covariance, "emmeans"), scale_of(fit)
    increment = None if var is None else _increment(layout, var, delta)

    def design_rows(cells: Weighting, increment: Increment | None = None) -> Floats:
        rows = averaged_design(cells, increment)
        rows[:, -1] = rows[:, -1] + mean_offset if offset is None else one_number("offset", offset)
        return rows

    # A trend is the difference between the means without and with the increment.
    increments = [None, increment] if increment else [None]
    column, notes = "emmean", notes + _nesting_notes(layout)
    if regrid is not None and checks.choice("regrid", regrid, ("response",)) and scale:
        steps = scale.invertible()
        every_cell = Weighting(layout, [*weighting.averaged[::-1], *kept], None)
        cells = [design_rows(every_cell, each) for each in increments]
        parts = [weighting.average(linearised(steps, each, basis)) for each in cells]
        notes += scale.notes(basis.estimates(cells[0][:, :-1], cells[0][:, -1]))
        column, scale = scale.column, None
    else:
        parts = [design_rows(weighting, each) for each in increments]
    rows = (parts[1] - parts[0]) / increment.size if increment else parts[0]
    if increment and regrid is None:
        # As in R, a trend is that of the terms, without the offset.
        rows[:, -1] = 0
    labels, exists = _labels(layout, kept)
    _warn_of_interactions(weighting, request.primary)
    # R lists a grouping factor after those that are nested in it.
    groups = [group for each in layout.nesting.values() for group in each]
    return EmmGrid(
        labels={name: each[exists] for name, each in labels.items()},
        by=tuple(request.by),
        linfct=rows[exists, :-1],
        offsets=rows[exists, -1],
        basis=basis,
        column=f"{var}.trend" if increment else column,
        options=options,
        averaged=tuple(sorted(weighting.averaged, key=groups.count)),
        scale=None if increment else scale,
        notes=notes,
        slope_scale=scale.name if increment and scale else "",
    )


def _nesting_notes(layout: Layout) -> tuple[str, ...]:
    found = [f"{inner} %in% {'*'.join(outers)}" for inner, outers in layout.nesting.items()]
    note = f"nesting was found ({', '.join(found)}). A nested factor is averaged within its groups."
    return (note,) if found else ()


def _increment(layout: Layout, var: str, delta: Any) -> Increment:
    predictor = layout.reference.fit.design.variables.get(var)
    if predictor and var not in layout.axes:
        is_covariate, span = predictor.columns == ("",), 1000.0
    else:
        var = layout.reference.find("var", var)
        values, span = layout.axes[var].values, layout.axes[var].span
        is_covariate = values.kind not in CATEGORICAL and values.data.ndim == 1
    users = layout.reference.fit.design.variables.values()
    if not is_covariate or any(v.levels and var in layout.reference.within(v.node) for v in users):
        raise RlinregError(
            f"{var} is not one numeric covariate, so it has no slope. To compare the levels of a "
            "factor, use pairs(emmeans(...))."
        )
    size = (span / 1000 or 1.0) if delta is None else checks.positive("delta_var", delta)
    return Increment(var, size)


def _labels(layout: Layout, kept: list[str]) -> tuple[dict[str, Any], Any]:
    """Each mean's levels, and whether they can occur together."""
    shape = layout.shape(kept)
    exists = np.ones(shape[::-1], dtype=bool)
    for name in kept:
        if layout.axes[name].values.data.ndim > 1:
            raise RlinregError(f"{name} is a matrix, so it has no levels to give means for.")
        if name in layout.nesting:
            exists &= layout.table([name, *layout.nesting[name]], kept[::-1]) > 0
    codes = np.unravel_index(np.arange(math.prod(shape)), shape or 1, order="F")
    labels = {name: layout.axes[name].labels[at] for name, at in zip(kept, codes, strict=False)}
    return labels or {"1": np.array(["overall"], dtype=object)}, exists.ravel()


def _warn_of_interactions(weighting: Weighting, primary: list[str]) -> None:
    layout = weighting.layout
    for term in layout.reference.in_terms:
        asked = [name for name in primary if name in term]
        hidden = [
            name for name in weighting.averaged if name in term and name not in layout.nesting
        ]
        if asked and hidden:
            warn(
                f"{asked[0]} interacts with {hidden[0]}, so means that average over {hidden[0]} "
                f'may mislead. "~ {asked[0]} | {hidden[0]}" gives them at each of its levels.'
            )
            return

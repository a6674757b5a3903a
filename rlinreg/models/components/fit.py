"""`pcr` and `plsr`, and the fit that they make."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Number
from typing import TYPE_CHECKING, Any, ClassVar, get_args

import numpy as np
import pandas as pd

from rlinreg import checks, limits
from rlinreg.arrays import Floats
from rlinreg.design.specification import INTERCEPT
from rlinreg.display.deparse import wrapped
from rlinreg.errors import DataError, FormulaError, RlinregError, counted, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter, Reader
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.components.solver import (
    ComponentRegression,
    Components,
    partial_least_squares,
    principal_components,
    regression,
    total_squares,
)
from rlinreg.models.components.validation import (
    Scheme,
    SegmentType,
    Validation,
    chosen_folding,
    read_segments,
    validate,
)
from rlinreg.porting import public, public_field
from rlinreg.rows.labels import Labelling
from rlinreg.selection.cross_validation.folds import fold_factors, read_seed
from rlinreg.selection.paths import ManyFits

if TYPE_CHECKING:
    from rlinreg.models.components.summary import ComponentsSummary, Section


@dataclass(frozen=True, eq=False, repr=False)
class ComponentsFit(ManyFits):
    """What `pcr` and `plsr` return: a fit for each count of components from 1 to `ncomp`.

    It has R's fields `ncomp`, `scores`, `loadings`, `projection`, `Yloadings`, `Xmeans`, `Ymeans`,
    `Xvar`, `Xtotvar`, `scale` and `validation`. Fitted values and residuals have a column for each
    count. `coef` and `predict` take `ncomp`.
    """

    advice = "Compare counts of components with RMSEP()."
    method: ClassVar[str]
    description: ClassVar[str]
    extract: ClassVar["staticmethod[[Floats, Floats, int], Components]"]

    regression: ComponentRegression
    # About the mean, and then with 1, 2, ... components.
    rss: Floats
    validation: Validation | None

    @property
    def ncomp(self) -> int:
        return len(self.rss) - 1

    @property
    def response(self) -> str:
        assert self.recipe.spec.response
        return self.recipe.spec.response.text

    @property
    def labelling(self) -> Labelling:
        return Labelling(count_labels(range(1, self.ncomp + 1)))

    @property
    @public_field
    def scores(self) -> pd.DataFrame:
        return self.predict(type="scores")

    @property
    def loadings(self) -> pd.DataFrame:
        return self._by_column(self.regression.components.loadings)

    @property
    def projection(self) -> pd.DataFrame:
        return self._by_column(self.regression.components.projection)

    @property
    def Yloadings(self) -> pd.Series:
        return pd.Series(self.regression.components.slopes, self.component_names, copy=True)

    @property
    def Xvar(self) -> pd.Series:
        return pd.Series(self.regression.components.explained, self.component_names, copy=True)

    @property
    def Xtotvar(self) -> float:
        return self.regression.total

    @property
    def Xmeans(self) -> pd.Series:
        return pd.Series(self.regression.means[:-1] / self.regression.scales, self.design.names[1:])

    @property
    def Ymeans(self) -> float:
        return float(self.regression.means[-1])

    @property
    def scale(self) -> pd.Series | None:
        scales = pd.Series(self.regression.scales, self.design.names[1:], copy=True)
        return None if self.call.options["scale"] is False else scales

    @property
    def component_names(self) -> pd.Index:
        return pd.Index([f"Comp {each + 1}" for each in range(self.ncomp)], dtype=object)

    def _by_column(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values, self.design.names[1:], self.component_names, copy=True)

    def __repr__(self) -> str:
        validation = [str(self.validation)] if self.validation else []
        return "\n".join([self.description, *validation, "Call:", wrapped(str(self.call))])

    if TYPE_CHECKING:

        def summary(self, what: "Section" = "all", digits: int = 4) -> "ComponentsSummary": ...


class PrincipalComponentsFit(ComponentsFit):
    title = "a fit from pcr()"
    method = "svdpc"
    extract = staticmethod(principal_components)
    description = (
        "Principal component regression, fitted with the singular value decomposition algorithm."
    )


class PartialLeastSquaresFit(ComponentsFit):
    title = "a fit from plsr()"
    # pls's name for its default. With one response, its algorithms and ours all give the same fit.
    method = "kernelpls"
    extract = staticmethod(partial_least_squares)
    description = "Partial least squares regression, fitted with the kernel algorithm."


def departures(fit: ComponentsFit, count: int | None = None) -> list[str]:
    """Why R's errors differ, with up to `count` components."""
    notes = ["The offset is used. R's pls ignores it."] if fit.recipe.spec.offsets else []
    rank = int(np.count_nonzero(fit.regression.components.explained))
    if rank < (fit.ncomp if count is None else count):
        notes.append(f"Components past the rank, {rank}, add nothing. R fits rounding error.")
    return notes


def count_labels(counts: Any) -> pd.Index:
    return pd.Index([f"{each} comps" if each else INTERCEPT for each in counts], dtype=object)


@public
def pcr(
    formula: str,
    ncomp: Any = None,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    *,
    scale: Any = False,
    center: bool = True,
    validation: Scheme = "none",
    segments: Any = 10,
    segment_type: SegmentType = "random",
    folds: Any = None,
    seed: int | None = None,
    contrasts: Any = None,
    env: Any = None,
) -> ComponentsFit:
    """Regression on the first 1, 2, ... principal components of the columns: R's `pls::pcr`.

    `formula`, `data`, `subset`, `na_action`, `contrasts` and `env` are as in `lm`.

    Args:
        ncomp: The most components. By default, as many as the data allow. A table in this second
            place is taken as `data`.
        scale: True divides each column by its standard deviation, which every training fold learns
            for itself. It may also be a number for each column, or a dict of them by name.
        center: False leaves the columns and the response uncentred, and fits no intercept.
        validation: `"none"`, `"CV"` or `"LOO"`.
        segments: For `"CV"`, a count of folds, or for each fold a list of its positions among the
            fitted rows, counted from 0.
        segment_type: `"random"`, `"consecutive"` or `"interleaved"`.
        folds: Instead, a label for each row, as an array or as R text such as a column's name.
        seed: Other random folds. Without it, every run has the same.

    Returns:
        A `ComponentsFit`, for `summary`, `coef`, `predict`, `RMSEP` and `validationplot`.

    >>> from rlinreg import RMSEP, data, pcr
    >>> fit = pcr("mpg ~ .", data=data("mtcars"), ncomp=4, scale=True, validation="LOO")
    >>> RMSEP(fit, "CV").val.round(2)
        (Intercept)  1 comps  2 comps  3 comps  4 comps
    CV         6.12     2.68      2.7     2.56      2.6
    """
    return _called(_PCR, locals())


@public
def plsr(
    formula: str,
    ncomp: Any = None,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    *,
    scale: Any = False,
    center: bool = True,
    validation: Scheme = "none",
    segments: Any = 10,
    segment_type: SegmentType = "random",
    folds: Any = None,
    seed: int | None = None,
    contrasts: Any = None,
    env: Any = None,
) -> ComponentsFit:
    """Partial least squares of one response, with 1, 2, ... components: R's `pls::plsr`.

    `formula`, `ncomp`, `data`, `subset`, `na_action`, `scale`, `center`, `validation`, `segments`,
    `segment_type`, `folds`, `seed`, `contrasts` and `env` are as in `pcr`.

    Returns:
        A `ComponentsFit`, for `summary`, `coef`, `predict`, `RMSEP` and `validationplot`.

    >>> from rlinreg import data, plsr, predict
    >>> fit = plsr("mpg ~ .", data=data("mtcars"), ncomp=3)
    >>> predict(fit, data("mtcars").head(2), ncomp=2).round(3).to_dict()
    {'Mazda RX4': 23.146, 'Mazda RX4 Wag': 23.146}
    """
    return _called(_PLSR, locals())


def _called(fitter: Fitter, given: dict[str, Any]) -> ComponentsFit:
    # R has ncomp second, where every other fitting function has its table.
    if given["data"] is None and not isinstance(given["ncomp"], Number | str):
        given = given | {"data": given["ncomp"], "ncomp": None}
    return fitter.call(given["formula"], given["data"], given).fit()


def _fit(kind: type[ComponentsFit], call: Call) -> ComponentsFit:
    model = prepare(call)
    # The centring is an intercept, so in a formula `0 +` only changes how factors are coded.
    if not model.design.intercept:
        model = model.with_design(replace(model.design, intercept=True))
    if model.design.width == 1:
        raise FormulaError(f"{call.fitter.name}() needs a formula with at least one predictor.")
    folding, words = chosen_folding(model) or (None, "")
    folds = fold_factors(model, folding) if folding else None
    whole, tally = (folds.whole, folds.tally) if folds else reduce_rows(model)[:2]
    held_out = max(each.observations for each in folds.triangles) if folds else 0
    regress = regressor(kind, model, _count(model, whole.observations, held_out))
    validation = folds and validate(folds, words, lambda training: regress(training).path())
    fit = regress(whole)
    rss = np.append(total_squares(whole), whole.rss(fit.path()[:, 1:]))
    return kind.of(model, tally, fit, rss, validation)


def regressor(
    kind: type[ComponentsFit], model: Prepared, count: int
) -> Callable[[Triangle], ComponentRegression]:
    """Fits the factor of any of the model's rows."""
    center, scale = model.call.options["center"], _scale(model)
    return partial(regression, extract=kind.extract, count=count, center=center, scale=scale)


def _count(model: Prepared, rows: int, held_out: int) -> int:
    asked, width = model.call.options["ncomp"], model.design.width - 1
    most = min(rows - held_out - 1, width)
    if most < 1:
        raise DataError(f"A component needs two rows to be fitted to, not {rows - held_out}.")
    if asked is not None and checks.count("ncomp", asked, 1, min(rows - 1, width)) > most:
        warn(f"The smallest training fold allows {counted(most, 'component')}, so ncomp is that.")
    return min(asked or most, most)


def _scale(model: Prepared) -> bool | Floats:
    scale, names = model.call.options["scale"], model.design.names[1:]
    if isinstance(scale, bool):
        return scale
    if isinstance(scale, dict):
        if set(scale) != set(names):
            raise RlinregError("The labels of scale must be the names of the design's columns.")
        return np.array([scale[name] for name in names])
    if len(scale) != len(names):
        raise RlinregError(f"scale needs a number for each of {len(names)} columns.")
    return scale


def _read_scale(name: str, given: Any) -> bool | Floats | dict[str, float]:
    if not pd.api.types.is_list_like(given):
        return checks.flag(name, given)
    given = pd.Series(given) if isinstance(given, dict) else given
    wanted = "True, False, or a positive number for each column"
    if ((numbers := checks.finite_array(name, given, wanted)) <= 0).any():
        raise RlinregError(f"{name} must be {wanted}.")
    is_labelled = isinstance(given, pd.Series) and given.index.inferred_type == "string"
    return dict(zip(given.index, numbers.tolist(), strict=True)) if is_labelled else numbers


_OPTIONS: dict[str, Reader] = {
    "ncomp": checks.optional(checks.count, lowest=1, highest=limits.COLUMNS),
    "scale": _read_scale,
    "center": checks.flag,
    "validation": partial(checks.choice, options=get_args(Scheme)),
    "segments": read_segments,
    "segment_type": partial(checks.choice, options=get_args(SegmentType)),
    "seed": read_seed,
}
_PCR = Fitter(pcr, partial(_fit, PrincipalComponentsFit), _OPTIONS, ("folds",))
_PLSR = Fitter(plsr, partial(_fit, PartialLeastSquaresFit), _OPTIONS, ("folds",))

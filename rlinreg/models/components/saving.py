"""What a saved fit of `pcr` or `plsr` holds."""

from functools import partial
from typing import Any

from rlinreg.errors import DataError, counted
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.models.components.fit import (
    ComponentsFit,
    PartialLeastSquaresFit,
    PrincipalComponentsFit,
)
from rlinreg.models.components.solver import ComponentRegression, Components
from rlinreg.models.components.validation import Validation
from rlinreg.saving.codecs import (
    AMOUNT,
    COUNT,
    TEXT,
    amounts,
    floats,
    optional,
    record,
    require,
)
from rlinreg.saving.documents import stores
from rlinreg.saving.withheld import Withheld, is_nearly_saturated


def _shareable(fit: ComponentsFit) -> ComponentRegression:
    rows = fit.tally.kept
    if is_nearly_saturated(rows - fit.ncomp - 1, fit.ncomp + 1):
        raise DataError(
            f"With {counted(fit.ncomp, 'component')} of {counted(rows, 'row')}, the loadings would "
            "give the rows away. Save a fit with only the components that you need, as from "
            "update(fit, ncomp=2)."
        )
    return fit.regression


def _restored(kind: type[ComponentsFit], model: Prepared, tally: Tally, **parts: Any) -> Any:
    fit = kind.of(model, tally, **parts)
    require(0 < fit.ncomp == len(fit.regression.components.slopes) < tally.kept, "ncomp is wrong")
    require(model.design.intercept, "it has no intercept")
    return fit


_REGRESSION = record(
    ComponentRegression,
    components=record(
        Components,
        projection=floats("slopes", "components"),
        loadings=floats("slopes", "components"),
        y_loadings=floats("components").of("slopes"),
        x_squares=amounts("components").of("explained"),
    ),
    # Those of the slopes' columns and of the response.
    means=floats("columns"),
    scales=floats("slopes").where(lambda scales: (scales > 0).all(), "one is not positive"),
    x_total_squares=AMOUNT.of("total"),
)
_VALIDATION = record(
    Validation,
    segments=COUNT,
    segment_type=TEXT,
    press_of_mean=AMOUNT.of("PRESS0"),
    press=amounts("components").of("PRESS"),
    adjustment=amounts("components").of("adj"),
)
# Lists of positions have a number for each row.
_SEGMENTS = optional(COUNT).via(
    lambda given: given if isinstance(given, int) else None,
    lambda count: Withheld() if count is None else count,
)

for _name, _kind in (("pcr", PrincipalComponentsFit), ("plsr", PartialLeastSquaresFit)):
    stores(
        _name,
        _kind,
        options={"segments": _SEGMENTS},
        restore=partial(_restored, _kind),
        regression=_REGRESSION.of(_shareable),
        rss=amounts(None),
        validation=optional(_VALIDATION),
    )

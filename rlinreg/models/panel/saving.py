"""What a saved panel fit holds."""

from typing import Any

import numpy as np

from rlinreg.errors import listing, warn
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.frame.panel_index import Dimension
from rlinreg.frame.values import CODED, Value
from rlinreg.models.panel.effects import level_effects
from rlinreg.models.panel.fit import Estimated, LevelEffects, PanelFit, Shape
from rlinreg.models.panel.prediction import spelled
from rlinreg.saving.codecs import (
    AMOUNT,
    COUNT,
    NUMBER,
    POSITIVE_COUNT,
    floats,
    mapping,
    positions,
    record,
    require,
    sequence,
)
from rlinreg.saving.documents import stores
from rlinreg.saving.factors import solution
from rlinreg.saving.variables import TEXTS, VALUE


def _levels(dimension: Dimension) -> Value:
    """Without the labels of any individuals that were not fitted."""
    levels = dimension.levels
    if levels.kind not in CODED:
        return levels
    codes = levels.data.tolist()
    labels = tuple(levels.labels[code] for code in codes)
    keys = tuple(levels.keys[code] for code in codes) if levels.keys else ()
    if not all(isinstance(key, str | int | float) for key in keys):
        # Other categories may not come back as themselves, and new rows are matched by text.
        labels, keys = tuple(spelled(dimension)), ()
    return Value(np.arange(dimension.size), levels.kind, labels, keys)


def _dimension(levels: Value) -> Dimension:
    require(levels.data.ndim == 1 and levels.is_finite(), "a level is missing")
    dimension = Dimension(np.empty(0, dtype=np.intp), levels)
    require(spelled(dimension).is_unique, "a level is repeated")
    return dimension


def _effects(fit: PanelFit) -> dict[str, LevelEffects]:
    if fit.estimator != "within":
        return {}
    if fit.absorbed:
        warn(
            f"The effects absorb {listing(fit.absorbed, 4)}, whose value for each individual is "
            "data. So the saved model cannot predict. Leave that out of the formula."
        )
    return level_effects(fit)


def _restored(
    model: Prepared, tally: Tally, columns: Any, fixed_effects: Any, **parts: Any
) -> PanelFit:
    require(len(columns) and (np.diff(columns) > 0).all(), "its columns are out of order")
    estimated = Estimated.of(model.design, columns.tolist())
    fit = PanelFit.of(model, tally, estimated, saved_effects=fixed_effects, **parts)
    require(fit.solution.is_full_rank and len(model.recipe.memory.index) == 2, "it is no panel's")
    roles = fit.roles if fit.estimator == "within" else []
    require(list(fit.saved_effects) == roles, "its effects are not those of its model")
    parts_of = [np.unique(each.parts).tolist() for each in fit.saved_effects.values()]
    require(all(each == list(range(len(parts_of[0]))) for each in parts_of), "its parts differ")
    require(len(roles) != 1 or parts_of == [[0]], "one index has several parts")
    count = 1 + len(fit.roles) if fit.estimator == "random" else 0
    require(len(fit.variances) == count, "its variances are not those of its model")
    return fit


_EFFECTS = record(
    LevelEffects,
    levels=VALUE.via(_levels, _dimension),
    effects=floats(None).of("values"),
    mean=NUMBER,
    parts=sequence(COUNT).via(list, lambda parts: np.array(parts, dtype=np.intp)),
).where(
    lambda each: 0 < each.levels.size == len(each.values) == len(each.parts), "its sizes differ"
)

stores(
    "plm",
    PanelFit,
    restore=_restored,
    estimated=positions("columns", "estimated").of("estimated.columns"),
    solution=solution("estimated"),
    shape=record(
        Shape,
        individuals=POSITIVE_COUNT,
        periods=POSITIVE_COUNT,
        rows=POSITIVE_COUNT,
        shortest=COUNT,
        longest=COUNT,
    ),
    observations=POSITIVE_COUNT,
    df_residual=COUNT,
    tss=AMOUNT,
    r_squared=NUMBER,
    variances=sequence(AMOUNT),
    absorbed=TEXTS,
    collinear=TEXTS,
    fixed_effects=mapping(_EFFECTS).of(_effects),
)

"""What a saved path of `glmnet` or `cv_glmnet` holds."""

from functools import partial
from typing import Any

import numpy as np

from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.models.glmnet.estimation import family_of
from rlinreg.models.glmnet.fit import GlmnetFit, PathModel
from rlinreg.models.glmnet.solver.deviance import BINOMIAL
from rlinreg.models.glmnet.solver.elastic_net import Path
from rlinreg.models.glmnet.validation import GlmnetValidation
from rlinreg.saving.codecs import (
    COUNT,
    FLAG,
    NUMBER,
    POSITIVE_COUNT,
    TEXT,
    amounts,
    floats,
    record,
    require,
    sequence,
)
from rlinreg.saving.documents import stores
from rlinreg.saving.plain import LABEL
from rlinreg.saving.withheld import Withheld
from rlinreg.selection.cross_validation.held_out import Scores


def _descend(lambdas: Any) -> bool:
    return len(lambdas) > 0 and lambdas[-1] >= 0 and bool((np.diff(lambdas) <= 0).all())


_FIELDS: dict[str, Any] = {
    "path": record(
        Path,
        lambdas=floats("lambdas").where(_descend, "they are not penalties in descending order"),
        coefficients=floats("columns", "lambdas"),
        dev_ratio=floats("lambdas").of("explained"),
        null_deviance=NUMBER,
        observations=POSITIVE_COUNT,
        diverged=FLAG.of("has_diverged"),
    ),
    "classes": sequence(LABEL.where(np.isscalar, "it is no class")).of("classnames"),
}


def _restored(kind: type[PathModel], model: Prepared, tally: Tally, **parts: Any) -> PathModel:
    family = family_of(model.call)
    is_binomial = family.likelihood is BINOMIAL
    require(len(parts["classnames"]) == 2 * is_binomial, "its classes are not of its family")
    require(model.design.intercept, "it has no intercept")
    if kind is GlmnetValidation:
        require(parts["measure"] in family.measures, "its measure is not of its family")
        # Two fits that differ by a fold tell of that fold's rows.
        parts["kept"] = Withheld() if model.call.options["keep"] else None
    return kind.of(model, tally, **parts)


stores("glmnet", GlmnetFit, restore=partial(_restored, GlmnetFit), **_FIELDS)
stores(
    "cv_glmnet",
    GlmnetValidation,
    restore=partial(_restored, GlmnetValidation),
    **_FIELDS,
    measure=TEXT,
    scores=record(
        Scores,
        folds=COUNT.where(lambda folds: folds > 1, "they are too few"),
        mean=floats("lambdas", finite=False),
        sum_of_squares=amounts("lambdas").of("spread"),
    ),
)

"""What a saved generalized linear model holds."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.models.glm.distributions import BY_VARIANCE
from rlinreg.models.glm.estimation import Estimate
from rlinreg.models.glm.families import MAKERS, NEGATIVE_BINOMIAL, Family, read_link
from rlinreg.models.glm.fit import FamilySecond
from rlinreg.models.glm.model import GLM
from rlinreg.models.glm.negative_binomial import NegativeBinomialFit
from rlinreg.saving.codecs import (
    AMOUNT,
    COUNT,
    FLAG,
    NUMBER,
    POSITIVE_COUNT,
    TEXT,
    choice,
    optional,
    record,
    require,
    same,
    sequence,
)
from rlinreg.saving.column_means import MEANS, with_means
from rlinreg.saving.documents import stores
from rlinreg.saving.factors import solution


def _family(name: str, link: str, varfun: str, theta: float | None) -> Family:
    require(bool(varfun) == (name == "quasi"), "only the quasi family has a variance")
    has_theta = theta is not None and theta > 0
    require(has_theta if name == NEGATIVE_BINOMIAL else theta is None, "its theta is wrong")
    return Family(name, read_link("link", link), varfun, theta)


_FAMILY = record(
    _family,
    name=choice([*MAKERS, NEGATIVE_BINOMIAL]),
    link=TEXT,
    variance=choice(["", *BY_VARIANCE]).of("varfun"),
    theta=optional(NUMBER),
)
_FIELDS: dict[str, Any] = {
    "fit": record(
        partial(Estimate, previous=None),
        family=_FAMILY,
        solution=solution(),
        observations=POSITIVE_COUNT,
        deviance=NUMBER,
        log_likelihood=NUMBER,
        parameters=COUNT,
        dispersion=AMOUNT,
        dispersion_is_known=FLAG.of("has_known_dispersion"),
        iterations=COUNT,
        converged=FLAG,
        boundary=FLAG,
        is_finite=FLAG,
    ).of("estimate"),
    "column_means": MEANS,
    "null_deviance": NUMBER,
    "infinite": sequence(TEXT),
    "notes": sequence(TEXT),
}


def _restored(kind: type[GLM], model: Prepared, tally: Tally, **parts: Any) -> GLM:
    has_theta = parts["estimate"].family.theta is not None
    require(has_theta or kind is GLM, "it has no theta")
    model = with_means(model, parts.pop("column_means"))
    if kind is GLM:
        model = replace(model, call=replace(model.call, form=FamilySecond()))
    return kind.of(model, tally, **parts)


stores(
    "glm",
    GLM,
    options={"family": _FAMILY.via(lambda argument: argument.family, same)},
    restore=partial(_restored, GLM),
    **_FIELDS,
)
stores(
    "glm_nb",
    NegativeBinomialFit,
    restore=partial(_restored, NegativeBinomialFit),
    theta_error=AMOUNT.where(lambda error: error != math.inf, "it is infinite").of("SE_theta"),
    **_FIELDS,
)

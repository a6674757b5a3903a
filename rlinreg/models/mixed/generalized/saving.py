"""What a saved generalized linear mixed model holds, beyond what any mixed model does."""

from typing import Any

from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.models.glm.families import binomial, poisson
from rlinreg.models.mixed.generalized.model import GLMM
from rlinreg.models.mixed.saving import MIXED, restored_parts
from rlinreg.saving.codecs import NUMBER, TEXT, choice, record, require, same, sequence
from rlinreg.saving.documents import stores

_MAKERS = {"binomial": binomial, "poisson": poisson}
_FAMILY = record(lambda name, link: _MAKERS[name](link), name=choice(list(_MAKERS)), link=TEXT)


def _restored(model: Prepared, tally: Tally, factors: Any, **parts: Any) -> GLMM:
    require(model.call.options["family"], "it has no family")
    return GLMM.of(model, tally, **restored_parts(model, factors), **parts)


_OWN: dict[str, Any] = {"deviance": NUMBER, "infinite": sequence(TEXT), "notes": sequence(TEXT)}
_OWN |= MIXED
_OPTIONS = {"family": _FAMILY.via(lambda argument: argument.family, same)}
stores("glmer", GLMM, options=_OPTIONS, restore=_restored, **_OWN)

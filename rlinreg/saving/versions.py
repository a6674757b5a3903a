"""The versions of the format. Each only adds to the one before, so all are read alike.

To store something that an earlier release would misread, raise `VERSION`, give it to the documents
that have that thing, add a sample of one to the tests, and describe it in docs/format.md.
"""

import json
import re
from typing import Any

from rlinreg.frame.functions.shifts import UNLIKE_R

VERSION = 2
_MODELS_OF_VERSION_1 = {
    *("lm", "aov", "ridge", "lm_ridge", "gradient_descent", "glm", "glm_nb", "ivreg", "plm"),
    *("glmnet", "cv_glmnet", "regsubsets", "pcr", "plsr"),
}
# Options that version 1 lacks, by function. They are written only when not at their defaults.
NEWER_OPTIONS = {"glm": {"singular_ok"}}
_NEWER_FUNCTIONS = re.compile(r"(?<![\w.])(rank|unclass)\(")


def version_of(document: Any) -> int:
    """The earliest that says all of it, so that earlier releases read whatever they can."""
    learned = document["recipe"]["learned"]
    # Version 1 knows nothing of a panel's calendar, and would count its lags by 1.
    has_calendar = learned["index"] and any(
        each["turn"] == UNLIKE_R and "choice" in each["fact"] for each in learned["facts"]
    )
    call = document["call"]
    has_option = call["options"].keys() & NEWER_OPTIONS.get(call["function"], set())
    called = set(_NEWER_FUNCTIONS.findall(json.dumps(call))).difference(learned["functions"])
    is_newer = has_calendar or has_option or called or document["model"] not in _MODELS_OF_VERSION_1
    return 2 if is_newer else 1

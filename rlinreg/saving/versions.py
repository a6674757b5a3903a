"""The versions of the format. Each only adds to the one before, so all are read alike.

To store something that an earlier release would misread, raise `VERSION`, give it to the documents
that have that thing, add a sample of one to the tests, and describe it in docs/saving.md.
"""

from typing import Any

from rlinreg.frame.functions.shifts import UNLIKE_R

VERSION = 2
_MODELS_OF_VERSION_1 = {
    *("lm", "aov", "ridge", "lm_ridge", "gradient_descent", "glm", "glm_nb", "ivreg", "plm"),
    *("glmnet", "cv_glmnet", "regsubsets", "pcr", "plsr"),
}


def version_of(document: Any) -> int:
    """The earliest that says all of it, so that earlier releases read whatever they can."""
    learned = document["recipe"]["learned"]
    # Version 1 knows nothing of a panel's calendar, and would count its lags by 1.
    has_calendar = learned["index"] and any(
        each["turn"] == UNLIKE_R and "choice" in each["fact"] for each in learned["facts"]
    )
    return 2 if has_calendar or document["model"] not in _MODELS_OF_VERSION_1 else 1

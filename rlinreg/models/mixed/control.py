"""lme4's settings for its optimiser, which courses pass to make a fit converge."""

import inspect
from collections.abc import Mapping
from typing import Any

from rlinreg import checks
from rlinreg.porting import check_keywords, public


@public
def lmerControl(
    optimizer: Any = None, *, optCtrl: Any = None, calc_derivs: bool | None = None
) -> dict[str, Any]:
    """R's `lmerControl` and `glmerControl`, so that code with them runs as it is.

    They change nothing. Every optimiser seeks the same maximum, and ours reaches it or warns.

    Args:
        optimizer: R's choice of algorithm.
        optCtrl: Its limits and tolerances.
        calc_derivs: Whether R checks the result by its derivatives.

    Returns:
        A dict to pass as `control`.

    >>> lmerControl(optimizer="bobyqa")
    {'optimizer': 'bobyqa'}
    """
    return {name: value for name, value in locals().items() if value is not None}


glmerControl = lmerControl


def read_control(name: str, given: Any) -> None:
    if given is None:
        return
    if not isinstance(given, Mapping):
        raise checks.refusal(name, "lmerControl(...)", given)
    settings = inspect.signature(lmerControl).parameters
    check_keywords("lmerControl", [str(key) for key in given], settings)

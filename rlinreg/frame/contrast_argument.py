"""Read the `contrasts=` argument of a fitting function."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from rlinreg import checks
from rlinreg.errors import RlinregError
from rlinreg.frame.columns import read_object
from rlinreg.frame.contrasts import Contrast
from rlinreg.frame.evaluate import explained
from rlinreg.frame.functions.coding import read_contrast, with_row_labels
from rlinreg.frame.table import snapshot
from rlinreg.frame.values import Misuse

Function = TypeVar("Function", bound=Callable[..., Any])
_SCHEMES: dict[Callable[..., Any], str] = {}


def names_its_scheme(function: Function) -> Function:
    """Let a function such as `contr_sum` be given, uncalled, in place of "contr.sum"."""
    _SCHEMES[function] = function.__name__.replace("_", ".")
    return function


def _scheme(name: Any, function: Any) -> str:
    for known, scheme in _SCHEMES.items():
        if known is function:
            return scheme
    raise RlinregError(
        f"The contrasts for {name} are a function other than contr_sum and its kin. Call it, and "
        "pass the matrix that it returns."
    )


def read_contrasts(given: Any) -> dict[str, Contrast]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise checks.refusal("contrasts", 'a dict such as {"group": "contr.sum"}', given)
    contrasts = {}
    for name, each in given.items():
        thing = _scheme(name, each) if callable(each) else each
        try:
            contrast = read_contrast(read_object(snapshot(thing), "A contrast"))
            contrasts[str(name)] = with_row_labels(contrast, thing)
        except Misuse as misuse:
            raise explained(misuse, f"the contrasts for {name}") from None
    return contrasts

"""Read the `contrasts=` argument of a fitting function."""

from collections.abc import Mapping
from typing import Any

from rlinreg import checks
from rlinreg.frame.columns import read_object
from rlinreg.frame.contrasts import Contrast
from rlinreg.frame.evaluate import explained
from rlinreg.frame.functions.coding import read_contrast, with_row_labels
from rlinreg.frame.table import snapshot
from rlinreg.frame.values import Misuse


def read_contrasts(given: Any) -> dict[str, Contrast]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise checks.refusal("contrasts", 'a dict such as {"group": "contr.sum"}', given)
    contrasts = {}
    for name, thing in given.items():
        try:
            contrast = read_contrast(read_object(snapshot(thing), "A contrast"))
            contrasts[str(name)] = with_row_labels(contrast, thing)
        except Misuse as misuse:
            raise explained(misuse, f"the contrasts for {name}") from None
    return contrasts

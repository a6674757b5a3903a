"""Write values as R text, and break long text into lines where R's `deparse` does."""

import json
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from rlinreg.display.numbers import format_number

_CUTOFF = 60
_MOST_ITEMS = 6
_INDENT = "    "
# Up to a comma or a spaced operator, with strings and backticked names taken whole.
_STRETCH = re.compile(
    r"""(?:"(?:[^"\\]|\\.)*+"|`(?:[^`\\]|\\.)*+`|.)+?(?:, | (?:[-+*~<>&|]|[<>=!]=) |$)""", re.DOTALL
)


def wrapped(text: str) -> str:
    lines = [""]
    for stretch in _STRETCH.findall(text):
        if len(lines[-1]) > _CUTOFF:
            lines.append(_INDENT)
        lines[-1] += stretch
    return "\n".join(lines)


def as_r_text(value: Any) -> str:
    """An argument as R code would give it. Anything unusual must say that in its own `str`."""
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Real):
        return format_number(float(value))
    if isinstance(value, Mapping):
        return f"list({', '.join(f'{key} = {as_r_text(each)}' for key, each in value.items())})"
    if isinstance(value, np.ndarray | list | tuple):
        items = [as_r_text(each) for each in value[:_MOST_ITEMS]]
        items += ["..."] * (len(value) > _MOST_ITEMS)
        return items[0] if len(items) == 1 else f"c({', '.join(items)})"
    return str(value)

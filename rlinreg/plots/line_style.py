"""R's graphical parameters for lines, in matplotlib's terms."""

import re
from typing import Any

from rlinreg.errors import RlinregError

_PALETTE = ("black", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "#9E9E9E")
_LINE_TYPES = {
    "blank": "none",
    "solid": "-",
    "dashed": "--",
    "dotted": ":",
    "dotdash": "-.",
    "longdash": (0, (7, 3)),
    "twodash": (0, (2, 2, 6, 2)),
}


def matplotlib_style(style: dict[str, Any]) -> dict[str, Any]:
    """Translate `col`, `lwd` and `lty`, and leave other keywords as they are."""
    style = dict(style)
    for r_name, name, alias, translate in (
        ("col", "color", "c", colour),
        ("lwd", "linewidth", "lw", float),
        ("lty", "linestyle", "ls", _line_type),
    ):
        given = [key for key in (r_name, name, alias) if key in style]
        if len(given) > 1:
            raise RlinregError(f"{' and '.join(given)} set the same thing. Pass only one.")
        if given:
            value = style.pop(given[0])
            style[name] = translate(value) if given == [r_name] else value
    return style


def colour(col: Any) -> Any:
    if str(col).isdecimal():
        return _PALETTE[(int(col) - 1) % len(_PALETTE)] if int(col) else "none"
    grey = re.fullmatch(r"gr[ae]y(\d+)", str(col))
    return str(int(grey[1]) / 100) if grey else col


def _line_type(lty: Any) -> Any:
    by_number = {str(number): dashes for number, dashes in enumerate(_LINE_TYPES.values())}
    return (_LINE_TYPES | by_number).get(str(lty), lty)

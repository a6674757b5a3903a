"""R's graphical parameters for lines, in matplotlib's terms."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError
from rlinreg.plots.canvas import ink, read_size
from rlinreg.plots.colours import colour

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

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
        ("lwd", "linewidth", "lw", partial(read_size, "lwd")),
        ("lty", "linestyle", "ls", _line_type),
    ):
        given = [key for key in (r_name, name, alias) if key in style]
        if len(given) > 1:
            raise RlinregError(f"{' and '.join(given)} set the same thing. Pass only one.")
        if given:
            value = style.pop(given[0])
            style[name] = translate(value) if given == [r_name] else value
    return style


def draw_styled(
    ax: Axes, x: Any, y: Floats, usual: dict[str, Any], style: dict[str, Any]
) -> list[Line2D]:
    """`style` has R's graphical parameters or matplotlib's, which replace the `usual` ones."""
    style = dict(style)
    if (kind := style.pop("type", None)) is not None:
        kind = checks.choice("type", kind, ("l", "p", "b", "o"))
        usual = usual | {"marker": "" if kind == "l" else "o"}
        usual |= {"linestyle": "none"} if kind == "p" else {}
    return styled_line(partial(ax.plot, x, y), ax, style, usual)


def styled_line(
    draw: Callable[..., Any], ax: Axes, style: dict[str, Any], usual: Any = None
) -> Any:
    """Call `draw` with the style, in matplotlib's terms. By default a line has the ink's colour."""
    try:
        return draw(**(usual or {"color": ink(ax)}) | matplotlib_style(style))
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise RlinregError(
            f"Cannot style the line: {str(error).rstrip('.')}. "
            "The keywords are col, lwd, lty and those of matplotlib's Line2D."
        ) from error


def _line_type(lty: Any) -> Any:
    if not (np.isscalar(lty) or isinstance(lty, tuple | None)):
        raise checks.refusal("lty", 'a number or a name, such as "dashed"', lty)
    by_number = {str(number): dashes for number, dashes in enumerate(_LINE_TYPES.values())}
    return (_LINE_TYPES | by_number).get(str(lty), lty)

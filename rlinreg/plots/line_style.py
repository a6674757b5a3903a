"""R's graphical parameters for lines, in matplotlib's terms."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError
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


def draw_styled(
    ax: Axes, x: Any, y: Floats, usual: dict[str, Any], style: dict[str, Any]
) -> list[Line2D]:
    """`style` has R's graphical parameters or matplotlib's, which replace the `usual` ones."""
    style = dict(style)
    if (kind := style.pop("type", None)) is not None:
        kind = checks.choice("type", kind, ("l", "p", "b", "o"))
        usual = usual | {"marker": "" if kind == "l" else "o"}
        usual |= {"linestyle": "none"} if kind == "p" else {}
    try:
        return ax.plot(x, y, **usual | matplotlib_style(style))
    except (AttributeError, TypeError, ValueError) as error:
        raise RlinregError(f"The plot cannot take that style: {error}") from None


def _line_type(lty: Any) -> Any:
    by_number = {str(number): dashes for number, dashes in enumerate(_LINE_TYPES.values())}
    return (_LINE_TYPES | by_number).get(str(lty), lty)

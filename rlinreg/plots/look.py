"""R's graphical parameters for a whole plot: its words, its limits and its points."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg import checks
from rlinreg.plots.canvas import check_drawable, read_size
from rlinreg.plots.point_style import NO_STYLE, PARAMETERS, PointStyle, RowSet, is_several
from rlinreg.plots.text import LITERAL
from rlinreg.porting import check_keywords

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

_SIZES = ("cex_main", "cex_lab", "cex_axis")
_OF_AXES = ("main", "xlab", "ylab", "xlim", "ylim", "las", *_SIZES, "xaxt", "yaxt", "frame_plot")


@dataclass(frozen=True)
class Look:
    """None leaves that part of a plot as it was drawn."""

    main: Any = None
    xlab: Any = None
    ylab: Any = None
    xlim: Any = None
    ylim: Any = None
    las: int | None = None
    cex_main: float | None = None
    cex_lab: float | None = None
    cex_axis: float | None = None
    xaxt: str = "s"
    yaxt: str = "s"
    frame_plot: bool | None = None
    points: PointStyle = NO_STYLE

    @classmethod
    def read(
        cls,
        name: str,
        style: Mapping[str, Any],
        function: Callable[..., Any],
        rows: Sequence[RowSet] = (),
    ) -> Look:
        """`style` holds the keywords that the function, of that name, does not take itself.

        A plot of points gives its `rows`, as `PointStyle.read` takes them.
        """
        parameters = inspect.signature(function).parameters.values() if style else ()
        own = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
        check_keywords(name, style, [*own, *_OF_AXES, *PARAMETERS])
        points = PointStyle.read(style, rows) if rows else NO_STYLE
        return cls(
            **{key: style[key] for key in _OF_AXES if style.get(key) is not None}, points=points
        )

    def apply(self, ax: Axes) -> Axes:
        """All but the `points`, which are styled as they are drawn."""
        words = (ax.set_title, self.main), (ax.set_xlabel, self.xlab), (ax.set_ylabel, self.ylab)
        for write, text in words:
            if text is not None:
                write(str(text), **LITERAL)
        for name, limits in (("xlim", self.xlim), ("ylim", self.ylim)):
            if limits is not None:
                ax.set(**{name: _limits(name, limits, ax.xaxis if name == "xlim" else ax.yaxis)})
        if self.las is not None:
            las = checks.count("las", self.las, 0, 3)
            ax.tick_params("x", labelrotation=90 * (las >= 2))
            ax.tick_params("y", labelrotation=90 * (las in (0, 3)))
        for name, texts in (
            ("cex_main", lambda: [ax.title]),
            ("cex_lab", lambda: [ax.xaxis.label, ax.yaxis.label]),
            ("cex_axis", lambda: ax.get_xticklabels() + ax.get_yticklabels()),
        ):
            for text in () if (scale := getattr(self, name)) is None else texts():
                text.set_fontsize(read_size(name, scale) * float(text.get_fontsize()))
        for name, axis in (("xaxt", ax.xaxis), ("yaxt", ax.yaxis)):
            if checks.choice(name, getattr(self, name), ("s", "n")) == "n":
                axis.set_ticks([])
        if self.frame_plot is not None:
            ax.spines[["top", "right"]].set_visible(checks.flag("frame_plot", self.frame_plot))
        return ax


def _limits(name: str, given: Any, axis: Axis) -> tuple[float, ...]:
    is_dates = is_several(given) and all(isinstance(end, date | np.datetime64) for end in given)
    wanted = "two numbers, or two Timestamps on an axis of dates"
    numbers = [*map(axis.convert_units, given)] if is_dates and axis.have_units() else given
    if len(ends := checks.finite_array(name, numbers, wanted)) != 2:
        raise checks.refusal(name, wanted, given)
    check_drawable(name, ends)
    if axis.get_scale() == "log" and ends.min() <= 0:
        raise checks.refusal(name, "above 0 on a log axis", float(ends.min()))
    return tuple(ends)

"""R's graphical parameters for a whole plot: its words, its limits and its points."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg import checks
from rlinreg.errors import RlinregError
from rlinreg.plots.line_style import colour
from rlinreg.plots.text import LITERAL
from rlinreg.porting import check_keywords

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PathCollection

# By R's number, or the nearest that matplotlib has.
_MARKERS = "so^+xDvs*Do*sosso^DooosD^v"
_SOLID = (3, 4, *range(15, 21))


@dataclass(frozen=True)
class Look:
    """None leaves that part of a plot as it was drawn."""

    main: Any = None
    xlab: Any = None
    ylab: Any = None
    xlim: Any = None
    ylim: Any = None
    las: int | None = None
    col: Any = None
    pch: Any = None
    cex: float | None = None

    @classmethod
    def read(cls, name: str, style: Mapping[str, Any], function: Callable[..., Any]) -> Look:
        """`style` holds the keywords that the function, of that name, does not take itself."""
        parameters = inspect.signature(function).parameters.values() if style else ()
        own = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
        check_keywords(name, style, [*own, *(field.name for field in fields(cls))])
        return cls(**style)

    def apply(self, ax: Axes) -> Axes:
        from matplotlib.collections import PathCollection

        words = (ax.set_title, self.main), (ax.set_xlabel, self.xlab), (ax.set_ylabel, self.ylab)
        for write, text in words:
            if text is not None:
                write(str(text), **LITERAL)
        for name, limits in (("xlim", self.xlim), ("ylim", self.ylim)):
            if limits is not None:
                ends = checks.finite_array(name, limits, "two numbers")
                if len(ends) != 2:
                    raise checks.refusal(name, "two numbers", limits)
                ax.set(**{name: tuple(ends)})
        if self.las is not None:
            las = checks.count("las", self.las, 0, 3)
            ax.tick_params("x", labelrotation=90 * (las >= 2))
            ax.tick_params("y", labelrotation=90 * (las in (0, 3)))
        # A crowd's colours are its counts, so they stay.
        marks = [each for each in ax.collections if isinstance(each, PathCollection)]
        if marks and marks[-1].get_array() is None:
            self._restyle(marks[-1])
        return ax

    def _restyle(self, points: PathCollection) -> None:
        from matplotlib.markers import MarkerStyle

        if self.cex is not None:
            points.set_sizes(points.get_sizes() * checks.positive("cex", self.cex) ** 2)
        if self.col is not None:
            is_several = np.iterable(self.col) and not isinstance(self.col, str | tuple)
            try:
                points.set_edgecolor([*map(colour, self.col if is_several else [self.col])])
            except (TypeError, ValueError) as error:
                raise RlinregError(f"col is no colour: {error}.") from None
        if self.pch is not None:
            is_dot = isinstance(self.pch, str) and self.pch == "."
            pch = 20 if is_dot else checks.count("pch", self.pch, 0, 25)
            marker = MarkerStyle(_MARKERS[pch])
            points.set_paths([marker.get_path().transformed(marker.get_transform())])
            if pch in _SOLID:
                points.set_facecolor(points.get_edgecolor())
                points.set_sizes(points.get_sizes() * (0.1 if is_dot else 0.5 if pch == 20 else 1))

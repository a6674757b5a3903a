"""R's arguments for the words and the look of a fit's diagnostic plots."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.diagnostics.plotting import plotted_rows
from rlinreg.interface.model import Model
from rlinreg.plots.look import Look
from rlinreg.plots.text import LITERAL


def with_captions(draw: Callable[..., Any]) -> Callable[..., Any]:
    """A method of `plot`, given `caption`, `sub_caption` and the parameters of a `Look`.

    `caption` is True for the usual titles, None for none, or a title for each plot's number.
    """

    def method(
        x: Model,
        which: Any = (1, 2, 3, 5),
        ax: Any = None,
        id_n: int = 3,
        *,
        caption: Any = True,
        sub_caption: str | None = None,
        **style: Any,
    ) -> Any:
        main = style.pop("main", None)
        look = Look.read("plot", style, method, plotted_rows(x.rows.whole("plot()")))
        drawn = draw(x, which, ax, id_n)
        numbers = list(which) if np.iterable(which) else [which]
        axes = np.ravel(ax) if ax is not None else drawn.axes if len(numbers) > 1 else [drawn]
        titles = dict(
            enumerate(caption if pd.api.types.is_list_like(caption) else [caption] * 6, 1)
        )
        for number, panel in zip(numbers, axes, strict=True):
            if caption is not True:
                panel.set_title(str(titles.get(number) or ""), **LITERAL)
            look.apply(panel)
        headings = [str(each) for each in (main, sub_caption) if each is not None]
        if headings:
            axes[0].figure.suptitle("\n".join(filter(None, headings)), size="medium", **LITERAL)
        return drawn

    return method

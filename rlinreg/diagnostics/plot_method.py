"""The arguments of R's `plot.lm`."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from rlinreg import checks
from rlinreg.diagnostics.plotting import plotted_rows
from rlinreg.interface.model import Model
from rlinreg.plots.canvas import read_size
from rlinreg.plots.diagnostics import Details
from rlinreg.plots.look import Look
from rlinreg.plots.point_style import row_places


def plot_method(draw: Callable[..., Any]) -> Callable[..., Any]:
    """A method of `plot`, from a function of the fit, `which`, `ax` and the `Details`."""

    def method(
        x: Model,
        which: Any = (1, 2, 3, 5),
        ax: Any = None,
        id_n: int | None = 3,
        *,
        caption: Any = True,
        sub_caption: str | None = None,
        main: str | None = None,
        labels_id: Any = None,
        cex_id: float = 0.75,
        qqline: bool = True,
        cook_levels: Any = (0.5, 1.0),
        add_smooth: bool = True,
        iter_smooth: int | None = None,
        ask: bool = False,
        **style: Any,
    ) -> Any:
        rows = plotted_rows(x.rows.whole("plot()"))
        if labels_id is not None:
            if not pd.api.types.is_list_like(labels_id):
                raise checks.refusal("labels_id", "a vector with a label for each row", labels_id)
            index = labels_id.index if isinstance(labels_id, pd.Series) else None
            places = row_places("labels_id", len(labels_id), index, rows)
            # As in R, 8.0 is written as 8.
            labels_id = pd.Index(pd.Series(labels_id).iloc[places].convert_dtypes())
        titles = caption if pd.api.types.is_list_like(caption) else [caption] * 6
        headings = [str(each) for each in (main, sub_caption) if each is not None]
        levels = checks.float_array(
            "cook_levels", [] if cook_levels is None else cook_levels, "numbers"
        )
        details = Details(
            id_n=0 if id_n is None else checks.count("id_n", id_n, 0, 10**9),
            labels_id=labels_id,
            cex_id=read_size("cex_id", cex_id),
            captions=None if caption is True else dict(enumerate(titles, 1)),
            heading="\n".join(filter(None, headings)) if headings else None,
            qqline=checks.flag("qqline", qqline),
            cook_levels=[checks.positive("cook_levels", level) for level in levels],
            add_smooth=checks.flag("add_smooth", add_smooth),
            iter_smooth=checks.optional(checks.count, lowest=0, highest=100)(
                "iter_smooth", iter_smooth
            ),
            look=Look.read("plot", style, method, rows),
        )
        return draw(x, which, ax, details)

    return method

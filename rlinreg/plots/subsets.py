"""A table of which columns each subset has, with the best at the top."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.plots.canvas import ink, one_axes
from rlinreg.plots.text import LITERAL, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROW_LABELS, _MOST_COLUMN_LABELS = 25, 45


def draw_subsets(
    members: Mask,
    values: Floats,
    names: Sequence[str],
    criterion: str,
    title: str | None,
    ax: Axes | None = None,
) -> Axes:
    """The subsets come from the worst to the best, and are shaded from light to dark."""
    from matplotlib.colors import to_rgba

    ax = one_axes(ax)
    image = np.tile(to_rgba(ink(ax)), (*members.shape, 1))
    image[..., 3] = members * np.linspace(1, 0.2, len(members))[::-1, None]
    ax.imshow(image, origin="lower", aspect="auto", interpolation="nearest")
    rows = np.arange(len(values))[:: -1 - (len(values) - 1) // _MOST_ROW_LABELS]
    ax.set_yticks(rows, [f"{value:.4g}" for value in values[rows]], size="small")
    # Where there is no room for every name, those that the best subset has matter most.
    columns = np.sort(np.argsort(~members[-1], stable=True)[:_MOST_COLUMN_LABELS])
    texts = [one_line(names[column]) for column in columns]
    ax.set_xticks(columns, texts, rotation=90, size="small", **LITERAL)
    ax.set_ylabel(criterion)
    ax.set_title("" if title is None else str(title), **LITERAL)
    return ax

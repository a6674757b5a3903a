"""R's colours, by number and by name, in matplotlib's terms."""

import re
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.errors import RlinregError

RGBA = tuple[float, float, float, float]
_PALETTE = ("black", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "#9E9E9E")
# R's names are X11's, which number four shades of a colour. The first is the plain colour or else
# is listed here, and the others dim it.
_BRIGHTNESS = {"1": 255, "2": 238, "3": 205, "4": 139}
_FIRST_SHADES = """
antiquewhite FFEFDB brown FF4040 burlywood FFD39B cadetblue 98F5FF chocolate FF7F24 coral FF7256
darkgoldenrod FFB90F darkolivegreen CAFF70 darkorange FF7F00 darkorchid BF3EFF darkseagreen C1FFC1
darkslategray 97FFFF firebrick FF3030 goldenrod FFC125 green 00FF00 hotpink FF6EB4 indianred FF6A6A
khaki FFF68F lightblue BFEFFF lightgoldenrod FFEC8B lightpink FFAEB9 lightskyblue B0E2FF
lightsteelblue CAE1FF maroon FF34B3 mediumorchid E066FF mediumpurple AB82FF olivedrab C0FF3E
orchid FF83FA palegreen 9AFF9A paleturquoise BBFFFF palevioletred FF82AB pink FFB5C5 plum FFBBFF
purple 9B30FF rosybrown FFC1C1 royalblue 4876FF salmon FF8C69 seagreen 54FF9F sienna FF8247
skyblue 87CEFF slateblue 836FFF slategray C6E2FF steelblue 63B8FF tan FFA54F thistle FFE1FF
turquoise 00F5FF violetred FF3E96 wheat FFE7BA
"""
_NOT_IN_MATPLOTLIB = {
    "lightgoldenrod": "#EEDD82",
    "lightslateblue": "#8470FF",
    "navyblue": "#000080",
    "violetred": "#D02090",
    "transparent": "none",
}


def colour(col: Any) -> Any:
    """What is none of R's is left for matplotlib to read."""
    from matplotlib.colors import CSS4_COLORS, to_hex, to_rgb

    if isinstance(col, float | np.floating | bool | np.bool_) and float(col).is_integer():
        col = int(float(col))
    name = str(col).replace(" ", "").lower()
    if name.isdecimal():
        return _PALETTE[(int(name) - 1) % len(_PALETTE)] if int(name) else "none"
    if grey := re.fullmatch(r"gr[ae]y(\d+)", name):
        return str(int(grey[1]) / 100)
    if name[-1:] in _BRIGHTNESS:
        listed = re.search(rf"\s{re.escape(name[:-1])} ([0-9A-F]+)", _FIRST_SHADES)
        if first := f"#{listed[1]}" if listed else CSS4_COLORS.get(name[:-1]):
            red, green, blue = np.array(to_rgb(first)) * _BRIGHTNESS[name[-1]] / 255
            return to_hex((red, green, blue))
    return name if name in CSS4_COLORS else _NOT_IN_MATPLOTLIB.get(name, col)


def is_colour(col: Any) -> bool:
    from matplotlib.colors import is_color_like

    return is_color_like(colour(col))


def rgba(col: Any) -> RGBA:
    """As in R, what has a missing colour is not seen."""
    from matplotlib.colors import to_rgba

    try:
        return to_rgba("none" if pd.isna(col) is True else colour(col))
    except (TypeError, ValueError) as error:
        raise RlinregError(
            f"col is no colour: {error}. To colour by groups, make them a factor, as with "
            '.astype("category").'
        ) from None

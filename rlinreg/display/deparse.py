"""Break long R text into lines where R's `deparse` does."""

import re

_CUTOFF = 60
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

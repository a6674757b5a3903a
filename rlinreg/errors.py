"""The errors and warnings that rlinreg raises, and the phrases they share."""

import difflib
import sys
import warnings
from collections.abc import Iterable
from itertools import islice


class RlinregError(ValueError):
    """Any input that rlinreg refuses. The message names the cause and the way out."""


class FormulaError(RlinregError):
    """A formula, or other R text, that cannot be read or evaluated."""


class DataError(RlinregError):
    """Data that cannot be fitted or predicted as it stands."""


class NeedsData(DataError):
    """A fit has lost its rows, as `cause` says. `public` adds which function needed them."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.caller = "This"

    def __str__(self) -> str:
        return f"{self.caller} needs the data, and {self.cause}. Refit with update(fit, data=df)."


class LimitError(RlinregError):
    """A formula or design past a stated limit of size or nesting."""


class FileError(RlinregError):
    """A file that is no saved model, is damaged or too new, or cannot be reached."""


class ArgumentError(RlinregError, TypeError):
    """An argument that the function does not take, which Python calls a TypeError."""


class RlinregWarning(UserWarning):
    """A result that is correct but needs care, such as a prediction left as NaN."""


def warn(message: str) -> None:
    """Warn at the user's own line, however deep the cause lies."""
    frame, level = sys._getframe(), 1
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith("rlinreg."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RlinregWarning, stacklevel=level)


def shortened(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, quoted, for a message."""
    shown = [shortened(repr(item)) for item in islice(items, most + 1)]
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, known: Iterable[str], likeness: float = 0.5) -> str:
    """A sentence that offers the known names nearest to a mistyped one, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in islice(known, 5000)}
    nearest = difflib.get_close_matches(name[:100].casefold(), by_folded, n=3, cutoff=likeness)
    return f" Did you mean {' or '.join(repr(by_folded[n]) for n in nearest)}?" if nearest else ""

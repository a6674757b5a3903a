"""Refuse text that would be fitted as a factor when something else was plainly meant."""

import re
from collections.abc import Sequence

from rlinreg.errors import DataError, listing

_CLEAN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|kr)"
_DRESSED_NUMBER = re.compile(
    rf"[-+−(<>]?\s?{_CURRENCY}?\s?[-−]?[.,]?\d[\d.,'’_\s]*([eE][-+]?\d+)?(%|{_CURRENCY})?[-)*]?"  # noqa: RUF001
)
_MISSING_MARKS = frozenset({"", "?", ".", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"})
_SAMPLE = 200


def check_not_numbers(name: str, labels: Sequence[str], rows: int) -> None:
    """`labels` are the distinct values of a text column of that many rows."""
    sample = [label.strip() for label in labels[:: len(labels) // _SAMPLE + 1]]
    meant = [label for label in sample if label.lower() not in _MISSING_MARKS]
    numeric = sum(len(label) < 50 and bool(_DRESSED_NUMBER.fullmatch(label)) for label in meant)
    many = len(labels) > 15 or (len(labels) >= 5 and 2 * len(labels) > rows)
    only_marks_stray = 3 <= numeric == len(meant) < len(sample)
    if not (only_marks_stray or (many and numeric >= 0.8 * len(meant) > 0)):
        return
    strays = [
        label for label in labels[:100_000] if not _CLEAN_NUMBER.fullmatch(label[:50].strip())
    ]
    cause = f", because of values such as {listing(strays, 4)}" if strays else ""
    raise DataError(
        f"{name} looks like numbers ({listing(labels, 3)}) but is stored as text{cause}. Read it "
        "with pd.read_csv's na_values=, decimal= or thousands=, or strip the symbols and use "
        f"pd.to_numeric. If the values are categories, write factor({name})."
    )


def check_no_stray_spaces(name: str, labels: Sequence[str]) -> None:
    first_spelling: dict[str, str] = {}
    for label in labels:
        twin = first_spelling.setdefault(label.strip(), label)
        if twin != label:
            raise DataError(
                f"{name} has levels that differ only by surrounding spaces: {twin!r} and "
                f"{label!r}. Clean the column with .str.strip(). If they really differ, write "
                f"factor({name})."
            )

"""Refuse text that would be fitted as a factor when something else was plainly meant."""

import re
import unicodedata
from collections.abc import Sequence

from rlinreg import limits
from rlinreg.errors import DataError, listing

_CLEAN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|kr)"
_FORMATTED_NUMBER = re.compile(
    rf"[-+−(<>]?\s?{_CURRENCY}?\s?[-−]?[.,]?\d[\d.,'’_\s]*([eE][-+]?\d+)?(%|{_CURRENCY})?[-)*]?"  # noqa: RUF001
)
_MISSING_MARKS = frozenset({"", "?", ".", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"})
_WITH_UNIT = re.compile(
    r"([-+−]?[.,]?\d[\d.,]*)\s?(?!(?:st|nd|rd|th)$)((?:[^\W\d]|°)[\w°/. ]{0,11})"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s?(?:[ap]m)?\s?(?:[a-z]{1,4}|[-+][\d:]+)?"
_DATE_LAYOUTS = (
    r"\d{4}[-/.年]\s?[01]?\d[-/.月]\s?[0-3]?\d日?",
    r"[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d",
    r"[0-3]?\d[-/][0-3]?\d[-/]\d\d|[0-3]\d\.[01]\d\.\d\d",
    r"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])",
    rf"{_DAY}[-/. ]*{_MONTH}[-/, ]*\d\d(?:\d\d)?",
    rf"{_MONTH}[- ](?:{_DAY},? )?\d{{4}}",
)
# Compiled when first used, since most text never gets that far.
_DATE = rf"(?i)(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DATE_LAYOUTS)})(?:(?:T|,? ){_CLOCK})?"
# Pairs of alleles, such as Aa, AaBb or Cy/cy, in lower case.
_GENOTYPE = re.compile(r"(?:(?:([a-z]\d?)\1|(\w{1,4})[/|]\2)[ ;_-]?){1,12}")
_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u2060\ufeff"))
_SAMPLE = 200
_LONGEST = 50
# Fewer distinct dates, or fewer rows that each have a level, may well be meant as a factor.
_MANY_DATES = 5
_MANY_ROWS = 20


def check_text_factor(name: str, labels: Sequence[str], rows: int) -> None:
    """`labels` are the distinct values of a text column of that many rows."""
    check_not_numbers(name, labels, rows)
    _check_spellings(name, labels)
    if rows >= _MANY_ROWS and 0.9 * rows < len(labels) <= limits.LEVELS:
        raise DataError(
            f"{name} has {len(labels):,} different values in {rows:,} rows ({listing(labels, 3)}), "
            "so it looks like an identifier, and would get a coefficient for nearly every row. "
            f"Leave it out, as in y ~ . - {name}, or make it the index. If it is meant, write "
            f"factor({name})."
        )


def check_not_numbers(name: str, labels: Sequence[str], rows: int) -> None:
    """Refuse text that is numbers or dates."""
    if len(labels) < 4:
        return
    sample = [label.strip() for label in labels[:: len(labels) // _SAMPLE + 1]]
    meant = [label[:_LONGEST] for label in sample if label.lower() not in _MISSING_MARKS]
    if len(meant) >= _MANY_DATES and _mostly(_DATE, meant) and not all(map(_is_season, meant)):
        raise DataError(
            f"{name} looks like dates ({listing(labels, 3)}) but is stored as text, so each would "
            "be a level. Read it with pd.read_csv's parse_dates=, or convert it with "
            f'pd.to_datetime, or with its format, as in as.Date({name}, "%d/%m/%Y"). If they are '
            f"categories, write factor({name})."
        )
    numeric = sum(bool(_FORMATTED_NUMBER.fullmatch(label)) for label in meant)
    many = len(labels) > 15 or (len(labels) >= 5 and 2 * len(labels) > rows)
    rest_are_missing = 3 <= numeric == len(meant) < len(sample)
    if not (rest_are_missing or (many and numeric + _with_units(meant) >= 0.8 * len(meant) > 0)):
        return
    not_numbers = [
        label for label in labels[:100_000] if not _CLEAN_NUMBER.fullmatch(label[:50].strip())
    ]
    cause = f", because of values such as {listing(not_numbers, 4)}" if not_numbers else ""
    raise DataError(
        f"{name} looks like numbers ({listing(labels, 3)}) but is stored as text{cause}. Read it "
        "with pd.read_csv's na_values=, decimal= or thousands=, or strip the symbols or units and "
        f"use pd.to_numeric. If the values are categories, write factor({name})."
    )


def _mostly(pattern: str, labels: Sequence[str]) -> bool:
    dated = [label for label in labels if not label.isalpha()]
    return sum(bool(re.fullmatch(pattern, label)) for label in dated) >= 0.8 * len(labels)


def _is_season(label: str) -> bool:
    """Whether it names two years that follow each other, as 2004-05 does."""
    found = re.fullmatch(r"(\d{4})[-/](\d\d)", label)
    return found is not None and (int(found[1]) + 1) % 100 == int(found[2])


def _with_units(labels: Sequence[str]) -> int:
    """How many are measurements, such as "12 kg". Codes such as 1A, 1B, 2A repeat their numbers."""
    found = [match.groups() for match in map(_WITH_UNIT.fullmatch, labels) if match]
    amounts, units = {amount for amount, _ in found}, {unit.lower() for _, unit in found}
    return len(found) if len(units) <= 3 and len(amounts) >= 0.8 * len(found) else 0


def _plain(label: str) -> str:
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label).translate(_INVISIBLE)
    return " ".join(label.split())


def _check_spellings(name: str, labels: Sequence[str]) -> None:
    folded = [_plain(label).casefold() for label in labels]
    distinct = set(folded)
    if len(distinct) == len(labels):
        return
    # A and a, or AB, Ab, aB and ab: where letter case is all that varies, it is meant.
    are_alleles = len(distinct) == 1 and len(folded[0]) <= 3
    first_spelling: dict[str, str] = {}
    for label, key in zip(labels, folded, strict=True):
        keeps_case = are_alleles or _GENOTYPE.fullmatch(key[:_LONGEST])
        earlier = first_spelling.setdefault(_plain(label) if keeps_case else key, label)
        if earlier != label:
            raise DataError(
                f"{name} has levels that differ only by {_difference(earlier, label)}. If they "
                f"really differ, write factor({name})."
            )


def _difference(one: str, other: str) -> str:
    if one.strip() == other.strip():
        return f"surrounding spaces: {one!r} and {other!r}. Clean the column with .str.strip()"
    if _plain(one) != _plain(other):
        return f"letter case: {one!r} and {other!r}. Clean the column with .str.lower()"
    return (
        f"Unicode form or spacing: {one!a} and {other!a}. Clean the column with "
        ".str.normalize('NFKC') or .str.replace"
    )

"""The notes that say where the numbers of a table of models differ from R's."""

from collections.abc import Iterator, Sequence

from rlinreg.regression_tables.parts import PARTS, Contents
from rlinreg.regression_tables.writers.cells import Kind, Row, Rule

_R_DIGITS = 7


def departures(contents: Contents, layout: str, lines: Sequence[Row | Rule]) -> Iterator[str]:
    """`layout` has the letters of the parts that are shown, and `lines` are what they gave."""
    settings = contents.settings
    if "t" in layout and _coefficients_differ(contents):
        yield (
            "Tests and intervals are found before apply_coef. R finds them after."
            if settings.apply_coef
            else "Intervals follow confint(). R's stargazer uses the normal distribution."
        )
    if "s" in layout:
        yield from dict.fromkeys(
            statistic.note
            for column in contents.columns
            for code, statistic in column.statistics.items()
            if statistic.note and settings.shows_statistic(code)
        )
    runs = (run for row in lines if isinstance(row, Row) for cell in row.cells for run in cell.runs)
    if any(_is_rounded_in_r(r.text, settings.decimal_mark) for r in runs if r.kind is Kind.NUMBER):
        yield "R's stargazer loses the decimals past a number's seventh digit."


def _coefficients_differ(contents: Contents) -> bool:
    if all(each.numbers_in_r is None for each in contents.columns):
        return False
    in_r = [
        each if each.numbers_in_r is None else each._replace(numbers=each.numbers_in_r)
        for each in contents.columns
    ]
    return [*PARTS["t"](contents)] != [*PARTS["t"](Contents(in_r, contents.settings))]


def _is_rounded_in_r(number: str, mark: str) -> bool:
    whole, _, decimals = number.rpartition(mark)
    decimals = decimals.rstrip("0")
    digits = "".join(filter(str.isdigit, whole + decimals)).lstrip("0")
    return mark in number and bool(decimals) and len(digits) > _R_DIGITS

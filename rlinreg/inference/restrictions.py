"""Read linear restrictions on the coefficients, such as "hp = 2 * disp", and spell them out."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.display.numbers import format_number
from rlinreg.errors import FormulaError, RlinregError, counted, listing, suggestion
from rlinreg.formula.tokens import syntax_error
from rlinreg.frame import foreign

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_LARGEST = 1e100


def read_restrictions(given: Any, rhs: Any, names: Sequence[str]) -> Floats:
    """A row for each restriction: the multiplier of every coefficient, then the right-hand side."""
    if foreign.is_foreign_table(given):
        given = foreign.to_pandas(given, "The hypothesis")
    is_list = pd.api.types.is_list_like(given) and not isinstance(given, pd.DataFrame | Mapping)
    items = list(given) if is_list else [given]
    if items and all(isinstance(item, str) for item in items):
        if rhs is not None and any("=" in item and item not in names for item in items):
            raise RlinregError(
                'The right-hand side is given twice. Write "wt = 1", or "wt" with rhs=1.'
            )
        rows = _from_equations(items, names)
        if isinstance(rhs, pd.Series) and rhs.index.inferred_type == "string":
            rhs = _in_order_of(rhs, pd.Index(items))
    elif is_list and any(isinstance(item, pd.Series | Mapping) for item in items):
        rows = np.vstack([_from_matrix(_by_label(item, names), len(names)) for item in items])
    else:
        rows = _from_matrix(_by_label(given, names), len(names))
    if rhs is not None:
        if isinstance(rhs, pd.Series) and isinstance(given, pd.DataFrame):
            rhs = _in_order_of(rhs, given.index)
        values = checks.finite_array("rhs", rhs, "numbers")
        if len(values) != len(rows):
            raise RlinregError(
                f"rhs has {counted(len(values), 'value')} for {counted(len(rows), 'restriction')}. "
                "Give one for each."
            )
        rows[:, -1] += values
    if not (np.abs(rows) < _LARGEST).all():
        raise RlinregError("The hypothesis holds a number too large to square. Rescale it.")
    return rows


def _by_label(given: Any, names: Sequence[str]) -> Any:
    """A table's columns in the coefficients' order. One that it leaves out counts 0 times."""
    is_one_row = isinstance(given, pd.Series | Mapping)
    table = pd.Series(given).to_frame().T if is_one_row else given
    if not isinstance(table, pd.DataFrame) or list(table.columns) in (names, [*range(len(names))]):
        return table
    for label in table.columns:
        if label not in names:
            advice = suggestion(str(label), names) or f" The fit has: {listing(names)}."
            raise RlinregError(
                f"The hypothesis has the label {label!r}, which is no coefficient.{advice} To "
                "match by position, pass .to_numpy()."
            )
    if not table.columns.is_unique or any(names.count(label) > 1 for label in table.columns):
        raise RlinregError(
            "A label of the hypothesis repeats. Pass .to_numpy(), in the fit's order."
        )
    return table.reindex(columns=list(names), fill_value=0)


def _in_order_of(rhs: pd.Series, labels: pd.Index) -> pd.Series:
    if rhs.index.equals(labels):
        return rhs
    if not (rhs.index.is_unique and set(rhs.index) == set(labels)):
        raise RlinregError(
            f"rhs has the labels {listing(rhs.index)}, and the restrictions {listing(labels)}. "
            "Give them the same, or pass rhs.to_numpy() to match by position."
        )
    return rhs[labels]


def _from_matrix(given: Any, width: int) -> Floats:
    wanted = f"equations in text, or a matrix with {counted(width, 'column')}"
    matrix = np.atleast_2d(checks.finite_array("The hypothesis", given, wanted, 2))
    if matrix.shape[1] != width:
        raise RlinregError(f"The hypothesis must be {wanted}, not {matrix.shape[1]}.")
    return np.column_stack([matrix, np.zeros(len(matrix))])


def _from_equations(texts: Sequence[str], names: Sequence[str]) -> Floats:
    """Names such as `factor(cyl)6` are no R expressions, so they are matched as they stand."""
    unspaced, written = [*map(_unspaced, names)], _unspaced("+".join(texts))
    mentioned = [name for name in unspaced if name in written]
    spellings = [r"\s*".join(map(re.escape, name)) for name in sorted(mentioned, key=len)[::-1]]
    summand = re.compile(
        rf"\s*+(?P<equals>==?)?(?P<signs>[-+\s]*+)(?:(?P<before>{_NUMBER})\s*+\*?\s*+)??"
        rf"(?:(?P<name>{'|'.join(spellings) or '(?!)'})|(?P<constant>{_NUMBER}))"
        rf"(?:\s*+(?P<operator>[*/])\s*+(?P<after>{_NUMBER}))?\s*+(?=[-+=]|$)"
    )
    rows = np.zeros((len(texts), len(names) + 1))
    for row, text in zip(rows, texts, strict=True):
        at, side = 0, 1
        while at < len(text) or not at:
            found = summand.match(text, at)
            # An equation has one equals sign at most, and does not begin with it.
            if not found or (found["equals"] and (side < 0 or not at)):
                raise _unreadable(text, at, names)
            side = -1 if found["equals"] else side
            amount = side * _multiplier(found)
            if found["name"]:
                row[_position(found["name"], names, unspaced)] += amount
            else:
                row[-1] -= amount * float(found["constant"])
            at = found.end()
    return rows


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _position(written: str, names: Sequence[str], unspaced: list[str]) -> int:
    key = _unspaced(written)
    if unspaced.count(key) > 1:
        twins = [name for name in names if _unspaced(name) == key]
        raise RlinregError(
            f"{written!r} could be any of the coefficients {listing(twins)}. Give the hypothesis "
            "as a matrix, or rename the levels."
        )
    return unspaced.index(key)


def _multiplier(summand: re.Match[str]) -> float:
    sign = (-1) ** summand["signs"].count("-")
    before, after = float(summand["before"] or 1), float(summand["after"] or 1)
    return sign * (float(ratio(before, after)) if summand["operator"] == "/" else before * after)


def _unreadable(text: str, at: int, names: Sequence[str]) -> FormulaError:
    word = re.split(r"[-+=*]", text[at:].lstrip("-+=* \t0123456789."), maxsplit=1)[0].strip()
    advice = "" if word in names else suggestion(word, names).rstrip("?")
    problem = 'a hypothesis is a sum of multiples of coefficients, as in "hp = 2 * disp"'
    return syntax_error(text, at, f"{problem}.{advice}" if advice else problem)


def spell_restriction(row: Floats, names: Sequence[str]) -> str:
    """As car prints it, down to its spacing."""
    text = ""
    for multiplier, name in zip(row[:-1].tolist(), names, strict=True):
        if multiplier:
            size = "" if abs(multiplier) == 1 else f"{format_number(abs(multiplier), 15)} "
            text += f"{' - ' if multiplier < 0 else '  + ' if text else ''}{size}{name}"
    minus = "- " if row[-1] < 0 else ""
    return f"{text.lstrip()} = {minus}{format_number(abs(row[-1]), 15)}"

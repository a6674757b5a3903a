"""Read linear restrictions on the coefficients, such as "hp = 2 * disp", and spell them out."""

import re
from collections.abc import Sequence

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.display.numbers import format_number
from rlinreg.errors import FormulaError, suggestion
from rlinreg.formula.tokens import syntax_error

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


def read_restrictions(texts: Sequence[str], names: Sequence[str]) -> Floats:
    """A row for each text: the multiplier of every coefficient, then the right-hand side.

    Names such as `factor(cyl)6` are no R expressions, so they are matched as they stand.
    """
    position = {name.replace(" ", ""): at for at, name in enumerate(names)}
    mentioned = [name for name in position if any(name in text.replace(" ", "") for text in texts)]
    spellings = [r"\s*".join(map(re.escape, name)) for name in sorted(mentioned, key=len)[::-1]]
    summand = re.compile(
        rf"\s*+(?P<joint>==?)?(?P<signs>[-+\s]*+)(?:(?P<before>{_NUMBER})\s*+\*?\s*+)??"
        rf"(?:(?P<name>{'|'.join(spellings) or '(?!)'})|(?P<constant>{_NUMBER}))"
        rf"(?:\s*+(?P<operator>[*/])\s*+(?P<after>{_NUMBER}))?\s*+(?=[-+=]|$)"
    )
    rows = np.zeros((len(texts), len(names) + 1))
    for row, text in zip(rows, texts, strict=True):
        at, side = 0, 1
        while at < len(text) or not at:
            found = summand.match(text, at)
            if not found or (found["joint"] and (side < 0 or not at)):
                raise _unreadable(text, at, names)
            side = -1 if found["joint"] else side
            amount = side * (-1) ** found["signs"].count("-") * float(found["before"] or 1)
            with np.errstate(all="ignore"):
                amount *= np.float64(found["after"] or 1) ** (-1 if found["operator"] == "/" else 1)
            if found["name"]:
                row[position[re.sub(r"\s", "", found["name"])]] += amount
            else:
                row[-1] -= amount * float(found["constant"])
            at = found.end()
    return rows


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
    return f"{text.lstrip()} = {'- ' * bool(row[-1] < 0)}{format_number(abs(row[-1]), 15)}"

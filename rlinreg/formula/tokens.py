"""Cut R text into tokens."""

import re
from typing import NamedTuple

from rlinreg import limits
from rlinreg.errors import FormulaError, LimitError
from rlinreg.formula.syntax import NAME_PATTERN

_TOKEN = re.compile(
    rf"""(?P<space>\s+|\#[^\n]*)
    |(?P<name>{NAME_PATTERN})
    |(?P<number>(?:0[xX][0-9a-fA-F]{{1,16}}|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)L?)
    |(?P<backticked>`(?:[^`\\]|\\.)++`)
    |(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<operator>%[^%\s]{{0,20}}%|\*\*|[<>=!]=|&&|\|\||::|[-+*/^:~<>=!&|$,()\[\]])
    |(?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ADVICE = {
    **dict.fromkeys("\"'`", "this quote is never closed, or holds no name"),
    **dict.fromkeys("“”‘’", "typographic quotes are not R; retype them as straight ones"),  # noqa: RUF001
    **dict.fromkeys("−–—", "this dash is not R's minus sign; retype it as -"),  # noqa: RUF001
    **dict.fromkeys("∼˜", "this is not R's tilde; retype it as ~"),  # noqa: RUF001
    "%": "R's remainder is %%; put a name that holds % in backticks",
}


class Token(NamedTuple):
    kind: str
    text: str
    position: int


def syntax_error(source: str, position: int, problem: str) -> FormulaError:
    """An error that shows the text around `position`, with a caret under it."""
    start = max(0, position - 60)
    lead = "..." * (start > 0)
    excerpt = re.sub(r"\s", " ", source[start : position + 30])
    caret = " " * (len(lead) + position - start) + "^"
    return FormulaError(f"Syntax error: {problem}.\n    {lead}{excerpt}\n    {caret}")


def unquoted(text: str) -> str:
    """What a string or a backticked name stands for."""

    def meaning(escape: re.Match[str]) -> str:
        code = escape[1]
        if len(code) > 1:
            return chr(int(code[1:], 16))
        return {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)

    return _ESCAPE.sub(meaning, text[1:-1])


def tokenize(source: str) -> list[Token]:
    """The tokens of the text, closed by one of kind `end`."""
    tokens = []
    for found in _TOKEN.finditer(source):
        kind, text = str(found.lastgroup), found[0]
        if kind == "space":
            continue
        if kind == "stray":
            advice = f"unexpected {text!r}; put an unusual column name in backticks"
            raise syntax_error(source, found.start(), _ADVICE.get(text, advice))
        tokens.append(Token(kind, "^" if text == "**" else text, found.start()))
        if len(tokens) > limits.FORMULA_TOKENS:
            raise LimitError(
                f"The formula is longer than the limit of {limits.FORMULA_TOKENS:,} names and "
                "operators. Write `.` for all columns, or use the matrix form."
            )
    return [*tokens, Token("end", "", len(source))]

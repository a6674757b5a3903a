"""R's `abbreviate` and `make.names`."""

import re
from collections import Counter
from collections.abc import Sequence

# What goes, in turn, from the right. The first character of a word always stays.
_DISPENSABLE = [
    re.compile(pattern) for pattern in ("[aeiou](?= |$)", "[aeiou]", "[a-z](?= |$)", "[a-z]", r"\S")
]


def abbreviated(names: Sequence[str], shortest: int = 4) -> list[str]:
    """That many characters each, or as many more as keep different names apart."""
    short, clashing, length = dict[str, str](), set(names), shortest
    while clashing and length <= max(shortest, *map(len, clashing)):
        short |= {name: _shortened(name.strip(), length) for name in clashing}
        counts = Counter(short.values())
        clashing, length = {name for name in short if counts[short[name]] > 1}, length + 1
    return [short[name] for name in names]


def _shortened(text: str, length: int) -> str:
    spaces = text.count(" ")
    for pattern in _DISPENSABLE:
        for at in range(len(text) - 1, 0, -1):
            if len(text) - spaces > length and text[at - 1] != " " and pattern.match(text, at):
                text = text[:at] + text[at + 1 :]
    return "".join(text.rsplit(" ", max(0, len(text) - length)))


def syntactic(names: Sequence[str]) -> list[str]:
    """With dots for other symbols, and a number after any repeat."""
    seen, result = Counter[str](), []
    for name in (re.sub(r"[^\w.]", ".", name) for name in names):
        result.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return result

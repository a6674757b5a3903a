"""Sort text as R does in an English locale, without asking the machine for its locale.

Letters are compared first, then accents, then case, as in the Unicode collation algorithm.
"""

import unicodedata

_SYMBOLS = "\t\n\v\f\r _-‐–—,;:!¡?¿.·'‘’\"“”«»()[]{}§¶@*/\\&#%‰•`^°©®+±÷×<=>≤≥¬|~−¤¢$£¥€"  # noqa: RUF001
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"
_STROKE = "\u0338"
# Letters that Unicode does not decompose, but that sort as if it did.
_DECOMPOSED = str.maketrans(
    {"æ": f"a{_STROKE}e", "œ": f"o{_STROKE}e", "ß": f"s{_STROKE}s"}
    | {struck: plain + _STROKE for struck, plain in zip("øłđðħ", "olddh", strict=True)}
)
# Symbols go below the digits, and accents above every letter.
_WEIGHTS = {ord(symbol): "\1" + chr(rank) for rank, symbol in enumerate(_SYMBOLS)} | {
    ord(accent): chr(0x10FF00 + rank) for rank, accent in enumerate(_ACCENTS)
}
_NO_ACCENTS = dict.fromkeys(range(0x300, 0x370))


def sort_key(label: str) -> tuple[str, str, str]:
    if label.isascii():
        weighted = label.lower().translate(_WEIGHTS)
        return weighted, weighted, label.swapcase()
    accented = unicodedata.normalize("NFKD", label).lower().translate(_DECOMPOSED)
    letters = accented.translate(_NO_ACCENTS)
    return letters.translate(_WEIGHTS), accented.translate(_WEIGHTS), label.swapcase()

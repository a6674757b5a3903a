"""Python's `print`, with the options that R's takes."""

import builtins
from typing import Any

from rlinreg.display.layout import Block, blocks_text, with_notes
from rlinreg.errors import ArgumentError, listing
from rlinreg.interface.dispatch import hook
from rlinreg.interface.model import Model, all_notes
from rlinreg.porting import check_arguments, public


@hook
def styled(x: Any, /, **options: Any) -> list[Block]:
    """A printout under those of R's options that the method names. A fit's notes follow."""
    raise ArgumentError(
        f"print() takes R's options, such as {listing(options)}, only for a mixed model, its "
        "summary and its VarCorr. For a table's digits, use its round()."
    )


@public
def print(*objects: Any, **options: Any) -> None:
    """Python's `print`, which also takes R's options for a mixed model. Import it by name.

    Args:
        objects: What to print.
        options: Python's `sep`, `end`, `file` and `flush`. A mixed model takes `digits` and
            `ranef_comp`, which is "Variance", "Std.Dev." or a list of both. Its summary takes
            `correlation` too. Its `VarCorr` takes `digits` and `comp`.

    >>> from rlinreg import VarCorr, data, lmer, print
    >>> print(VarCorr(lmer("extra ~ group + (1 | ID)", data("sleep"))), comp="Variance", digits=2)
     Groups   Name        Variance
     ID       (Intercept) 2.85
     Residual             0.76
    """
    own = {name: options.pop(name) for name in ("sep", "end", "file", "flush") if name in options}
    if options:
        objects = tuple(_text(each, options) for each in objects or [None])
    builtins.print(*objects, **own)


def _text(x: Any, options: dict[str, Any]) -> str:
    check_arguments("print", vars(styled)["dispatch"](type(x)), (x,), options)
    notes = all_notes(x) if isinstance(x, Model) else []
    return blocks_text(with_notes(styled(x, **options), notes))

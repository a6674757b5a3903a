"""Python's `print`, with the options that R's takes."""

import builtins
from typing import Any

from rlinreg.display.layout import Block, blocks_text
from rlinreg.errors import ArgumentError, listing
from rlinreg.interface.dispatch import hook
from rlinreg.porting import check_arguments, public


@hook
def styled(x: Any, /, **options: Any) -> list[Block]:
    """A printout under those of R's options that the method names."""
    raise ArgumentError(
        f"print() takes {listing(options)} for no {type(x).__name__}. Only a mixed model, its "
        "summary and its VarCorr have such options. For a table's digits, use its round()."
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
        for each in objects or [None]:
            check_arguments("print", styled.dispatch(type(each)), (each,), options)  # type: ignore[attr-defined]
        objects = tuple(blocks_text(styled(each, **options)) for each in objects or [None])
    builtins.print(*objects, **own)

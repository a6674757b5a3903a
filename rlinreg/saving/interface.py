"""`save` and `load`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rlinreg import checks
from rlinreg.errors import FileError, RlinregError, shortened
from rlinreg.fitting.arguments import read_env
from rlinreg.frame.own_functions import OwnFunction
from rlinreg.interface.model import Model
from rlinreg.porting import public
from rlinreg.saving import files
from rlinreg.saving.codecs import Damage
from rlinreg.saving.documents import MissingFunction, document_of, model_of
from rlinreg.saving.recipes import shares_of

# How a class, or a library, refuses parts that do not belong together.
_REFUSALS = (Damage, ValueError, TypeError, LookupError, ArithmeticError, RecursionError)


class _AccessError(FileError, OSError):
    """A path that the system refuses, which a program may catch either way."""


@public
def save(fit: Model, path: str | os.PathLike[str]) -> None:
    """Write a model to a file of plain data, which holds its recipe and estimates, and no rows.

    It stands for R's `saveRDS`. Every later release can `load` the file. If saving fails, an
    earlier file at the path stays whole.

    Args:
        fit: Any fit that predicts.
        path: The file to write, by custom a `.json`.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from rlinreg import data, lm, load, save
    >>> with TemporaryDirectory() as folder:
    ...     save(lm("dist ~ speed", data("cars")), Path(folder, "stopping.json"))
    ...     fit = load(Path(folder, "stopping.json"))
    >>> fit.predict({"speed": [21]}, interval="prediction").round(2)
        fit    lwr    upr
    0  65.0  33.42  96.58
    """
    document, target = document_of(fit), _read_path(path)
    own = {k[:-2]: f.call for k, f in fit.recipe.constants.items() if isinstance(f, OwnFunction)}
    try:
        # Better now than when the data is gone.
        model_of(document, own)
    except _REFUSALS as error:
        raise RlinregError(f"This fit cannot be saved: {_fault(error)}.") from error
    with _accessing(target, "written"):
        files.write(target, document, shares_of(fit))


@public
def load(path: str | os.PathLike[str], env: Mapping[str, Any] | None = None) -> Any:
    """Read a model that `save` wrote. It stands for R's `readRDS`, but runs no code from the file.

    The model predicts, and answers whatever needs no rows. `update(fit, data=df)` fits it again.

    Args:
        path: The file.
        env: Your own functions that the formula calls, by name, as the fit was given them.

    Returns:
        A fit of the class that was saved. Only the file tells which, so annotate it for your
        type checker, as in `fit: LeastSquaresFit = load(path)`.
    """
    source, given = _read_path(path), read_env("env", env)
    with _accessing(source, "read"):
        document, shares = files.read(source)
    try:
        return model_of(document, given, shares)
    except MissingFunction:
        raise
    except _REFUSALS as error:
        raise files.damaged(source, _fault(error)) from None


def _fault(error: Exception) -> str:
    if isinstance(error, Damage):
        return f"in {shortened('.'.join(error.place)) or 'the model'}, {error}"
    return f"its parts do not agree ({shortened(str(error), 200).rstrip('.')})"


def _read_path(given: Any) -> Path:
    name = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(name, str) or not name or "\0" in name:
        raise checks.refusal("path", 'the name of a file, such as "model.json"', given)
    return Path(os.path.expanduser(name))


@contextmanager
def _accessing(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise _AccessError(f"{str(path)!r} cannot be {verb}: {cause}. Check the path.") from None

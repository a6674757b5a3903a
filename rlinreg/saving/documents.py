"""A whole model as JSON data, and the register by which each kind says what it stores."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rlinreg.errors import FormulaError, listing
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import Tally
from rlinreg.frame.own_functions import OwnFunction
from rlinreg.interface.dispatch import NoMethod, has_method
from rlinreg.interface.generics import df_residual
from rlinreg.interface.model import Model
from rlinreg.rows.base import Absent
from rlinreg.saving.calls import call_codec
from rlinreg.saving.codecs import (
    ANYTHING,
    COUNT,
    POSITIVE_COUNT,
    TEXT,
    Codec,
    Context,
    choice,
    floats,
    mapping,
    optional,
    record,
    require,
    sequence,
)
from rlinreg.saving.recipes import RECIPE, SHARES, restored_recipe
from rlinreg.saving.withheld import NO_ROWS
from rlinreg.selection.stepwise import StepPath


class MissingFunction(FormulaError):
    """The fault of `env`, and not of the file."""


class _Stored(NamedTuple):
    kinds: tuple[type[Model], ...]
    call: Codec
    estimates: Codec
    restore: Callable[..., Model]


_STORED: dict[str, _Stored] = {}


def stores(
    name: str,
    /,
    *kinds: type[Model],
    functions: tuple[str, ...] = (),
    options: Mapping[str, Codec] | None = None,
    restore: Callable[..., Model] | None = None,
    **estimates: Codec,
) -> None:
    """Let a kind of model be saved, under a name that never changes.

    Args:
        kinds: Its class, and then any subclass that `restore` makes.
        functions: Those that fit it, if not just the one of that name.
        options: Codecs for those of their options that are no plain values.
        restore: Makes the model, as `Model.of` does by default.
        estimates: The fields of a `record`, which must hold no rows.
    """
    call = call_codec(functions or (name,), options or {})
    _STORED[name] = _Stored(kinds, call, record(dict, **estimates), restore or kinds[0].of)


def _step_path(moves: Any, criterion: str, numbers: Any) -> StepPath:
    columns = dict(
        zip(("Df", "Deviance", "Resid. Df", "Resid. Dev", criterion), numbers, strict=True)
    )
    columns["Resid. Df"] = [int(df) for df in columns["Resid. Df"]]
    return StepPath({"Step": list(moves), **columns}, range(1, len(moves) + 1))


_STEPS = record(
    _step_path,
    moves=sequence(TEXT, "steps").of(lambda path: path["Step"]),
    criterion=TEXT.of(lambda path: path.columns[-1]),
    numbers=floats(None, "steps", finite=False).of(lambda path: path.iloc[:, 1:].T),
)
_ROWS = record(
    Tally,
    used=POSITIVE_COUNT.of("kept"),
    dropped=COUNT,
    missing=mapping(COUNT).via(dict, Counter),
)


def _name_of(fit: Any) -> str:
    for name, stored in _STORED.items():
        if type(fit) in stored.kinds:
            return name
    raise NoMethod(fit, "save")


# The codecs of the call and the estimates depend on the model, so those two are read afterwards.
_DOCUMENT = record(
    dict,
    model=TEXT.of(_name_of),
    call=ANYTHING.of(lambda fit: _STORED[_name_of(fit)].call.write(fit.call, Context(fit))),
    recipe=RECIPE.of(lambda fit: fit),
    rows=_ROWS.of("tally"),
    estimates=ANYTHING.of(lambda fit: _STORED[_name_of(fit)].estimates.write(fit, Context(fit))),
    steps=optional(_STEPS).of("step_path"),
)


def document_of(fit: Any) -> dict[str, Any]:
    return _DOCUMENT.write(fit, Context(fit))


@np.errstate(all="ignore")
def model_of(document: Any, env: dict[str, Any] | None, shares: Any = None) -> Model:
    context = Context()
    parts = _DOCUMENT.read(document, context)
    stored = _STORED[choice(_STORED).read_at("model", parts["model"], context)]
    call = stored.call.read_at("call", parts["call"], context)
    functions = _functions(parts["recipe"]["learned"].functions, env or {})
    known = SHARES.read_at("shares", shares or {}, context)
    recipe = restored_recipe(call, functions, known, **parts["recipe"])
    call = replace(call, env=env, captured=dict(recipe.constants))
    width = recipe.design.width
    context.sizes |= {
        "columns": width,
        "columns and response": width + 1,
        "slopes": width - recipe.design.intercept,
    }
    estimates = stored.estimates.read_at("estimates", parts["estimates"], context)
    fit = stored.restore(Prepared(call, recipe, Absent(NO_ROWS)), parts["tally"], **estimates)
    require(not has_method(df_residual, fit) or df_residual(fit) > -1e-6, "it has too few rows")
    path = parts["step_path"]
    return fit if path is None else replace(fit, step_path=path)


def _functions(names: list[str], env: Mapping[str, Any]) -> dict[str, OwnFunction]:
    if absent := [name for name in names if not callable(env.get(name))]:
        raise MissingFunction(
            f"The model calls your own {listing(absent)}, and a file holds only a function's "
            f"name. Pass it again, as in load(path, env={{{listing(absent[:1])}: ...}})."
        )
    return {name: OwnFunction(env[name]) for name in names}

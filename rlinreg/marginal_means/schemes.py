"""The families of contrasts that have names, as multipliers of the means with a name for each."""

import math
from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError, listing
from rlinreg.frame.contrasts import Contrast
from rlinreg.marginal_means.labels import as_list, operand

_DEGREES = ("linear", "quadratic", "cubic", "quartic")


class Contrasts(NamedTuple):
    """`multipliers` has a row for each contrast. `adjust` is the family's usual adjustment."""

    names: list[str]
    multipliers: Floats
    adjust: str = "none"
    is_pairwise: bool = False


def _differences(levels: list[str], plus: Any, minus: Any, reverse: bool, adjust: str) -> Contrasts:
    plus, minus = (minus, plus) if checks.flag("reverse", reverse) else (plus, minus)
    operands, identity = [*map(operand, levels)], np.eye(len(levels))
    names = [f"{operands[i]} - {operands[j]}" for i, j in zip(plus, minus, strict=True)]
    return Contrasts(names, identity[plus] - identity[minus], adjust, adjust == "tukey")


def _pairwise(levels: list[str], reverse: bool = False) -> Contrasts:
    if checks.flag("reverse", reverse):
        return _differences(levels, *np.tril_indices(len(levels), -1), False, "tukey")
    return _differences(levels, *np.triu_indices(len(levels), 1), False, "tukey")


def _consecutive(levels: list[str], reverse: bool = False) -> Contrasts:
    earlier = np.arange(len(levels) - 1)
    return _differences(levels, earlier + 1, earlier, reverse, "mvt")


def _against_control(levels: list[str], ref: Any = (0,), reverse: bool = False) -> Contrasts:
    """Several controls are averaged."""
    others = [at for at in range(len(levels)) if at not in ref]
    if len(ref) == 1:
        return _differences(levels, others, [*ref] * len(others), reverse, "dunnettx")
    control = f"avg({','.join(levels[at] for at in ref)})"
    last = [len(levels)] * len(others)
    names, wide, *_ = _differences([*levels, control], others, last, reverse, "dunnettx")
    wide[:, ref] = wide[:, -1:] / len(ref)
    return Contrasts(names, wide[:, :-1], "dunnettx")


def _against_last(levels: list[str], ref: Any = None, reverse: bool = False) -> Contrasts:
    return _against_control(levels, ref or [len(levels) - 1], reverse)


def _effects(levels: list[str]) -> Contrasts:
    names = [f"{operand(level)} effect" for level in levels]
    return Contrasts(names, np.eye(len(levels)) - 1 / len(levels), "fdr")


def _deleted_effects(levels: list[str]) -> Contrasts:
    effects = _effects(levels)
    return effects._replace(multipliers=effects.multipliers * len(levels) / (len(levels) - 1))


def _mean_changes(levels: list[str], reverse: bool = False) -> Contrasts:
    count = len(levels)
    cuts = np.arange(1, count)[:, None]
    multipliers = np.where(np.arange(count) < cuts, -1 / cuts, 1 / (count - cuts))
    names = [f"{operand(levels[at - 1])}|{operand(levels[at])}" for at in range(1, count)]
    return Contrasts(names, -multipliers if checks.flag("reverse", reverse) else multipliers, "mvt")


def _helmert(levels: list[str]) -> Contrasts:
    names = [f"{operand(level)} vs earlier" for level in levels[1:]]
    return Contrasts(names, Contrast("helmert").matrix(len(levels)).T)


def _polynomials(levels: list[str], max_degree: int = 6) -> Contrasts:
    """For equally spaced levels, in the smallest whole numbers, as in printed tables."""
    count = len(levels)
    degrees = min(checks.count("max_degree", max_degree, 1, 20), count - 1)
    scores = 2 * np.arange(count, dtype=object) - (count - 1)
    rows = [np.ones(count, dtype=object), scores // math.gcd(*scores)]
    while len(rows) <= degrees:
        # Whole-number Gram-Schmidt. By symmetry only the row before the last overlaps.
        row, earlier = scores * rows[-1], rows[-2]
        row = row * (earlier @ earlier) - earlier * (earlier @ row)
        rows.append(row // math.gcd(*row))
    names = [*_DEGREES, *(f"degree {degree}" for degree in range(5, degrees + 1))]
    return Contrasts(names[:degrees], np.array(rows[1:], dtype=float))


def _identity(levels: list[str]) -> Contrasts:
    return Contrasts(levels, np.eye(len(levels)))


SCHEMES: dict[str, Callable[..., Contrasts]] = {
    "pairwise": _pairwise,
    "revpairwise": lambda levels: _pairwise(levels, reverse=True),
    "trt.vs.ctrl": _against_control,
    "trt.vs.ctrlk": _against_last,
    "consec": _consecutive,
    "poly": _polynomials,
    "eff": _effects,
    "del.eff": _deleted_effects,
    "mean_chg": _mean_changes,
    "helmert": _helmert,
    "identity": _identity,
    "tukey": _pairwise,
    "trt.vs.ctrl1": _against_control,
    "dunnett": _against_control,
}
SETTINGS = ("ref", "reverse", "max_degree", "include", "exclude")


def named_contrasts(
    method: str, levels: list[str], plain: list[str], settings: Mapping[str, Any]
) -> Contrasts:
    """A setting may name a level as in `levels` or as in `plain`."""
    scheme, own = SCHEMES[checks.choice("method", method, SCHEMES)], dict(settings)
    used = list(range(len(levels)))
    if "include" in own:
        used = sorted(_places("include", own.pop("include"), levels, plain))
    if "exclude" in own:
        used = sorted({*used} - {*_places("exclude", own.pop("exclude"), levels, plain)})
    if strays := [name for name in own if name not in signature(scheme).parameters]:
        raise RlinregError(f"{method!r} contrasts take no {strays[0]}. Leave it out.")
    if "ref" in own:
        controls = _places("ref", own["ref"], levels, plain)
        if not controls or not set(controls) < set(used):
            raise RlinregError("ref must be some of the levels that are compared, but not all.")
        own["ref"] = [used.index(at) for at in controls]
    if len(used) < 2 and scheme is not _identity:
        raise RlinregError(
            f"There is nothing to compare {listing(levels)} with. Ask for the means of a factor, "
            "or give a covariate several values with at=."
        )
    contrasts = scheme([levels[at] for at in used], **own)
    multipliers = np.zeros((len(contrasts.names), len(levels)))
    multipliers[:, used] = contrasts.multipliers
    return contrasts._replace(multipliers=multipliers)


def _places(argument: str, given: Any, levels: Sequence[str], plain: Sequence[str]) -> list[int]:
    """Of levels given by name or, as in R, by their number from 1."""
    places = []
    for each in as_list(given):
        if not isinstance(each, str):
            name = f"{argument}, as a level's number counted from 1,"
            places.append(checks.count(name, each, 1, len(levels)) - 1)
        elif each in levels or each in plain:
            places.append((levels if each in levels else plain).index(each))
        else:
            raise RlinregError(f"{argument} names {each!r}, but the levels are {listing(plain)}.")
    return list(dict.fromkeys(places))

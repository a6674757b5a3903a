"""What a call means before any row is read. Loops repeat a call, so small plans are kept.

With the caches of names and codings, that keeps a loop of small refits ahead of R's.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from typing import NamedTuple

from rlinreg.fitting.call import Call
from rlinreg.formula.syntax import Formula
from rlinreg.formula.terms import Terms, expand_quietly
from rlinreg.frame.model_frame import FrameSpec

_KEPT_PLANS = 128
# A plan is kept if its R text, the table's names and its terms are no longer than these.
_MOST_KEPT_CHARACTERS = 4000
_MOST_KEPT_TERMS = 200


class Plan(NamedTuple):
    """The terms of each part of the formula and of all together, and the frame that they need.

    Fits share a plan, so nothing may change it. Each of them is due the `warnings`.
    """

    parts: tuple[Terms, ...]
    joint: Terms
    spec: FrameSpec
    warnings: tuple[str, ...]


def plan_of(call: Call, columns: Sequence[str]) -> Plan:
    """`columns` are those on which a dot draws."""
    sides = tuple(call.fitter.extension.split(call.formula))
    dotted = tuple(columns) if call.data_name else None
    nodes = (*filter(None, call.formula), *call.per_row.values(), *call.auxiliary)
    texts = (*[node.text for node in nodes], *columns)
    if len("".join(texts)) > _MOST_KEPT_CHARACTERS:
        return _planned(call, sides, dotted)
    # Nodes compare as tuples, so their classes count too.
    given = tuple(call.per_row.items()), call.auxiliary, tuple(map(type, nodes))
    groups = tuple(call.fitter.extension.groups(call.formula).items())
    slot = _slot((sides, groups, dotted, given, call.na_action))
    plan = slot[0] if slot else _planned(call, sides, dotted)
    if len(plan.joint.terms) <= _MOST_KEPT_TERMS:
        slot[:] = [plan]
    return plan


@lru_cache(maxsize=_KEPT_PLANS)
def _slot(key: Hashable) -> list[Plan]:
    """Where such a plan is kept. The key holds no call, and so no data."""
    return []


def _planned(call: Call, sides: Sequence[Formula], columns: Sequence[str] | None) -> Plan:
    parts, warnings = zip(*(expand_quietly(side, columns) for side in sides), strict=True)
    joint = reduce(Terms.beside, parts)
    return Plan(parts, joint, frame_spec(call, joint), sum(warnings, ()))


def frame_spec(call: Call, terms: Terms) -> FrameSpec:
    extras = call.per_row | call.fitter.extension.groups(call.formula)
    offset, weights, subset = (extras.pop(name, None) for name in ("offset", "weights", "subset"))
    spec = FrameSpec(
        terms.predictors,
        (*terms.offsets, *filter(None, [offset])),
        response=terms.response,
        weights=weights,
        extras=extras,
        subset=subset,
        padded=call.na_action == "exclude",
    )
    evaluated = {node.text for node in spec.evaluated()}
    mentioned = [*terms.variables.values(), *call.auxiliary]
    auxiliary = tuple(node for node in mentioned if node.text not in evaluated)
    return replace(spec, auxiliary=auxiliary) if auxiliary else spec

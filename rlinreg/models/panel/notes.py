"""The `Note:` lines that say where a panel fit's printed numbers are not those of R's plm."""

import numpy as np

from rlinreg.errors import counted, shortened
from rlinreg.formula.syntax import Call, Node, walk
from rlinreg.frame.functions.shifts import SHIFTS, UNLIKE_R
from rlinreg.frame.periods import positions
from rlinreg.frame.values import Kind
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.linalg.groups import varies_within
from rlinreg.models.panel.fit import PanelFit
from rlinreg.rows.base import Absent

# In R these return a plain vector, which plm's lag hands back as it is.
_DROP_THE_INDEX = {"factor", "as.factor", "ordered", "cut", "as.numeric", "as.integer"}


@register(hooks.notes, PanelFit)
def _coefficient_notes(fit: PanelFit) -> list[str]:
    notes, shape = _lag_notes(fit), fit.shape
    if fit.estimator == "fd":
        if gaps := shape.rows - shape.individuals - fit.observations:
            notes.append(f"R also uses {counted(gaps, 'difference')} across a gap in time.")
        if _is_misordered_in_r(fit):
            notes.append("R takes these periods in alphabetical order, and not in that of time.")
    if fit.estimator == "within" and _weights_vary_within(fit):
        notes.append(
            "These are the estimates of weighted lm with dummies. R's means are unweighted."
        )
    if fit.recipe.spec.offsets:
        notes.append("The offset is subtracted from the response. R's plm ignores it.")
    if fit.estimator == "random":
        if fit.effect == "twoways" and not shape.is_balanced:
            notes.append("The errors are those of GLS. R's lack the residual variance.")
        is_swar = fit.call.options["random_method"] == "swar"
        if is_swar and shape.is_balanced and not fit.design.intercept and any(fit.variances[1:]):
            notes.append(
                "R's variance of the effects counts an intercept that this model lacks. These "
                "are its estimates with random.dfcor = 3."
            )
    return notes


def summary_notes(fit: PanelFit) -> list[str]:
    note = "The total sum of squares and R-squared are weighted, as in lm. R's are not."
    if "weights" not in fit.call.per_row:
        return []
    return [note] if isinstance(fit.rows, Absent) or np.any(fit.panel.frame.weights != 1) else []


def shifts_of(fit: PanelFit) -> list[Call]:
    """The calls of `lag`, `lead` and `diff`."""
    nodes = fit.recipe.spec.nodes
    return [node for node in nodes if isinstance(node, Call) and _name(node) in SHIFTS]


def _lag_notes(fit: PanelFit) -> list[str]:
    notes, shifts = [], shifts_of(fit)
    if any(fit.recipe.memory.facts.get((node.text, UNLIKE_R)) for node in shifts):
        notes.append(
            "Lags go by the distance in time. R's differ here, since it counts numbers by 1, and "
            "any other time by its rank."
        )
    for node in shifts:
        inner = {_name(each) for _, argument in node.arguments[:1] for each in walk(argument)}
        if _name(node) == "lag" and inner & _DROP_THE_INDEX:
            return [*notes, f"R does not lag the variable in {shortened(node.text)}."]
    return notes


def _name(node: Node) -> str:
    return node.bare_function if isinstance(node, Call) else ""


def _is_misordered_in_r(fit: PanelFit) -> bool:
    if isinstance(fit.rows, Absent) or (time := fit.panel.index.time).levels.kind is not Kind.TEXT:
        return False
    return bool((np.diff(positions(time.levels)[time.order]) < 0).any())


def _weights_vary_within(fit: PanelFit) -> bool:
    """Without the rows, any weights are taken to."""
    if "weights" not in fit.call.per_row or isinstance(fit.rows, Absent):
        return "weights" in fit.call.per_row
    varies = (varies_within(fit.panel.weights, each.codes) for each in fit.panel.groupings)
    return fit.observations < fit.tally.kept or any(varies)

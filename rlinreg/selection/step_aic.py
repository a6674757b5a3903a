"""MASS's name, and order of arguments, for `step`."""

from dataclasses import replace
from typing import Any

from rlinreg.display.checking import StepPath
from rlinreg.display.deparse import wrapped
from rlinreg.interface.dispatch import generic
from rlinreg.interface.generics import nobs
from rlinreg.interface.model import Model
from rlinreg.selection.candidates import selectable
from rlinreg.selection.stepwise import step


@generic
def stepAIC(
    fit: Model,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: int = 1,
    *,
    steps: int = 1000,
    k: float = 2,
) -> Any:
    """The same search as `step`, with a heading on the result's `anova`: R's `MASS::stepAIC`.

    >>> from rlinreg import data, formula, lm, stepAIC
    >>> formula(stepAIC(lm("mpg ~ wt + drat + hp + gear", data("mtcars")), trace=0))
    'mpg ~ wt + hp'
    """
    selectable(fit, "stepAIC")
    chosen = step(fit, scope, direction, trace, k, steps, scale)
    first, last = (wrapped(each.recipe.formula.text) for each in (fit, chosen))
    title = "Stepwise Model Path \nAnalysis of Deviance Table\n"
    heading = [title, f"Initial Model:\n{first}\n", f"Final Model:\n{last}\n\n"]
    path = StepPath.of(chosen.anova, heading).noting(*chosen.anova.attrs["notes"])
    if nobs(chosen) < chosen.tally.kept:
        path.noting("R's Resid. Df subtracts the rows of zero weight twice.")
    return replace(chosen, step_path=path)

"""Turn a table, or one partition of it, into a model frame, and survey what it holds."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rlinreg.design.variables import Variable, conformed
from rlinreg.frame.building import build_frame
from rlinreg.frame.evaluate import Evaluator
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.model_frame import FrameSpec, ModelFrame, Tally
from rlinreg.frame.scope import Scope
from rlinreg.frame.table import Table
from rlinreg.frame.unseen import NewLevels
from rlinreg.frame.values import CODED


@dataclass(frozen=True)
class FrameMaker:
    """All that it takes to turn a table into a model frame. It is small, and can go to a worker."""

    spec: FrameSpec
    captured: dict[str, Any]
    memory: Memory
    stage: Stage
    variables: dict[str, Variable] | None = None
    allows_new_levels: bool = field(default=False, kw_only=True)

    def evaluator(self, table: Table) -> Evaluator:
        scope = Scope(table, self.captured, is_new=self.stage is Stage.PREDICTION)
        return Evaluator(scope, self.memory, self.stage, self._new_levels())

    def _new_levels(self) -> NewLevels | None:
        if not self.allows_new_levels:
            return None
        variables = (self.variables or {}).items()
        return NewLevels({text: v.levels for text, v in variables if v.levels and v.kind in CODED})

    def __call__(self, table: Table) -> ModelFrame:
        frame = build_frame(self.spec, self.evaluator(table))
        return frame if self.variables is None else conformed(frame, self.variables)


class Survey(NamedTuple):
    """The predictors' types and levels over some rows. `tally` is None until rows are read.

    `table_size` is the table's length, or infinite for one in partitions.
    """

    variables: dict[str, Variable]
    tally: Tally | None
    table_size: float = math.inf

    @classmethod
    def of(cls, spec: FrameSpec, frame: ModelFrame) -> "Survey":
        variables = {
            text: Variable.of(node, frame.predictors[text], frame.weights)
            for text, node in spec.predictors.items()
        }
        return cls(variables, frame.tally, frame.table_size)

    def merge(self, other: "Survey") -> "Survey":
        assert self.tally and other.tally
        variables = {
            text: each.merge(other.variables[text]) for text, each in self.variables.items()
        }
        return Survey(variables, self.tally.merge(other.tally))

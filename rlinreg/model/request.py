"""What the user asked for, checked and copied, so that it can be fitted again with changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rlinreg.display.numbers import format_number
from rlinreg.formula.syntax import Formula, Node
from rlinreg.frame.contrasts import Contrast
from rlinreg.frame.table import Table
from rlinreg.solver.least_squares import TOLERANCE
from rlinreg.solver.ridge import Convention


class MatrixForm(NamedTuple):
    """The shapes that y and X came in: X's column labels, and y's if it was an (n, 1) column."""

    x_labels: tuple[str, ...] | None
    y_column: tuple[Any] | None


@dataclass(frozen=True)
class Request:
    """`captured` holds copies of the caller's variables, and of arrays given as arguments."""

    function: str
    formula: Formula
    table: Table
    data_name: str | None = None
    captured: dict[str, Any] = field(default_factory=dict)
    env: Mapping[str, Any] | None = None
    subset: Node | None = None
    weights: Node | None = None
    offset: Node | None = None
    groups: Node | None = None
    auxiliary: tuple[Node, ...] = ()
    na_action: str = "omit"
    contrasts: dict[str, Contrast] = field(default_factory=dict)
    tol: float = TOLERANCE
    ridge: float = 0.0
    convention: Convention = field(default_factory=Convention)
    matrix_form: MatrixForm | None = None
    # The columns that the table lost when the fit was pickled.
    left_behind: tuple[str, ...] = ()

    @property
    def call(self) -> str:
        """The call as R would record it."""
        arguments = {"formula": self.formula.text, "data": self.data_name}
        if self.matrix_form:
            arguments = {"y": "y", "X": "X"}
        for name in ("subset", "weights", "offset"):
            node = getattr(self, name)
            arguments[name] = node.text if node else None
        if self.function == "lm" and self.na_action != "omit":
            arguments["na.action"] = f"na.{self.na_action}"
        arguments["ridge"] = format_number(self.ridge) if self.ridge else None
        listed = ", ".join(f"{name} = {text}" for name, text in arguments.items() if text)
        return f"{self.function}({listed})"

    def missing_advice(self) -> str:
        keyword = "na_action" if self.function in ("lm", "lm_ridge") else "missing_action"
        return f'Fill them in, or pass {keyword}="omit" to drop those rows.'

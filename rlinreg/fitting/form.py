"""How a model is given. This is the usual way: a formula and a table."""

from typing import Any

from rlinreg.design.specification import Design
from rlinreg.frame.table import Table
from rlinreg.rows.labels import PerRow
from rlinreg.rows.sources import open_any_table


class Form:
    """`response_columns` makes fitted values a table, for a response that came as one."""

    takes_matrices = False
    response_columns: tuple[Any, ...] | None = None

    def shown(self, formula: str, data: str | None) -> dict[str, str | None]:
        """The first arguments of the call, as it is printed."""
        return {"formula": formula, "data": data}

    def named(self, design: Design) -> Design:
        return design

    def open(self, newdata: Any) -> Table:
        return open_any_table(newdata, "newdata", keep=False)

    def shaped(self, predictions: PerRow, newdata: Any) -> Any:
        return predictions

    def require_formula(self, purpose: str) -> None:
        """Refuse a purpose that changes the formula or the table, if there are none."""

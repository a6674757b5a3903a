"""Evaluate R text that comes with new rows, such as their weights, without the fit's statistics."""

from collections.abc import Mapping
from typing import Any

from rlinreg.errors import DataError, shortened
from rlinreg.formula.syntax import Name, Node, walk
from rlinreg.frame.evaluate import Evaluator
from rlinreg.frame.learning import Memory, Pending, Stage
from rlinreg.frame.references import resolve
from rlinreg.frame.scope import Scope, capture
from rlinreg.frame.table import Table


def new_weights(
    node: Node, table: Table, env: Mapping[str, Any] | None, partitioned: bool
) -> tuple[Node, dict[str, Any]]:
    """The weights' expression and what it captures. Its summaries are of the new rows."""
    node = resolve(node, table, env)
    captured = capture(walk(node), table, env, {})
    stage = Stage.OUTLINE if partitioned else Stage.TRAINING
    try:
        value = Evaluator(Scope(table, captured, is_new=True), Memory(), stage).value(node)
    except Pending:
        raise DataError(
            f"The weights {shortened(node.text)} depend on all the rows of partitioned newdata. "
            "Compute them as a column first."
        ) from None
    if partitioned:
        return node, captured
    return Name(node.text, "(weights)"), {"(weights)": value}

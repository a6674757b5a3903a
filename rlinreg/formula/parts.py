"""The one way in which a model extends the formula."""

from collections.abc import Sequence
from dataclasses import dataclass

from rlinreg.formula.syntax import Formula, Node
from rlinreg.formula.terms import changed_terms


@dataclass(frozen=True)
class Extension:
    """How a model's formula divides into ordinary ones. This base is the formula of one part.

    The first part has the response and the design of the fit. Each further part, such as the
    instruments, gets a design of its own on the same rows, in `recipe.parts`.
    """

    def split(self, formula: Formula) -> list[Formula]:
        return [formula]

    def join(self, parts: Sequence[Formula]) -> Formula:
        [formula] = parts
        return formula

    def respelled(self, written: Formula, parts: Sequence[Formula]) -> Formula:
        """The formula with these in place of its parts."""
        return self.join(parts)

    def groups(self, formula: Formula) -> dict[str, Node]:
        """Variables that group the rows. They get no design, and go to the frame's `extras`."""
        return {}

    def changed(self, old: Formula, change: Formula) -> Formula:
        """What `update` makes of it. Unless a model says otherwise, only the first part changes."""
        first, *others = self.split(old)
        return self.join([changed_terms(first, change).formula(), *others])

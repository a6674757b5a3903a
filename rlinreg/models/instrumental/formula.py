"""Formulas in two parts, as in y ~ x + w | z + w: the regressors, and then the instruments."""

from collections.abc import Sequence
from dataclasses import replace

from rlinreg.errors import FormulaError, shortened
from rlinreg.formula import syntax
from rlinreg.formula.parts import Extension
from rlinreg.formula.syntax import DOT, Chain, Formula, Node
from rlinreg.formula.terms import changed_terms


class Instruments(Extension):
    def split(self, formula: Formula) -> list[Formula]:
        """Each part with the response. A dot in just the second stands for the first."""
        first, second = (Formula(formula.left, side) for side in _two_sides(formula))
        if DOT in syntax.walk(second.right) and DOT not in syntax.walk(first.right):
            terms = changed_terms(first, Formula(None, second.right))
            second = replace(terms, offsets=()).formula()
        return [first, second]

    def join(self, parts: Sequence[Formula]) -> Formula:
        return Formula(parts[0].left, syntax.joined("|", [part.right for part in parts]))

    def changed(self, old: Formula, change: Formula) -> Formula:
        """Apply a change such as `. ~ . + w | . + w`. One with no bar keeps the instruments."""
        if len(_sides(change)) == 1:
            return super().changed(old, change)
        changes = (Formula(change.left, side) for side in _two_sides(change))
        pairs = zip(self.split(old), changes, strict=True)
        return self.join([changed_terms(*pair).formula() for pair in pairs])


def _sides(formula: Formula) -> list[Node]:
    """What stands between the bars of the right side."""
    right = formula.right
    if isinstance(right, Chain) and all(operator == "|" for operator, _ in right.links):
        return [right.first, *(part for _, part in right.links)]
    return [right]


def _two_sides(formula: Formula) -> list[Node]:
    found = _sides(formula)
    if len(found) != 2:
        fault = "names no instruments" if len(found) == 1 else f"has {len(found)} parts"
        raise FormulaError(
            f"{shortened(formula.text)} {fault}. Write the regressors, one |, and then all the "
            "instruments, with the exogenous regressors among them: y ~ x + w | z + w."
        )
    return found

"""Formulas in two parts, as in y ~ x + w | z + w: the regressors, and then the instruments."""

from dataclasses import replace

from rlinreg.errors import FormulaError, shortened
from rlinreg.formula import syntax
from rlinreg.formula.syntax import DOT, Chain, Formula, Node
from rlinreg.formula.terms import changed_terms


def sides(formula: Formula) -> list[Node]:
    """What stands between the bars of the right side."""
    right = formula.right
    if isinstance(right, Chain) and all(operator == "|" for operator, _ in right.links):
        return [right.first, *(part for _, part in right.links)]
    return [right]


def joined(first: Formula, second: Formula) -> Formula:
    return Formula(first.left, syntax.joined("|", [first.right, second.right]))


def split(formula: Formula) -> list[Formula]:
    """Each part with the response. A dot in just the second stands for the first."""
    first, second = (Formula(formula.left, side) for side in _two_sides(formula))
    if DOT in syntax.walk(second.right) and DOT not in syntax.walk(first.right):
        second = replace(changed_terms(first, Formula(None, second.right)), offsets=()).formula()
    return [first, second]


def changed_parts(old: Formula, change: Formula) -> Formula:
    """Apply a change such as `. ~ . + w | . + w`. One with no bar keeps the instruments."""
    first, second = split(old)
    if len(sides(change)) == 1:
        return joined(changed_terms(first, change).formula(), second)
    regressors, instruments = (Formula(change.left, side) for side in _two_sides(change))
    return joined(
        changed_terms(first, regressors).formula(), changed_terms(second, instruments).formula()
    )


def _two_sides(formula: Formula) -> list[Node]:
    found = sides(formula)
    if len(found) != 2:
        fault = "names no instruments" if len(found) == 1 else f"has {len(found)} parts"
        raise FormulaError(
            f"{shortened(formula.text)} {fault}. Write the regressors, one |, and then all the "
            "instruments, with the exogenous regressors among them: y ~ x + w | z + w."
        )
    return found

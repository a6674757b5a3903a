"""Which terms may leave or join a model. Throughout, a:b and b:a are the same term."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from rlinreg import checks
from rlinreg.formula import syntax
from rlinreg.formula.parser import parse_expression, parse_formula
from rlinreg.formula.syntax import Formula
from rlinreg.formula.terms import Term, Terms, changed_terms, expand
from rlinreg.interface.model import Model

# A formula, a fit, or the labels of terms.
Scope = str | Model | Sequence[str] | pd.Index


def lists_terms(scope: Any) -> bool:
    """Whether a scope names its terms one by one, rather than as a formula or a fit."""
    return not (isinstance(scope, Model) or (isinstance(scope, str) and "~" in scope))


def read_scope(fit: Model, scope: Any) -> Terms:
    if isinstance(scope, Model):
        right = scope.recipe.formula.right
    elif not lists_terms(scope):
        right = parse_formula(scope).right
    else:
        labels = list(scope) if isinstance(scope, list | tuple | pd.Index) else [scope]
        if not labels or not all(isinstance(each, str) for each in labels):
            wanted = 'a formula such as "~ . + x", a list of terms, or a fit'
            raise checks.refusal("scope", wanted, scope)
        right = syntax.joined("+", [syntax.operand(parse_expression(each)) for each in labels])
    # R labels the terms from the changed formula once it is written out.
    return expand(changed_terms(fit.recipe.formula, Formula(None, right)).formula())


def difference(terms: Iterable[Term], others: Iterable[Term]) -> list[Term]:
    """The terms that are not among the others."""
    known = set(map(frozenset, others))
    return [term for term in terms if frozenset(term) not in known]


def droppable(terms: Sequence[Term], fixed: Iterable[Term] = ()) -> list[Term]:
    """The terms that no other term contains."""
    products = [set(term) for term in terms if len(term) > 1]
    return [
        term for term in difference(terms, fixed) if not any(set(term) < each for each in products)
    ]


def addable(terms: Sequence[Term], upper: Sequence[Term]) -> list[Term]:
    """The terms of `upper` that contain no other term still to be added."""
    waiting = {term: set(term) for term in difference(upper, terms)}
    return [
        term
        for term, members in waiting.items()
        if len(term) == 1 or not any(other < members for other in waiting.values())
    ]

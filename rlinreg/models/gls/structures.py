"""How users ask for correlated errors and for unequal variances."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rlinreg import checks
from rlinreg.display.deparse import as_r_text
from rlinreg.errors import FormulaError, RlinregError
from rlinreg.fitting.arguments import read_formula
from rlinreg.formula.syntax import DOT, ONE, Chain, Formula, Node, walk
from rlinreg.inference.estimates import one_number
from rlinreg.porting import public

FITTED = "fitted(.)"
ByStratum = float | Mapping[str, float] | None
TITLES = {
    "corAR1": "AR(1)",
    "corCompSymm": "Compound symmetry",
    "varIdent": "Different standard deviations per stratum",
    "varPower": "Power of variance covariate",
    "varExp": "Exponential of variance covariate",
    "varFixed": "fixed weights",
}


@dataclass(frozen=True)
class Structure:
    """What `corAR1`, `varIdent` and their kin return, for `gls`."""

    kind: str
    form: Formula
    value: Any = None
    fixed: Any = None

    @property
    def sides(self) -> tuple[Node, list[Node]]:
        """The covariate before any bar, and the variables after it, whose cells are the groups."""
        right = self.form.right
        if not (isinstance(right, Chain) and right.links[0][0] == "|"):
            return right, []
        return right.first, [each for _, side in right.links for each in _variables(side)]

    def __repr__(self) -> str:
        given = {"value": self.value, "fixed": self.fixed}
        more = "".join(f", {name} = {as_r_text(each)}" for name, each in given.items() if each)
        return f"{self.kind}(form = {self.form.text}{more})"


def _variables(node: Node) -> list[Node]:
    if not isinstance(node, Chain):
        return [node]
    return [each for side in (node.first, *(n for _, n in node.links)) for each in _variables(side)]


def structure(kind: str, form: str, value: Any = None, fixed: Any = None) -> Structure:
    if isinstance(value, str):
        raise RlinregError(f'Name the formula, as in {kind}(form="{value}").')
    if kind.startswith("cor"):
        value, fixed = one_number("value", value), checks.flag("fixed", fixed)
        if abs(value) >= 1:
            raise checks.refusal("value", "a correlation between -1 and 1", value)
    else:
        value, fixed = _by_stratum("value", value), _by_stratum("fixed", fixed)
    made = Structure(kind, read_formula("form", form), value, fixed)
    covariate = made.sides[0]
    is_fitted = covariate.text == FITTED and kind in ("varPower", "varExp")
    is_absent = covariate == ONE and kind in ("varPower", "varExp", "varFixed")
    if made.form.left or is_absent or (DOT in walk(covariate) and not is_fitted):
        raise FormulaError(f'{kind}() takes a form such as "~ x" or "~ x | group", not "{form}".')
    if kind in ("varIdent", "corCompSymm") and covariate != ONE and not made.sides[1]:
        raise FormulaError(f'{kind}() takes groups after a bar: form="~ 1 | {covariate.text}".')
    return made


def _by_stratum(name: str, given: Any) -> ByStratum:
    if hasattr(given, "items"):
        return {str(stratum): one_number(name, each) for stratum, each in given.items()}
    return None if given is None else one_number(name, given)


@public
def corAR1(value: float = 0, form: str = "~ 1", fixed: bool = False) -> Structure:
    """Errors whose correlation is Phi to the power of their distance in time: `nlme::corAR1`.

    Args:
        value: Phi, if it is `fixed`. An estimate does not depend on it.
        form: `"~ time | group"`, where time is whole numbers or dates. `1` is the rows' order.
        fixed: Whether to take `value` as known.

    Returns:
        The `correlation` of `gls`.
    """
    return structure("corAR1", form, value, fixed)


@public
def corCompSymm(value: float = 0, form: str = "~ 1", fixed: bool = False) -> Structure:
    """One correlation, Rho, between any two errors of a group: `nlme::corCompSymm`.

    `value`, `form` and `fixed` are as in `corAR1`, but time plays no part.

    Returns:
        The `correlation` of `gls`.
    """
    return structure("corCompSymm", form, value, fixed)


@public
def varPower(
    value: ByStratum = None, form: str = "~ fitted(.)", fixed: ByStratum = None
) -> Structure:
    """A standard deviation in proportion to a power of a covariate's size: `nlme::varPower`.

    Args:
        value: R's start, on which the estimate does not depend.
        form: `"~ covariate"`, or `"~ covariate | stratum"` for a power in each stratum.
        fixed: A power to take as known, or a dict of them by stratum.

    Returns:
        The `weights` of `gls`.
    """
    return structure("varPower", form, value, fixed)


@public
def varExp(
    value: ByStratum = None, form: str = "~ fitted(.)", fixed: ByStratum = None
) -> Structure:
    """A standard deviation whose logarithm is linear in a covariate: `nlme::varExp`.

    `value`, `form` and `fixed` are as in `varPower`.

    Returns:
        The `weights` of `gls`.
    """
    return structure("varExp", form, value, fixed)


@public
def varIdent(value: ByStratum = None, form: str = "~ 1", fixed: ByStratum = None) -> Structure:
    """A standard deviation for each stratum of `form="~ 1 | stratum"`: `nlme::varIdent`.

    Each is a ratio to that of the first stratum which neither `value` nor `fixed` names. Those two
    are otherwise as in `varPower`.

    Returns:
        The `weights` of `gls`.
    """
    return structure("varIdent", form, value, fixed)


@public
def varFixed(value: str) -> Structure:
    """A variance in proportion to the covariate in `value`, such as `"~ x"`: `nlme::varFixed`.

    Returns:
        The `weights` of `gls`.
    """
    return structure("varFixed", value)

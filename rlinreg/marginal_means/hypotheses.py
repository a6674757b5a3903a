"""Read the hypotheses of `glht`: equations, a matrix, or `mcp`'s comparisons of levels."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.errors import FormulaError, LimitError, RlinregError, listing, warn
from rlinreg.formula.parser import parse_expression
from rlinreg.frame.factors import Levels, as_factor
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.restrictions import read_restrictions, spell_restriction
from rlinreg.interface.hooks import design_columns
from rlinreg.interface.model import Model
from rlinreg.marginal_means.contrasts import MOST_NUMBERS, sum_to_zero
from rlinreg.marginal_means.labels import NUMBER, as_list
from rlinreg.porting import public
from rlinreg.rows.base import Total

_MOST_PARENTHESES = 100
# For k levels, those on the plus and on the minus side of each contrast.
_SIDES: dict[str, Callable[[int], list[tuple[Any, Any]]]] = {
    "Tukey": lambda k: [(j, i) for i, j in combinations(range(k), 2)],
    "Dunnett": lambda k: [(j, 0) for j in range(1, k)],
    "Sequen": lambda k: [(j, j - 1) for j in range(1, k)],
    "GrandMean": lambda k: [(j, range(k)) for j in range(k)],
    "AVE": lambda k: [(j, [*range(j), *range(j + 1, k)]) for j in range(k)],
    "Changepoint": lambda k: [(range(j, k), range(j)) for j in range(1, k)],
    "Williams": lambda k: [(range(j, k), 0) for j in range(k - 1, 0, -1)],
    "McDermott": lambda k: [(j, range(j)) for j in range(1, k)],
}


class Hypotheses(NamedTuple):
    """Each of `rows` has the multipliers and then the right-hand side.

    `signs` has any of "<=" and ">=" that the equations used. Comparisons of a factor have a `kind`.
    """

    labels: list[str]
    rows: Floats
    signs: frozenset[str] = frozenset()
    kind: str = ""
    factor: str = ""


@dataclass(frozen=True)
class Comparisons:
    """What `mcp` returns."""

    factors: dict[str, Any]
    interaction_average: bool

    def of(self, fit: Model) -> list[Hypotheses]:
        return [_compared(fit, *each, self.interaction_average) for each in self.factors.items()]


@public
def mcp(*, interaction_average: bool = False, **factors: Any) -> Comparisons:
    """Comparisons of the levels of factors, for `glht`: multcomp's `mcp`.

    Args:
        interaction_average: Whether to average over the factors that these interact with.
        **factors: For each factor, "Tukey", "Dunnett", "Sequen", "GrandMean", "AVE", "Changepoint",
            "Williams" or "McDermott". Or equations in its levels, or a matrix with a column for
            each, as in `glht`. For a name such as `factor(cyl)`, write `**{"factor(cyl)": ...}`.

    Returns:
        The `linfct` of `glht`.

    >>> from rlinreg import aov, coef, data, glht, mcp
    >>> fit = aov("weight ~ group", data("PlantGrowth"))
    >>> coef(glht(fit, mcp(group="(trt1 + trt2)/2 - ctrl = 0"))).round(4).to_dict()
    {'(trt1 + trt2)/2 - ctrl': 0.0615}
    """
    if not factors:
        raise RlinregError('mcp() needs a factor and its contrasts, as in mcp(group="Tukey").')
    return Comparisons(factors, checks.flag("interaction_average", interaction_average))


def read_hypotheses(given: Any, names: Sequence[str]) -> Hypotheses:
    """Equations or a matrix in these names. A dict of equations or of rows labels them."""
    labels = None
    if isinstance(given, pd.DataFrame) and not isinstance(given.index, pd.RangeIndex):
        labels = [*map(str, given.index)]
    elif isinstance(given, Mapping) and not any(map(pd.api.types.is_number, given.values())):
        labels, given = [*map(str, given)], [*given.values()]
    texts = [] if isinstance(given, pd.DataFrame | Mapping) else as_list(given)
    if texts and all(isinstance(text, str) for text in texts):
        own, equations, signs = zip(*(_equation(text, names) for text in texts), strict=True)
        if len({*signs}) > 1:
            raise RlinregError("The equations mix =, <= and >=. Use the same one in all of them.")
        return Hypotheses(labels or [*own], np.array(equations), frozenset(signs) - {"="})
    rows = read_restrictions(given, None, names)
    return Hypotheses(labels or [str(at + 1) for at in range(len(rows))], rows)


def _equation(text: str, names: Sequence[str]) -> tuple[str, Floats, str]:
    """Its label, row and sign. As in R, a name that looks like a number needs backticks."""
    known = [f"`{name}`" if NUMBER.fullmatch(name) else name for name in names]
    within_names = "\n".join(known).replace(" ", "")

    def is_of_a_name(part: str) -> bool:
        return part.replace(" ", "") in within_names

    if text.count("(") > _MOST_PARENTHESES:
        raise LimitError(f"An equation has over {_MOST_PARENTHESES} parentheses. Give a matrix.")
    text = re.sub("`([^`]*)`", lambda quoted: quoted[0 if is_of_a_name(quoted[0]) else 1], text)
    found = re.search(r"([<>]=|==?)\s*([-+.\deE]+)\s*$", text)
    left, sign = (text[: found.start()], found[1].replace("==", "=")) if found else (text, "=")
    text = f"{left}= {found[2]}" if found else text
    # Each sum in parentheses is read first, and then counts as one more name.
    sums: dict[str, Floats] = {}
    opened: list[int] = []

    def read(part: str) -> Floats:
        [row] = read_restrictions(part, None, [*known, *sums])
        inner = row[len(known) : -1] @ np.reshape([*sums.values()], (-1, len(known) + 1))
        return np.append(row[: len(known)], row[-1]) + inner

    for at, character in enumerate(text):
        if character == "(":
            opened.append(at)
        elif character == ")" and opened and not is_of_a_name(part := text[opened.pop() : at + 1]):
            sums[part.replace(" ", "")] = read(part[1:-1])
    row = read(text)
    if "=" in left or read(left)[-1]:
        left = spell_restriction(row, known).rpartition(" = ")[0]
    with suppress(FormulaError):  # A name such as factor(cyl)6 is no R expression.
        left = parse_expression(left).text
    return " ".join(left.split()), row, sign


def _compared(fit: Model, name: str, given: Any, is_averaged: bool) -> Hypotheses:
    """As in R, the levels are compared by the coefficients of the factor's main effect."""
    design = fit.design
    mains = {t.variables[0]: t for t in design.terms if len(t.variables) == 1}
    factors = {text: levels for text in mains if (levels := design.variables[text].levels)}
    respelled = [text for text in factors if name in (text.strip("`"), text.replace(".", "_"))]
    if name not in factors and len(respelled) != 1:
        raise RlinregError(
            f"mcp() names {listing([name])}, which is no factor with a main effect in the model. "
            f"Those are: {listing(factors) or 'none'}. To compare numbers as groups, fit them as "
            "a factor. For other comparisons, use emmeans()."
        )
    factor = name if name in factors else respelled[0]
    if isinstance(given, str) and not re.search("[-=]", given):
        own = _named(fit, factor, factors[factor], checks.choice(name, given, _SIDES))
    else:
        own = read_hypotheses(given, factors[factor].labels)._replace(kind="User-defined")
    multipliers, columns = own.rows[:, :-1], np.zeros((len(own.rows), design.width + 1))
    if not (sum_to_zero(multipliers) or mains[factor].dummies):
        raise RlinregError(
            f"The multipliers of {factor}'s levels must sum to 0 in each row, so write a third "
            "as 1/3. For other combinations of means, use contrast(emmeans(...))."
        )
    for term, span in zip(design.terms, design.spans, strict=True):
        others = [text for text in term.variables if text != factor]
        if factor not in term.variables:
            continue
        if others and not (is_averaged and all(design.variables[each].levels for each in others)):
            warn(
                f"covariate interactions found -- default contrast might be inappropriate. {factor}"
                f" is compared where {term.label} is 0, as at a baseline. emmeans() gives others."
            )
            continue
        codings = {text: design.coding(term, text) for text in term.variables[::-1]}
        parts = [multipliers @ c if t == factor else c.mean(axis=0) for t, c in codings.items()]
        columns[:, span] = reduce(np.kron, parts)
    places = design_columns(fit)
    if len(np.unique(places[places >= 0])) < np.count_nonzero(places >= 0):
        raise RlinregError(f"{factor} has several sets of coefficients. Give equations in them.")
    return own._replace(rows=np.column_stack([columns[:, places], own.rows[:, -1]]), factor=factor)


def _named(fit: Model, factor: str, levels: Levels, kind: str) -> Hypotheses:
    """Several levels on one side are averaged by their numbers of rows."""
    names, count = levels.labels, len(levels.labels)
    if (count * (count - 1) // 2 if kind == "Tukey" else count) * fit.design.width > MOST_NUMBERS:
        raise LimitError(f"{factor} has too many levels ({count:,}) for {kind} contrasts.")
    sides, sizes = _SIDES[kind](count), np.ones(count)
    if kind in ("Tukey", "Dunnett", "Sequen"):
        labels = [f"{names[plus]} - {names[minus]}" for plus, minus in sides]
    else:
        labels = [*names] if kind == "GrandMean" else [f"C {at + 1}" for at in range(len(sides))]
        sizes = fit.rows.reduce(partial(_sizes, factor, levels)).value
    rows = np.zeros((len(sides), count + 1))
    for row, (plus, minus) in zip(rows, sides, strict=True):
        row[plus] += ratio(sizes[plus], sizes[plus].sum())
        row[minus] -= ratio(sizes[minus], sizes[minus].sum())
    return Hypotheses(labels, rows, kind=kind)


def _sizes(factor: str, levels: Levels, frame: ModelFrame) -> Total:
    """The number of rows of each level, without those of zero weight."""
    codes = levels.impose(as_factor(frame.predictors[factor])).data
    used = codes if frame.weights is None else codes[frame.weights > 0]
    return Total(np.bincount(used, minlength=len(levels.labels)))

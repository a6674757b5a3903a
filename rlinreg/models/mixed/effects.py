"""A mixed model's estimates: `fixef`, `ranef`, `coef`, `VarCorr` and `isSingular`."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.broom.tidy import tidy
from rlinreg.display.layout import Block, blocks_text, matrix_text
from rlinreg.display.numbers import format_numbers, round_decimals
from rlinreg.display.text_grid import left_aligned
from rlinreg.errors import listing
from rlinreg.inference.coefficient_tests import coeftest
from rlinreg.inference.estimates import is_normal, kept_names
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import coef, fixef
from rlinreg.interface.hooks import contrast_df
from rlinreg.interface.printing import styled
from rlinreg.models.mixed.base import MixedFit
from rlinreg.models.mixed.solver import covariances
from rlinreg.rows.base import Absent

COMPONENTS = "Variance", "Std.Dev."


class ByGroup(dict[str, pd.DataFrame]):
    """A table for each grouping factor, which is also an attribute, as with R's `$`."""

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise AttributeError(f"There is no {name!r}. The groups are {listing(self)}.")
        return self[name]

    def __repr__(self) -> str:
        return "\n\n".join(
            f"${name}\n"
            + (repr(t) if len(t) > 1000 else matrix_text(t.index, t.columns, t.to_numpy()))
            for name, t in self.items()
        )


class RandomEffects(ByGroup):
    """What `ranef` returns. `condVar` has each factor's covariances, as levels by effects twice."""

    condVar: dict[str, Floats]

    def to_frame(self) -> pd.DataFrame:
        """A row for each effect of each level: R's `as.data.frame`."""
        parts = []
        for name, table in self.items():
            for place, (term, values) in enumerate(table.items()):
                part = {"grpvar": name, "term": term, "grp": table.index, "condval": values.array}
                if self.condVar:
                    part["condsd"] = np.sqrt(self.condVar[name][:, place, place].clip(0))
                parts.append(pd.DataFrame(part))
        return pd.concat(parts, ignore_index=True)

    def __repr__(self) -> str:
        names = " ".join(f'"{name}"' for name in self.condVar)
        return super().__repr__() + (f"\n\nwith conditional variances for {names}" if names else "")


@register(fixef, MixedFit)
def _fixef(fit: MixedFit) -> pd.Series:
    return pd.Series(fit.solution.coefficients[fit.solution.kept], kept_names(fit))


@generic
def ranef(fit: MixedFit, condVar: bool = True, *, postVar: bool = False) -> RandomEffects:
    """The conditional modes of the random effects: R's `ranef`.

    `plot` of the result draws them with their intervals.

    Args:
        fit: A mixed model.
        condVar: Whether to add their conditional variances, which a loaded fit lacks.
        postVar: R's older name for `condVar`.

    Returns:
        A dict with a table for each grouping factor. It has `condVar` and `to_frame()`.

    >>> from rlinreg import data, lmer, ranef
    >>> ranef(lmer("extra ~ group + (1 | ID)", data("sleep")))["ID"].head(2).round(2)
       (Intercept)
    1        -0.21
    2        -1.71
    """
    effects, random = RandomEffects(), fit.random
    effects.condVar = {}
    is_wanted = checks.flag("condVar", condVar) or checks.flag("postVar", postVar)
    variances = (
        fit.conditional_variances() if is_wanted and not isinstance(fit.rows, Absent) else []
    )
    for name, factor in random.named.items():
        levels, basis = random.groupings[factor], random.bases[factor] * fit.scale
        columns = [column for term in random.terms_of(factor) for column in term.design.names]
        effects[name] = pd.DataFrame(fit.modes[factor], levels.labels, columns).iloc[levels.order]
        if variances:
            effects.condVar[name] = basis @ variances[factor].T[levels.order] @ basis.T
    return effects


@register(coef, MixedFit)
def _coef(fit: MixedFit) -> ByGroup:
    """Each level's own coefficients. As in R, an effect that is only random comes first."""
    fixed, effects, tables = _fixef(fit), ranef(fit, condVar=False), ByGroup()
    only_random = [name for table in effects.values() for name in table if name not in fixed]
    fixed = fixed.reindex([*dict.fromkeys(only_random), *fixed.index], fill_value=0.0)
    for name, table in effects.items():
        tables[name] = (
            table.T.groupby(level=0).sum().T.reindex(columns=fixed.index, fill_value=0.0) + fixed
        )
    return tables


class VarianceComponents(ByGroup):
    """What `VarCorr` returns: each term's covariance matrix, and the errors' deviation, `sc`."""

    sc: float | None

    def entries(self) -> Iterator[tuple[str, str | None, str | None, float, float]]:
        """The rows of `to_frame`."""
        for name, table in self.items():
            values, terms = table.to_numpy(), table.columns
            for term, variance in zip(terms, values.diagonal(), strict=True):
                yield name, term, None, variance, variance**0.5
            for i, j in combinations(range(len(terms)), 2):
                yield name, terms[i], terms[j], values[i, j], correlations(values)[i, j]
        if self.sc is not None:
            yield "Residual", None, None, self.sc**2, self.sc

    def to_frame(self) -> pd.DataFrame:
        """A row for each variance and covariance: R's `as.data.frame`."""
        return pd.DataFrame(self.entries(), columns=["grp", "var1", "var2", "vcov", "sdcor"])

    def __repr__(self) -> str:
        return blocks_text(variance_blocks(self))


@register(styled, VarianceComponents)
def variance_blocks(x: VarianceComponents, digits: int = 5, comp: Any = "Std.Dev.") -> list[Block]:
    digits, wanted = checks.count("digits", digits, 1, 22), _choices("comp", comp, COMPONENTS)
    rows: list[tuple[str, str, float, list[str]]] = []
    for group, table in x.items():
        values, decimals = table.to_numpy(), max(digits - 2, 2)
        rounded = (round_decimals(r, decimals) + 0 for r in correlations(values).flat)
        cells = [f"{r:.{decimals}f}".replace("nan", "NaN") for r in rounded]
        square = np.char.rjust(cells, max(map(len, cells))).reshape(values.shape).tolist()
        for at, name in enumerate(table.columns):
            rows.append(("" if at else group, name, values[at, at], square[at][:at]))
    rows += [] if x.sc is None else [("Residual", "", x.sc**2, [])]
    groups, names, variances, below = map(list, zip(*rows, strict=True))
    numbers = {"Variance": np.array(variances), "Std.Dev.": np.sqrt(variances)}
    shown = {name: format_numbers(each, digits) for name, each in numbers.items() if name in wanted}
    headings, columns = ["Groups", "Name", *shown], [groups, names, *shown.values()]
    for place in range(most + 1 if (most := max(map(len, below))) else 0):
        headings.append("" if place else "Corr")
        columns.append([row[place] if place < len(row) else "" for row in below])
    return [left_aligned([""] * len(rows), headings, columns)]


def _choices(name: str, given: Any, options: Collection[str]) -> list[str]:
    several = given if isinstance(given, list | tuple) and given else [given]
    return [checks.choice(name, each, options) for each in several]


def correlations(covariance: Floats) -> Floats:
    deviations = np.sqrt(covariance.diagonal())
    return ratio(covariance, np.outer(deviations, deviations)).clip(-1, 1)


@generic
def VarCorr(fit: MixedFit) -> VarianceComponents:
    """The variances and correlations of the random effects: R's `VarCorr`.

    Args:
        fit: A mixed model.

    Returns:
        A dict with each term's covariance matrix, which prints as in R. It has `sc`, the errors'
        standard deviation, and `to_frame()`.

    >>> from rlinreg import VarCorr, data, lmer
    >>> VarCorr(lmer("extra ~ group + (1 | ID)", data("sleep")))
     Groups   Name        Std.Dev.
     ID       (Intercept) 1.68770
     Residual             0.86974
    """
    components, seen = VarianceComponents(), Counter[str]()
    components.sc = fit.scale if fit.has_residual else None
    for term in fit.random.terms:
        name, names = term.bar.name, term.design.names
        key = f"{name}.{seen[name]}" if seen[name] else name
        components[key] = pd.DataFrame(fit.covariance(term), names.view(), names.view())
        seen[name] += 1
    return components


@generic
def isSingular(fit: MixedFit, tol: float = covariances.SINGULAR) -> bool:
    """Whether a variance is 0, a correlation is ±1, or the like: R's `isSingular`.

    Args:
        fit: A mixed model.
        tol: The standard deviation that counts as 0, as a share of an average level's standard
            error. So the predictors' units do not matter.

    Returns:
        Whether some combination of a term's effects has no variance.

    >>> from rlinreg import data, isSingular, lmer
    >>> isSingular(lmer("extra ~ group + (1 | ID)", data("sleep")))
    False
    """
    return covariances.is_singular(fit.roots, checks.non_negative("tol", tol))


@register(tidy, MixedFit)
def _tidy(
    x: MixedFit,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    effects: Any = ("fixed", "ran_pars"),
) -> pd.DataFrame:
    """As in broom.mixed, the intervals are Wald's, and the deviations follow the fixed effects."""
    fixed = tidy(coeftest(x), conf_int, conf_level).assign(effect="fixed", group=None)
    if checks.flag("exponentiate", exponentiate):
        logs = fixed.columns.intersection(["estimate", "conf.low", "conf.high"])
        fixed[logs] = np.exp(fixed[logs])
        fixed["std.error"] *= fixed["estimate"]
    if not is_normal(df := contrast_df(x, None)):
        fixed.insert(4, "df", np.asarray(df))
    rows = [
        ("ran_pars", group, f"cor__{a}.{b}" if b else f"sd__{a or 'Observation'}", value)
        for group, a, b, _, value in VarCorr(x).entries()
    ]
    tables = {
        "fixed": fixed.iloc[x.solution.kept],
        "ran_pars": pd.DataFrame(rows, columns=["effect", "group", "term", "estimate"]),
    }
    wanted = [tables[each] for each in _choices("effects", effects, tables)]
    table = pd.concat(wanted, ignore_index=True)
    return table[["effect", "group", *table.columns.drop(["effect", "group"])]]

"""The fixed effects that a within model absorbed."""

from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import augmented
from rlinreg.display.columns import coefficient_blocks
from rlinreg.display.layout import Block, as_labels, note_blocks
from rlinreg.display.tables import CoefficientTests
from rlinreg.errors import RlinregError, warn
from rlinreg.inference.covariances.given import read_covariance
from rlinreg.inference.estimates import coefficient_tests, sigma, vcov
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import fixef, summary
from rlinreg.models.panel.fit import DIGITS, Effect, LevelEffects, PanelFit
from rlinreg.models.panel.methods import labelled
from rlinreg.models.panel.summary import test_columns
from rlinreg.rows.base import Absent
from rlinreg.saving.withheld import Withheld

Relative = Literal["level", "dfirst", "dmean"]


class FixedEffects(pd.Series):
    """What `fixef` returns. One-way effects have standard errors, `se`, which `summary` tests."""

    _metadata = ["_name", "se", "df_residual", "notes"]  # noqa: RUF012 (pandas pickles these)
    se: pd.Series | Withheld | None = None
    df_residual: int = 0
    notes: tuple[str, ...] = ()

    def summary(self) -> pd.DataFrame:
        """The same as `summary(effects)`: the estimates, and for one-way effects their tests."""
        if self.se is None:
            return pd.DataFrame({"Estimate": pd.Series(self)})
        errors, df = self.se.reindex(self.index).to_numpy(), self.df_residual
        tests = coefficient_tests(self.to_numpy(), errors, df)
        table = pd.DataFrame(tests, self.index, test_columns(df))
        return EffectTests.of(table, df).noting(*self.notes)

    def __repr__(self) -> str:
        """Of one-way effects, only the errors can differ from R's, and these are not shown."""
        notes = note_blocks(self.notes if self.se is None else ())
        return "\n".join([super().__repr__(), *map(str, notes)])


class EffectTests(CoefficientTests):
    def _printout(self, values: Floats) -> list[Block]:
        return coefficient_blocks(as_labels(self.index), as_labels(self.columns), values, DIGITS)


register(summary, FixedEffects)(FixedEffects.summary)


def level_effects(fit: PanelFit) -> dict[str, LevelEffects]:
    """A within model's effects by role, which need no rows. Of two, only sums are unique."""
    if isinstance(fit.rows, Absent):
        return fit.saved_effects
    panel, by = fit.panel, np.append(-fit.estimated.zero_filled(fit.solution.coefficients), 1)
    left = augmented(fit.recipe.design, panel.frame).take(panel.rows).read() @ by
    effects = map(np.ravel, panel.effects.coefficients(left[:, None]))
    found = zip(effects, panel.groupings, panel.effects.parts, strict=True)
    return {
        role: LevelEffects(levels, values, float(np.average(values, weights=groups.sizes)), parts)
        for (role, levels), (values, groups, parts) in zip(
            panel.dimensions.items(), found, strict=True
        )
    }


@register(fixef, PanelFit)
def _fixef(
    fit: PanelFit, effect: Effect | None = None, type: Relative = "level", vcov: Any = None
) -> FixedEffects:
    if fit.estimator != "within":
        raise RlinregError(f'Only model="within" has fixed effects, and this is {fit.estimator!r}.')
    kind = checks.choice("type", type, get_args(Relative))
    roles = list(fit.roles)
    allowed = [*roles, "twoways"] if len(roles) == 2 else roles
    role = roles[0] if effect is None else checks.choice("effect", effect, allowed)
    covariance = read_covariance(fit, vcov)
    if role == "twoways":
        return _of_each_row(fit, kind)
    others = dict(level_effects(fit))
    own = others.pop(role)
    order, shown = own.levels.order, slice(int(kind == "dfirst"), None)
    firsts = _first_effects(*others.values()) if others else np.zeros(1)
    values, labels = (own.values + firsts[own.parts])[order], own.levels.labels[order][shown]
    if kind != "dmean":
        values = _relative(values, None, kind)
    elif len(firsts) == 1:
        values -= own.mean + firsts[0]
    else:
        values = _relative(values, fit.panel.groupings[roles.index(role)].sizes[order], kind)
    result = FixedEffects(values, labels)
    if not others:
        # The errors need each level's mean regressors, which are data on that individual.
        is_loaded = isinstance(fit.rows, Absent)
        result.se = Withheld() if is_loaded else pd.Series(_errors(fit, kind, covariance), labels)
    result.df_residual = fit.df_residual
    if not others and kind == "dmean":
        result.notes = ("The errors are those of the differences. R gives those of the levels.",)
    elif others and not _all_meet_the_first(fit, role):
        other = "individual" if role == "time" else "period"
        result.notes = (f"Every effect is for the same first {other}. In R each has its own.",)
    return result


def _all_meet_the_first(fit: PanelFit, role: str) -> bool:
    """Whether each of this role's levels has a row with the first level of the other."""
    if fit.shape.is_balanced or isinstance(fit.rows, Absent):
        return fit.shape.is_balanced
    dimensions = fit.panel.dimensions
    own, [other] = dimensions.pop(role), dimensions.values()
    return bool(np.count_nonzero(other.codes == other.order[0]) == own.size)


def _relative(values: Floats, weights: Floats | None, kind: str) -> Floats:
    if kind == "dfirst":
        return values[1:] - values[0]
    return values - np.average(values, 0, weights) if kind == "dmean" else values


def _first_effects(other: LevelEffects) -> Floats:
    """The effect of the other index's first level, in each connected part."""
    order = other.levels.order
    firsts = order[np.unique(other.parts[order], return_index=True)[1]]
    if len(firsts) > 1:
        warn(
            f"The panel falls into {len(firsts):,} parts that share no individual and no period. "
            "Effects can be compared only within a part."
        )
    return other.values[firsts]


def _of_each_row(fit: PanelFit, kind: str) -> FixedEffects:
    if kind == "dfirst":
        raise RlinregError('type="dfirst" is for effect="individual" or "time".')
    pairs = zip(level_effects(fit).values(), fit.panel.groupings, strict=True)
    sums = np.sum([each.values[groups.codes] for each, groups in pairs], axis=0)
    return FixedEffects(labelled(fit, _relative(sums, fit.panel.weights, kind)))


def _errors(fit: PanelFit, kind: str, covariance: Floats | None) -> Floats:
    """An effect is a group's mean response less its mean regressors times the slopes."""
    panel = fit.panel
    [dimension], [groups] = panel.dimensions.values(), panel.groupings
    sizes = groups.sizes[dimension.order]
    means = groups.means(panel.read()[0])[dimension.order][:, list(fit.estimated.columns)]
    means = _relative(means, sizes, kind)
    covariance = vcov(fit).to_numpy() if covariance is None else covariance
    unscaled = {
        "level": 1 / sizes,
        "dfirst": 1 / sizes[1:] + 1 / sizes[0],
        "dmean": 1 / sizes - 1 / sizes.sum(),
    }[kind]
    return np.sqrt(sigma(fit) ** 2 * unscaled + np.einsum("ij,ij->i", means @ covariance, means))

"""`contrast` and `pairs`: linear combinations of marginal means, within each group."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.deparse import as_r_text
from rlinreg.errors import LimitError, RlinregError, listing
from rlinreg.interface.dispatch import NoMethod, generic, register
from rlinreg.marginal_means.grid import EmmGrid, Means
from rlinreg.marginal_means.labels import as_texts, in_order, mean_names
from rlinreg.marginal_means.options import Options
from rlinreg.marginal_means.schemes import SCHEMES, SETTINGS, Contrasts, named_contrasts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROUNDING = 1e-14
# In the multipliers of the means, or of the coefficients: every pair of about 370 means.
MOST_NUMBERS = 25_000_000


@generic
def contrast(
    means: Means,
    method: Any = "eff",
    interaction: Any = False,
    *,
    simple: Any = None,
    name: str = "contrast",
    **options: Any,
) -> EmmGrid:
    """Contrasts among marginal means, within each of their groups: emmeans' `contrast`.

    Args:
        means: The result of `emmeans`, `emtrends` or `contrast`.
        method: "pairwise", "revpairwise", "trt.vs.ctrl", "trt.vs.ctrlk", "consec", "poly", "eff",
            "del.eff", "mean_chg", "helmert" or "identity". Or your own multipliers: a dict from
            each contrast's name to a list in the means' order or to a dict by level, a list of
            lists, or a DataFrame with a column for each contrast.
        interaction: A method, or one for each variable, for contrasts of contrasts.
        simple: The variables to compare, with all the others as groups.
        name: The name of the column of contrasts.

    Other Parameters:
        ref (str | int | list): The control: a level, or its number counted from 1.
        reverse (bool): Subtract the other way.
        include (list): The levels to compare. `exclude` gives those to leave out.
        max_degree (int): The highest degree of "poly".
        by (str | list | None): The variables that make the groups.

    The options of `emmeans`, such as `adjust` and `level`, apply too.

    Returns:
        An `EmmGrid` with a row for each contrast in each group.

    >>> from rlinreg import contrast, data, emmeans, lm
    >>> means = emmeans(lm("weight ~ group", data("PlantGrowth")), "group")
    >>> print(contrast(means, {"treated": [-1, 0.5, 0.5]}))
     contrast estimate    SE df t.ratio p.value
     treated    0.0615 0.241 27   0.255  0.8009
    <BLANKLINE>
    """
    grid = means if isinstance(means, EmmGrid) else means[0]
    settings = {key: options.pop(key) for key in SETTINGS if key in options}
    if simple is not None:
        if "by" in options:
            raise RlinregError("simple and by both give the groups. Pass only one.")
        options["by"] = [each for each in grid.labels if each not in grid.find("simple", simple)]
    if "by" in options:
        grid = grid.changed("contrast", {"by": options.pop("by")})
    if not grid.primary:
        raise RlinregError("by holds every variable, so a group has nothing to compare.")
    if not isinstance(name, str) or name in grid.by:
        raise checks.refusal("name", "a name that no variable in by has", name)
    if interaction is False:
        result = _combined(grid, method, name, settings)
    else:
        result = _crossed(grid, method if interaction is True else interaction, settings)
    changed = result.options.changed("contrast", options, "by", "simple", *SETTINGS)
    return replace(result, options=changed, term="*".join(grid.primary))


@overload
def pairs(means: Means, reverse: bool = False, **options: Any) -> EmmGrid: ...
@overload
def pairs(means: pd.DataFrame | str, *arguments: Any, **options: Any) -> "Figure": ...
@overload
def pairs(means: object, *arguments: Any, **options: Any) -> Any: ...
@generic
def pairs(means: object, *arguments: Any, **options: Any) -> Any:
    """Pairwise differences of marginal means, or a scatterplot matrix: emmeans' and R's `pairs`.

    Args:
        means: As in `contrast`, whose options it takes, with Tukey's adjustment. Or a table, a
            matrix, or a formula such as "~ a + b" with `data`, `subset` and `env` as in `lm`.

    Other Parameters:
        reverse (bool): For means: whether to subtract the other way.
        labels (Sequence[str]): For data: the variables' names. It also takes `main`, `col`, `bg`,
            `pch` and `cex`.

    Returns:
        An `EmmGrid` with a row for each pair in each group, or the Figure.

    >>> from rlinreg import data, emmeans, lm, pairs, summary
    >>> means = emmeans(lm("weight ~ group", data("PlantGrowth")), "group")
    >>> summary(pairs(means))["p.value"].round(3).tolist()
    [0.391, 0.198, 0.012]
    """
    raise NoMethod(means)


@register(pairs, Means)
def _pairs(means: Means, reverse: bool = False, **options: Any) -> EmmGrid:
    if "method" in options:
        raise RlinregError("pairs() takes no method. Call contrast() for another.")
    method = "revpairwise" if checks.flag("reverse", reverse) else "pairwise"
    return contrast(means, method, **options)


def _crossed(grid: EmmGrid, methods: Any, settings: dict[str, Any]) -> EmmGrid:
    """Contrast the levels of one variable after another."""
    variables, result = grid.primary, grid
    if isinstance(methods, Mapping):
        methods = [methods.get(variable) for variable in variables]
    methods = list(methods) if isinstance(methods, list | tuple) else [methods]
    methods *= len(variables) if len(methods) == 1 else 1
    if len(methods) != len(variables) or any(each is None for each in methods):
        raise RlinregError(
            f"interaction needs one method, or one for each of {listing(variables)}."
        )
    names = [
        f"{variable}_{method if isinstance(method, str) else 'custom'}"
        for variable, method in zip(variables, methods, strict=True)
    ]
    # Each step's contrasts change fastest, and in the end the first variable's must.
    for variable, method, name in [*zip(variables, methods, names, strict=True)][::-1]:
        others = tuple(each for each in result.labels if each != variable)
        kept = sorted(others, key=lambda each: (each in grid.by, each not in names))
        result = _combined(replace(result, by=tuple(kept)), method, name, settings)
    labels = {name: result.labels[name] for name in (*names, *grid.by)}
    options = result.options._replace(adjust="none")
    return replace(result, labels=labels, by=grid.by, options=options, pairs_by=None)


def _combined(grid: EmmGrid, method: Any, name: str, settings: dict[str, Any]) -> EmmGrid:
    groups = grid.groups
    families = _families(grid, method, settings)
    rows = np.column_stack([grid.linfct, grid.offsets])
    parts = [_times(f.multipliers, rows[group]) for f, group in zip(families, groups, strict=True)]
    combined = np.concatenate(parts)
    firsts = np.repeat([group[0] for group in groups], [len(part) for part in parts])
    labels = {name: np.array([each for f in families for each in f.names], dtype=object)}
    are_differences = all(sum_to_zero(f.multipliers) for f in families)
    old = grid.options
    return replace(
        grid,
        labels=labels | {each: grid.labels[each][firsts] for each in grid.by},
        linfct=combined[:, :-1],
        offsets=combined[:, -1],
        column="estimate",
        options=Options((False, True), old.level, families[0].adjust, old.type, df=old.df),
        scale=grid.scale and grid.scale.of_contrasts(are_differences),
        pairs_by=frozenset(grid.by) if families[0].is_pairwise else None,
    )


def sum_to_zero(rows: Floats) -> bool:
    return bool((np.abs(rows.sum(axis=1)) <= 1e-9 * np.abs(rows).sum(axis=1)).all())


def _times(multipliers: Floats, rows: Floats) -> Floats:
    """A row that is not known spoils only the contrasts that use it. What cancels is exactly 0."""
    is_unknown, known = np.isnan(rows).any(axis=1), np.nan_to_num(rows)
    product = multipliers @ known
    product[np.abs(product) <= _ROUNDING * (np.abs(multipliers) @ np.abs(known))] = 0
    product[multipliers[:, is_unknown].any(axis=1)] = np.nan
    return product


def _families(grid: EmmGrid, method: Any, settings: dict[str, Any]) -> list[Contrasts]:
    """The contrasts of each group. Groups have the same levels, unless a factor is nested."""
    names = mean_names({name: grid.labels[name] for name in grid.primary})
    texts = zip(*(as_texts(grid.labels[name]) for name in grid.primary), strict=True)
    plain, groups = [" ".join(row) for row in texts], grid.groups
    spellings = [([names[at] for at in group], [plain[at] for at in group]) for group in groups]
    if isinstance(method, str):
        _check_size(method, max(map(len, groups)), len(groups), grid.linfct.shape[1])
        return [named_contrasts(method, *each, settings) for each in spellings]
    if settings:
        raise RlinregError(f"Your own contrasts take no {next(iter(settings))}.")
    return [_own_contrasts(method, *each) for each in spellings]


def _check_size(method: str, means: int, groups: int, width: int) -> None:
    is_pairwise = checks.choice("method", method, SCHEMES) in ("pairwise", "revpairwise", "tukey")
    count = means * (means - 1) // 2 if is_pairwise else means
    if count * max(means, groups * width) > MOST_NUMBERS:
        raise LimitError(
            f"{count * groups:,} contrasts of {means:,} means pass the limit of {MOST_NUMBERS:,} "
            "numbers. Compare fewer levels, by choosing them with at=."
        )


def _own_contrasts(given: Any, levels: list[str], plain: list[str]) -> Contrasts:
    wanted = f"{len(levels)} multipliers for each contrast, one for each of {listing(levels)}"
    if isinstance(given, list | tuple):
        named = [(as_r_text(each), each) for each in given]
    elif isinstance(given, Mapping | pd.DataFrame):
        named = [(str(name), each) for name, each in given.items()]
    else:
        raise checks.refusal("method", f"a name such as 'pairwise', or a dict of {wanted}", given)
    rows = [
        checks.finite_array("method", in_order(name, each, plain, levels), wanted)
        for name, each in named
    ]
    if not rows or any(len(row) != len(levels) for row in rows):
        raise RlinregError(f'method must give {wanted}, as in {{"name": [1, -1, ...]}}.')
    return Contrasts([name for name, _ in named], np.array(rows))

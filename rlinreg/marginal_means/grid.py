"""Labelled linear functions of a fit's coefficients: marginal means, trends or their contrasts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import qr

from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.display.layout import Block
from rlinreg.display.markup import Printout
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.inference.covariances.given import given_root
from rlinreg.inference.estimates import is_rank_deficient, over_all_coefficients, usual_df
from rlinreg.interface.generics import summary
from rlinreg.interface.hooks import (
    Tested,
    contrast_df,
    covariance_root,
    estimates,
    joint_df,
    residual_scale,
    solution,
)
from rlinreg.interface.model import Model
from rlinreg.linalg.least_squares import TOLERANCE, Solution
from rlinreg.marginal_means.labels import as_list
from rlinreg.marginal_means.options import Options
from rlinreg.marginal_means.scales import Scale
from rlinreg.marginal_means.steps import undone
from rlinreg.porting import public, with_field_hints

if TYPE_CHECKING:
    from rlinreg.marginal_means.table import MeansTable


class Basis(NamedTuple):
    """Coefficients with 0 for the aliased, and a root of their covariance.

    Only a fit that has aliased coefficients leaves its `solution`, which says what is estimable.
    `df` is the degrees of freedom or, if they differ by contrast, the fit that gives them.
    """

    coefficients: Floats
    root: Floats
    solution: Solution | None = None
    df: float | Model = np.inf

    @classmethod
    def of(cls, fit: Model, covariance: Floats | None, function: Tested) -> "Basis":
        """`covariance` replaces the fit's own. The degrees of freedom are the `function`'s."""
        if covariance is None:
            root = residual_scale(fit) * covariance_root(fit)
        else:
            root = given_root(covariance)
        df = usual_df(fit, function)
        return cls(
            np.nan_to_num(estimates(fit)),
            over_all_coefficients(fit, root),
            solution(fit) if is_rank_deficient(fit) else None,
            fit if isinstance(df, np.ndarray) else df,
        )

    def is_estimable(self, linfct: Floats) -> Mask:
        known = np.isfinite(linfct.sum(axis=1))
        return known & self.solution.estimable(linfct, TOLERANCE) if self.solution else known

    def estimates(self, linfct: Floats, offsets: Floats) -> Floats:
        return np.where(self.is_estimable(linfct), linfct @ self.coefficients + offsets, np.nan)


class Means(Printout):
    """An `EmmList` if the formula of `emmeans` has a left side, and else an `EmmGrid`.

    A type checker cannot read the formula, so it is shown the fields of both.
    """

    if TYPE_CHECKING:
        linfct: Floats
        emmeans: "EmmGrid"
        emtrends: "EmmGrid"
        contrasts: "EmmGrid"

        def __getitem__(self, key: int | str) -> "EmmGrid": ...
        def __iter__(self) -> Iterator["EmmGrid"]: ...
        def __len__(self) -> int: ...


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class EmmGrid(Means):
    """What `emmeans`, `emtrends` and `contrast` return. `summary` makes a DataFrame of it.

    `linfct` has each row's multipliers of the fit's coefficients.
    """

    labels: dict[str, Any]
    by: tuple[str, ...]
    linfct: Floats
    offsets: Floats
    basis: Basis
    column: str
    options: Options
    averaged: tuple[str, ...]
    scale: Scale | None
    notes: tuple[str, ...] = ()
    # For slopes of a linear predictor that is not on the response's scale, the name of its own.
    slope_scale: str = ""
    # For contrasts: the groups within which they are all the pairs, and the variables compared.
    pairs_by: frozenset[str] | None = None
    term: str = ""

    def __len__(self) -> int:
        return len(self.linfct)

    @public
    def summary(self, **options: Any) -> "MeansTable":
        """The same as `summary(means)`."""
        return summary(self, **options)

    def _blocks(self) -> list[Block]:
        return self.summary()._blocks()

    @cached_property
    def is_estimable(self) -> Mask:
        return self.basis.is_estimable(self.linfct)

    @cached_property
    def estimates(self) -> Floats:
        return self.basis.estimates(self.linfct, self.offsets)

    @cached_property
    def dfs(self) -> Floats:
        """Each row's degrees of freedom, with NaN where it cannot be estimated."""
        source, dfs = self.options.df or self.basis.df, np.full(len(self), np.nan)
        known = self.is_estimable
        dfs[known] = (
            contrast_df(source, self.linfct[known]) if isinstance(source, Model) else source
        )
        return dfs

    @property
    def is_asymptotic(self) -> bool:
        return (self.options.df or self.basis.df) == np.inf

    def joint_df(self, rows: Integers, rank: int) -> float:
        """The denominator's degrees of freedom in the test of some rows, which have that rank."""
        source = self.options.df or self.basis.df
        if not isinstance(source, Model):
            return source
        independent = np.sort(qr(self.root[rows].T, mode="r", pivoting=True)[1][:rank])
        return joint_df(source, self.linfct[rows[independent]]) if rank else np.nan

    def check_type(self) -> None:
        if self.options.type == "response" and self.slope_scale:
            raise RlinregError(
                f"These are slopes on the {self.slope_scale} scale, and a slope cannot be "
                'back-transformed. For those of the response, pass regrid="response" to emtrends().'
            )

    @property
    def back_transformation(self) -> Scale | None:
        """The scale that is undone, if results are to be shown on that of the response."""
        self.check_type()
        is_wanted = self.options.type == "response"
        return self.scale if is_wanted and self.scale and self.scale.invertible() else None

    def on_shown_scale(self, values: Floats, estimates: Floats | None = None) -> Floats:
        """Values of the linear predictor. The ends of intervals come with their `estimates`."""
        back = self.back_transformation
        steps = back.invertible() if back else ()
        return undone(steps, values, values if estimates is None else estimates).copy()

    @property
    def root(self) -> Floats:
        """Times its transpose, the covariance of the estimates."""
        return np.where(self.is_estimable[:, None], self.linfct @ self.basis.root, np.nan)

    @property
    def primary(self) -> list[str]:
        """The variables whose levels are compared."""
        return [name for name in self.labels if name not in self.by]

    @property
    def groups(self) -> list[Integers]:
        return groups_of([self.labels[name] for name in self.by], len(self))

    def find(self, argument: str, names: Any) -> tuple[str, ...]:
        listed = as_list(names)
        for name in listed:
            if not isinstance(name, str) or name not in self.labels:
                advice = (
                    suggestion(str(name), self.labels) or f" They are of {listing(self.labels)}."
                )
                raise RlinregError(
                    f"{argument} names {listing([name])}, which the means lack.{advice}"
                )
        return tuple(dict.fromkeys(listed))

    def changed(self, function: str, given: Mapping[str, Any]) -> "EmmGrid":
        """With other options. As in R, `by=None` makes all the rows one group."""
        options = dict(given)
        by = options.pop("by", self.by)
        by = () if by is None else self.find("by", by)
        return replace(self, by=by, options=self.options.changed(function, options, "by"))


def groups_of(columns: list[Any], rows: int) -> list[Integers]:
    """The rows that share each combination of labels, with the first column changing fastest."""
    if not columns:
        return [np.arange(rows)]
    codes = np.array([pd.factorize(column)[0] for column in columns])
    order = np.lexsort(codes)
    return np.split(order, 1 + np.flatnonzero(np.diff(codes[:, order]).any(axis=0)))


@dataclass(frozen=True, eq=False, repr=False)
class EmmList(Means):
    """Means with their contrasts, as the fields `emmeans` (or `emtrends`) and `contrasts`."""

    _parts: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        parts = vars(self).get("_parts", {})
        if name not in parts:
            raise AttributeError(f"There is no part {name!r}. The parts are {listing(parts)}.")
        return parts[name]

    def __getitem__(self, key: int | str) -> Any:
        return self._parts[key] if isinstance(key, str) else [*self][key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._parts.values())

    def _blocks(self) -> list[Block]:
        parts = self._parts.items()
        return [block for name, part in parts for block in (f"${name}", *part._blocks(), "")]

    def _mapped(self, function: Any, *arguments: Any, **options: Any) -> "EmmList":
        return EmmList({n: function(p, *arguments, **options) for n, p in self._parts.items()})

"""`glht`: simultaneous tests and intervals for linear hypotheses, after R's multcomp package."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, cast, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.broom.tidy import tidy
from rlinreg.display.columns import coefficient_blocks
from rlinreg.display.layout import MODEL_DIGITS, Block, Grid, as_labels, with_notes
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_number, format_numbers
from rlinreg.display.tables import PrintedTable
from rlinreg.errors import RlinregError, counted, listing
from rlinreg.inference.covariances.given import annotated_covariance
from rlinreg.inference.estimates import confint, require_residual_df, require_tests
from rlinreg.inference.estimates import vcov as generic_vcov
from rlinreg.inference.restrictions import read_restrictions
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import coef, plot, summary
from rlinreg.interface.hooks import coefficient_names
from rlinreg.interface.model import Model
from rlinreg.marginal_means.grid import Basis, EmmGrid
from rlinreg.marginal_means.hypotheses import Comparisons, Hypotheses, read_hypotheses
from rlinreg.marginal_means.multiplicity.p_values import Method
from rlinreg.marginal_means.multiplicity.pairwise import Alternative
from rlinreg.marginal_means.options import Options
from rlinreg.marginal_means.summary import Inference, test
from rlinreg.plots.intervals import Intervals, plot_intervals
from rlinreg.porting import public, with_field_hints

Adjustment = Literal["single-step", Method]
Test = Literal[Adjustment, "univariate", "F", "Chisq"]

# By the side of the alternative: 0, 1 or -1.
_ALTERNATIVES: tuple[Alternative, ...] = ("two.sided", "greater", "less")
_SIGNS = ("==", "<=", ">=")
_P_HEADINGS = ("Pr(>|{}|)", "Pr(>{})", "Pr(<{})")


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class Glht(Printout):
    """What `glht` returns. `linfct` has each hypothesis's multipliers of the coefficients."""

    linfct: pd.DataFrame
    rhs: Floats
    alternative: Alternative
    _grid: EmmGrid
    _kinds: str
    _call: str

    @property
    def coefficients(self) -> pd.Series:
        return pd.Series(self._grid.estimates.copy(), self.linfct.index)

    def summary(self, test: Test = "single-step") -> "GlhtSummary":
        """The same as `summary(hypotheses, test)`."""
        method = checks.choice("test", test, get_args(Test))
        is_joint = method in ("F", "Chisq")
        inference = self._inference("none" if is_joint else method)
        t = ratio(inference.estimates - self.rhs, inference.errors)
        labelled = partial(pd.Series, index=self.linfct.index)
        errors, p = labelled(inference.errors), labelled(inference.p_values(t))
        tests = Tests(self.coefficients, errors, labelled(t), p, method)
        return GlhtSummary(tests, self._joint_test(method) if is_joint else None, self)

    def _inference(self, method: str) -> Inference:
        adjust = {"single-step": "mvt", "univariate": "none"}.get(method, method)
        return Inference.of(self._grid.changed("glht", {"adjust": adjust}))

    def _joint_test(self, kind: str) -> pd.DataFrame:
        joint = test(self._grid, joint=True, df=math.inf if kind == "Chisq" else None)
        rank, df, f, p = joint.iloc[0]
        if kind == "Chisq" or df == math.inf:
            return pd.DataFrame({"Chisq": f * rank, "DF": rank, "Pr(>Chisq)": p}, [1])
        return pd.DataFrame({"F": f, "DF1": rank, "DF2": df, "Pr(>F)": p}, [1])

    def _heading(self, title: str, has_call: bool = True) -> list[Block]:
        kinds = [f"Multiple Comparisons of Means: {self._kinds} Contrasts\n\n"] * bool(self._kinds)
        return [f"\n\t {title}\n", *kinds, *[f"Fit: {self._call}\n"] * has_call]

    def _statements(self) -> list[str]:
        sign, labels = _SIGNS[self._grid.options.side], self.linfct.index
        return [f"{a} {sign} {format_number(b, 15)}" for a, b in zip(labels, self.rhs, strict=True)]

    def _notes(self, method: str) -> tuple[str, ...]:
        note = "R simulates the single-step method, so its last digits may differ."
        return self._grid.notes + (note,) * (method == "single-step" and len(self.rhs) > 2)

    def _blocks(self) -> list[Block]:
        cells = format_numbers(self._grid.estimates, MODEL_DIGITS)
        table = Grid(self._statements(), ["Estimate"], [cells])
        return [*self._heading("General Linear Hypotheses", False), "Linear Hypotheses:", table, ""]


class Tests(NamedTuple):
    coefficients: pd.Series
    sigma: pd.Series
    tstat: pd.Series
    pvalues: pd.Series
    type: str


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class GlhtSummary(Printout):
    """`test` has a test of each hypothesis, and `joint` any F or chi-squared test of them all."""

    test: Tests
    joint: pd.DataFrame | None
    _of: Glht

    def _blocks(self) -> list[Block]:
        of, method = self._of, self.test.type
        if self.joint is not None:
            cells = [format_numbers(column, MODEL_DIGITS) for _, column in self.joint.items()]
            table = Grid(["1"], as_labels(self.joint.columns), cells)
            return with_notes([*of._blocks(), "Global Test:", table], of._notes(method))
        letter = "z" if of._grid.is_asymptotic else "t"
        p_heading = _P_HEADINGS[of._grid.options.side].format(letter)
        headings = ["Estimate", "Std. Error", f"{letter} value", p_heading]
        numbers = np.column_stack(self.test[:4])
        printout = [
            *of._heading("Simultaneous Tests for General Linear Hypotheses"),
            "Linear Hypotheses:",
            *coefficient_blocks(of._statements(), headings, numbers, MODEL_DIGITS),
            "(Univariate p values reported)"
            if method == "univariate"
            else f"(Adjusted p values reported -- {method} method)",
            "",
        ]
        return with_notes(printout, of._notes(method))


class GlhtIntervals(PrintedTable):
    """`calpha` is the multiplier of each standard error."""

    _metadata = ["notes", "calpha", "_title", "_of"]  # noqa: RUF012 (pandas pickles these)
    calpha: Floats
    _title: str
    _of: Glht

    @property
    def confint(self) -> pd.DataFrame:
        """The plain table, under its name in R."""
        return pd.DataFrame(self)

    def _has_r_shape(self) -> bool:
        return self.index.equals(self._of.linfct.index) and super()._has_r_shape()

    def _printout(self, values: Floats) -> list[Block]:
        cells = np.reshape(_with_four_decimals(values.T.ravel()), values.T.shape).tolist()
        # R aligns this table to the left.
        headings = [name.ljust(len(cells[0][0])) for name in as_labels(self.columns)]
        cells = [[c.ljust(len(h)) for c in each] for h, each in zip(headings, cells, strict=True)]
        quantiles = ", ".join(dict.fromkeys(format_number(round(q, 4)) for q in self.calpha))
        return [
            *self._of._heading("Simultaneous Confidence Intervals"),
            f"Quantile = {quantiles}\n{self._title}\n \n\nLinear Hypotheses:",
            Grid(self._of._statements(), headings, cells),
            *[""] * (not self.notes),
        ]


def _with_four_decimals(values: Floats) -> list[str]:
    """Or with more, if the smallest value needs them."""
    cells = format_numbers(values, MODEL_DIGITS)
    if max(len(cell.partition(".")[2]) for cell in cells) < 4 and "e" not in "".join(cells):
        cells = [f"{value:.4f}".replace("inf", "Inf") for value in values]
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]


@generic
def glht(
    fit: Model,
    linfct: Any = None,
    alternative: Alternative | None = None,
    rhs: Any = None,
    *,
    vcov: Any = None,
    vcov_: Any = None,
    df: float | None = None,
) -> Glht:
    """Linear hypotheses, for simultaneous tests and intervals: multcomp's `glht`.

    `summary` takes `test=adjusted("holm")`, `univariate()`, `Ftest()` or `Chisqtest()`. `confint`
    takes `level`, and `calpha=univariate_calpha()` or a number. By default both use the
    multivariate t. `coef`, `vcov`, `tidy` and `plot` take the result too.

    Args:
        fit: A fit with valid tests.
        linfct: The result of `mcp`, equations such as "wt - hp <= 0", or a matrix with a row for
            each hypothesis. A DataFrame's columns are matched to the coefficients by label, and a
            dict names its equations or rows. By default, every coefficient.
        alternative: "two.sided", or "less" or "greater", as the equations' >= or <= also says.
        rhs: The values that are tested: one, or one for each hypothesis. By default 0.
        vcov: Another covariance, as in `coeftest`. It is also spelled `vcov_`.
        df: Degrees of freedom in place of those of `coeftest`. 0 gives z tests.

    Returns:
        The hypotheses with their estimates, which print as R's do.

    >>> from rlinreg import aov, data, glht, mcp, summary
    >>> fit = aov("weight ~ group", data("PlantGrowth"))
    >>> summary(glht(fit, mcp(group="Dunnett"))).test.pvalues.round(3).to_dict()
    {'trt1 - ctrl': 0.323, 'trt2 - ctrl': 0.153}
    """
    require_tests(fit)
    require_residual_df(fit)
    names = coefficient_names(fit).tolist()
    if isinstance(linfct, Comparisons):
        parts = linfct.of(fit)
    else:
        every = pd.DataFrame(np.eye(len(names)), names) if linfct is None else linfct
        parts = [read_hypotheses(every, names)]
    contrasts = [label for part in parts for label in part.labels]
    terms = [part.factor for part in parts for _ in part.labels]
    pairs = zip(terms, contrasts, strict=True)
    labels = [f"{term}: {each}" for term, each in pairs] if len(parts) > 1 else contrasts
    rows = np.vstack([part.rows for part in parts])
    table = pd.DataFrame(rows[:, :-1], labels, names, copy=True)
    nulls, side = _nulls(table, rows[:, -1], rhs), _side(parts, alternative)
    covariance, _, notes = annotated_covariance(fit, vcov, vcov_)
    basis = Basis.of(fit, covariance, "coeftest")
    if df is None and basis.df != math.inf and fit.call.fitter.name not in ("lm", "aov", "linreg"):
        notes += ("these have the model's degrees of freedom. R's are z tests, as with df=0.",)
    is_z = pd.api.types.is_number(df) and df == 0
    options = Options(side=side, null=nulls).changed("glht", {"df": math.inf if is_z else df})
    columns = ({"term": terms} if terms[0] else {}) | {"contrast": contrasts}
    grid = EmmGrid(
        labels={name: np.array(each, dtype=object) for name, each in columns.items()},
        by=(),
        linfct=rows[:, :-1],
        offsets=np.zeros(len(rows)),
        basis=basis,
        column="estimate",
        options=options,
        averaged=(),
        scale=None,
        notes=notes,
    )
    if empty := [label for label, row in zip(labels, rows, strict=True) if not row[:-1].any()]:
        raise RlinregError(
            f"Hypothesis {listing(empty)} involves no coefficient. A level that is a "
            "number needs backticks, as in `2` - `1` = 0."
        )
    if not grid.is_estimable.all():
        raise RlinregError(
            f"{listing(table.index[~grid.is_estimable])} cannot be estimated, since the fit has "
            "aliased coefficients. Leave out those hypotheses, or the terms that are aliased."
        )
    kinds = ", ".join(dict.fromkeys(part.kind for part in parts))
    return Glht(table, nulls, _ALTERNATIVES[side], grid, kinds, str(fit.call))


def _nulls(linfct: pd.DataFrame, written: Floats, rhs: Any) -> Floats:
    if rhs is None:
        return written
    if written.any():
        raise RlinregError("The equations have their own right-hand sides. Leave out rhs.")
    if not isinstance(rhs, pd.Series) or rhs.index.inferred_type != "string":
        rhs = checks.finite_array("rhs", rhs, f"a number, or {counted(len(linfct), 'number')}")
        rhs = rhs.repeat(len(linfct)) if len(rhs) == 1 else rhs
    return read_restrictions(linfct, rhs, [*linfct.columns])[:, -1]


def _side(parts: list[Hypotheses], alternative: Any) -> int:
    places = {_SIGNS.index(sign) for part in parts for sign in part.signs}
    if alternative is not None:
        places.add(_ALTERNATIVES.index(checks.choice("alternative", alternative, _ALTERNATIVES)))
    if len(places) > 1:
        raise RlinregError('The hypotheses need one alternative: <= is "greater", and >= "less".')
    return (0, 1, -1)[max(places, default=0)]


@register(confint, Glht)
def _confint(x: Glht, *, level: float = 0.95, calpha: float | str = "single-step") -> GlhtIntervals:
    level, side = checks.proportion("level", level), x._grid.options.side
    if isinstance(calpha, str):
        inference = x._inference(checks.choice("calpha", calpha, ("single-step", "univariate")))
        margins = inference.margins(level)
    else:
        inference = x._inference("none")
        margins = checks.positive("calpha", calpha) * inference.errors
    estimates = inference.estimates
    table = GlhtIntervals(
        {
            "Estimate": estimates,
            "lwr": -np.inf if side < 0 else estimates - margins,
            "upr": np.inf if side > 0 else estimates + margins,
        },
        x.linfct.index,
    )
    # R gives the quantile of a lower bound with its sign.
    table.calpha = ratio(margins, inference.errors) * (-1 if side > 0 else 1)
    scope = "" if calpha == "univariate" else "family-wise "
    table._title, table._of = f"{format_number(100 * level)}% {scope}confidence level", x
    return table.noting(*x._notes(str(calpha)))


@register(tidy, Glht, GlhtSummary)
def _tidy(x: Glht | GlhtSummary, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
    result = x.summary() if isinstance(x, Glht) else x
    if result.joint is not None:
        raise RlinregError("tidy() takes tests of each hypothesis. The joint test is in .joint.")
    of, (estimates, errors, t, p, method) = result._of, result.test
    is_adjusted = method not in ("univariate", "none")
    numbers = {"null.value": of.rhs, "estimate": estimates, "std.error": errors}
    if checks.flag("conf_int", conf_int):
        ends = _confint(of, level=conf_level, calpha="single-step" if is_adjusted else "univariate")
        numbers |= {"conf.low": ends["lwr"], "conf.high": ends["upr"]}
    numbers |= {"statistic": t, "adj.p.value" if is_adjusted else "p.value": p}
    return pd.DataFrame(of._grid.labels | {k: np.asarray(v) for k, v in numbers.items()})


@register(tidy, GlhtIntervals)
def _tidy_intervals(x: GlhtIntervals) -> pd.DataFrame:
    numbers = zip(["estimate", "conf.low", "conf.high"], x.to_numpy().T, strict=True)
    return pd.DataFrame(x._of._grid.labels | dict(numbers))


@register(plot, GlhtIntervals)
def _plot(
    x: GlhtIntervals,
    *,
    main: str | None = None,
    xlab: str = "Linear Function",
    ylab: str = "",
    col: Any = None,
    ax: Any = None,
) -> Any:
    nulls, title = np.unique(x._of.rhs), x._title if main is None else main
    null = nulls[0] if len(nulls) == 1 else None
    panel = Intervals(as_labels(x.index), x.to_numpy().T, title, xlab, ylab, null)
    return plot_intervals([panel], ax, col)


@register(generic_vcov, Glht)
def _vcov(x: Glht) -> pd.DataFrame:
    return generic_vcov(x._grid).set_axis(x.linfct.index).set_axis(x.linfct.index, axis=1)


register(summary, Glht)(Glht.summary)
register(coef, Glht)(lambda x: x.coefficients)
register(coef, GlhtSummary)(lambda x: x.test.coefficients)
register(plot, Glht)(lambda x, **options: plot(_confint(x), **options))
register(plot, GlhtSummary)(lambda x, **options: plot(x._of, **options))
register(confint, GlhtSummary)(lambda x, **options: confint(x._of, **options))


@public
def adjusted(type: Adjustment = "single-step") -> Adjustment:
    """Adjusted p-values, as the `test` of a `glht`'s summary: multcomp's `adjusted`.

    Args:
        type: "single-step", by the multivariate t, or a method of `pairwise_t_test`.

    Returns:
        The method's name.

    >>> adjusted("holm")
    'holm'
    """
    return cast(Adjustment, checks.choice("type", type, get_args(Adjustment)))


@public
def univariate() -> Literal["univariate"]:
    """No adjustment, as the `test` of a `glht`'s summary: multcomp's `univariate`.

    Returns:
        The method's name.

    >>> univariate()
    'univariate'
    """
    return "univariate"


@public
def univariate_calpha() -> Literal["univariate"]:
    """No adjustment, as the `calpha` of a `glht`'s intervals: multcomp's `univariate_calpha`.

    Returns:
        The method's name.

    >>> univariate_calpha()
    'univariate'
    """
    return "univariate"


@public
def Ftest() -> Literal["F"]:
    """One F test of all the hypotheses, as the `test` of a `glht`'s summary: multcomp's `Ftest`.

    Returns:
        The test's name. A model with z tests gets the chi-squared test.

    >>> Ftest()
    'F'
    """
    return "F"


@public
def Chisqtest() -> Literal["Chisq"]:
    """As `Ftest`, but by chi-squared: multcomp's `Chisqtest`.

    Returns:
        The test's name.

    >>> Chisqtest()
    'Chisq'
    """
    return "Chisq"

"""From a model's rows to its likelihood, and from that to the estimates that users know."""

import math
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, Integers
from rlinreg.design.pieces import augmented, linear_predictor
from rlinreg.errors import DataError, LimitError, RlinregError, listing
from rlinreg.fitting.call import Call
from rlinreg.fitting.preparation import Prepared
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.formula.syntax import ONE
from rlinreg.frame.collation import sort_key
from rlinreg.frame.factors import as_factor
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.model_frame import FrameSpec, ModelFrame
from rlinreg.frame.values import CODED, INSTANTS, Kind, Value
from rlinreg.limits import CELLS
from rlinreg.linalg.dense import solve_upper
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.models.gls.correlations import Autoregressive, Exchangeable, Independent
from rlinreg.models.gls.likelihood import Likelihood
from rlinreg.models.gls.structures import FITTED, Structure
from rlinreg.rows.frames import FrameMaker

_MOST_STRATA = 1000


def with_variables(call: Call) -> Call:
    """The call with its structures' variables as extras of the frame."""
    per_row = {key: node for key, node in call.per_row.items() if key in call.fitter.per_row}
    for role, key in ("correlation", "group"), ("weights", "stratum"):
        covariate, cells = call.options[role].sides if call.options[role] else (ONE, [])
        per_row |= {f"{key} {at}": node for at, node in enumerate(cells)}
        if covariate.text not in ("1", FITTED):
            per_row[f"{key} covariate"] = covariate
    return call.but(per_row=per_row)


class Problem:
    """`order` sorts the rows by group and time. `slopes` has the known ones, and NaN for others.

    `coefficients` give the fitted values on which a variance may depend. The default is `lm`'s.
    """

    def __init__(self, model: Prepared, coefficients: Floats | None = None) -> None:
        self.model, self.frame, options = model, model.rows.whole("gls()"), model.call.options
        self.plain = plain = least_squares(reduce_rows(model).triangle, model.tolerances)
        rows, rank, self.weights = self.frame.size, len(plain.kept), options["weights"]
        if rows * rank > CELLS:
            raise LimitError(f"gls() holds the whole design, whose limit is {CELLS:,} numbers.")
        if plain.rss <= 1e-29 * plain.effects @ plain.effects:
            raise DataError("The terms fit the response exactly, so it has no errors to model.")
        self.order, strata, self.slopes = np.arange(rows), np.zeros(rows, np.intp), pd.Series([0.0])
        self.correlation, self.notes, u = Independent(), list[str](), 0.0
        if asked := options["correlation"]:
            self.correlation = self._correlation(asked, self.frame)
            u = self.correlation.parameter(asked.value) if asked.fixed else math.nan
        if self.weights:
            self.slopes, strata = self._strata(self.weights, self.frame)
        basis = np.zeros((model.design.width + 1, rank + 1))
        basis[plain.kept, :-1] = plain.covariance_root
        basis[:, -1] = np.append(-plain.effective, 1) / math.sqrt(plain.rss)
        columns = augmented(model.design, self.frame).times(basis).T.take(self.order, axis=1)
        covariate = self.covariate(plain.effective if coefficients is None else coefficients)
        # In this unit, the slopes do not depend on the covariate's.
        self.unit = float(np.ptp(covariate)) or float(np.abs(covariate).max()) or 1.0
        known = np.append(u, self.slopes.to_numpy() * self.unit)
        if (np.abs(known[1:]) > 200).any():
            raise DataError(f"Under {self.weights}, the variances are too unequal to be computed.")
        counted = rows - rank * (options["method"] == "REML")
        self.likelihood = Likelihood(
            columns, self.correlation, strata, covariate / self.unit, known, counted
        )

    def _correlation(self, asked: Structure, frame: ModelFrame) -> Independent:
        groups, is_serial = _cells(frame, "group"), asked.kind == "corAR1"
        time = _covariate(frame, "group", asked) if is_serial else None
        self.order = np.lexsort([groups] if time is None else [time, groups])
        is_later = np.diff(groups[self.order], prepend=-1) == 0
        if not is_later.any():
            raise DataError(f"Each group of {asked} has one row, so nothing is correlated.")
        if not is_serial:
            return Exchangeable(np.flatnonzero(~is_later), frame.size)
        times = _positions(self.model, frame) if time is None else time
        gaps = np.diff(times[self.order], prepend=0.0) * is_later
        if (gaps % 1).any() or not gaps[is_later].all():
            raise DataError(
                f"The times in {asked} must be whole numbers that differ within a group. Count "
                'time in a smaller unit, or name the groups, as in form="~ year | firm".'
            )
        is_regular = gaps.max() == 1 and (np.diff(self.order)[is_later[1:]] > 0).all()
        if time is None and not is_regular:
            self.notes.append("A row with a missing value leaves a gap in time. R closes it.")
        elif gaps[is_later].min() > 1 and not (asked.value or asked.fixed):
            self.notes.append("No two times are 1 apart, so R cannot move from its Phi of 0.")
        return Autoregressive(gaps, "Phi" if is_regular or time is None else "Phi1")

    def _strata(self, asked: Structure, frame: ModelFrame) -> tuple[pd.Series, Integers]:
        # As in R, the strata come in the order in which they appear, once the groups are sorted.
        cells, variables = _cells(frame, "stratum"), _variables(frame, "stratum")
        keys = [_ranks(each) for each in _variables(frame, "group")[::-1] if variables]
        rows = np.lexsort(keys) if keys else np.arange(frame.size)
        firsts = rows[np.sort(np.unique(cells[rows], return_index=True)[1])]
        if len(firsts) > _MOST_STRATA:
            raise LimitError(f"{asked} has {len(firsts):,} strata, past the limit of 1,000.")
        factors = [as_factor(each.take(firsts)) for each in variables]
        names = ["*".join(f.labels[f.data[at]] for f in factors) for at in range(len(firsts))]
        fixed = 0.5 if asked.kind == "varFixed" else asked.fixed
        named = [key for each in (asked.value, fixed) if isinstance(each, dict) for key in each]
        if strays := [name for name in named if name not in names]:
            raise RlinregError(f"{asked} has no stratum {listing(strays)}, only {listing(names)}.")
        slopes = pd.Series(fixed, names, dtype=float)
        if asked.kind == "varIdent":
            others = [name for name in names if name not in named]
            if not others or isinstance(fixed, float) or (slopes <= 0).any():
                raise RlinregError(f"{asked} takes positive ratios by stratum, for all but one.")
            slopes = slopes.transform(np.log)
            slopes[others[0]] = 0.0
        return slopes, np.argsort(cells[firsts])[cells][self.order]

    def covariate(self, coefficients: Floats) -> Floats:
        """What the log of each row's standard deviation is a multiple of."""
        asked = self.weights
        if not asked or asked.kind == "varIdent":
            return np.ones(self.frame.size)
        values = _covariate(self.frame, "stratum", asked)
        if values is None:
            values = linear_predictor(self.model.design, coefficients, self.frame)
        if asked.kind != "varExp" and not values.all():
            raise DataError(f"The covariate of {asked} is 0 in some rows. Use varExp().")
        return (values if asked.kind == "varExp" else np.log(np.abs(values)))[self.order]

    def solution(self, parameters: Floats) -> LeastSquares:
        upper, plain = self.likelihood.factor(parameters), self.plain
        rows = upper[:-1, :-1] @ plain.rows
        rows[:, -1] += upper[:-1, -1] * math.sqrt(plain.rss)
        coefficients = plain.coefficients.copy()
        coefficients[plain.kept] = solve_upper(rows[:, plain.kept], rows[:, -1])
        rss = plain.rss * upper[-1, -1] ** 2
        return replace(plain, coefficients=coefficients, rss=rss, rows=rows)

    def log_sigma(self, parameters: Floats) -> float:
        variance = self.solution(parameters).rss / self.likelihood.counted
        return math.log(variance) / 2 - self.likelihood.log_deviations(parameters).mean()

    def structures(self, parameters: Floats) -> tuple[pd.Series, pd.Series]:
        """The correlation and the variance's parameters, as users know them."""
        asked, correlation, name = self.weights, self.correlation, self.correlation.name
        names, slopes = self.slopes.index.tolist(), parameters[1:] / self.unit
        if not asked or asked.kind == "varFixed":
            names, slopes = [], slopes[:0]
        elif asked.kind == "varIdent":
            slopes = np.exp(slopes)
        elif not asked.sides[1]:
            names = ["power" if asked.kind == "varPower" else "expon"]
        first = {name: correlation.coefficient(parameters[0])} if name else {}
        return pd.Series(first, dtype=float), pd.Series(slopes, names)


def _covariate(frame: ModelFrame, key: str, asked: Structure) -> Floats | None:
    value = frame.extras.get(f"{key} covariate")
    if value is None:
        return None
    if value.kind in CODED or value.data.size != frame.size:
        raise DataError(f"The covariate in {asked} must be one column of numbers, or dates.")
    # pandas holds dates as timestamps.
    is_daily = value.kind in INSTANTS[1:] and not (np.diff(value.data) % 86_400).any()
    return value.data.ravel() // 86_400 if is_daily else value.data.ravel()


def _variables(frame: ModelFrame, key: str) -> list[Value]:
    found = [each for name, each in frame.extras.items() if name.removeprefix(f"{key} ").isdigit()]
    if any(each.data.size != frame.size for each in found):
        raise DataError("After the bar, each variable must be one column, as in ~ 1 | a/b.")
    return found


def _cells(frame: ModelFrame, key: str) -> Integers:
    """A code from 0 for each combination of the variables after the bar."""
    codes = [pd.factorize(value.data.ravel())[0] for value in _variables(frame, key)]
    nested = codes or [np.zeros(frame.size, dtype=np.intp)]
    return reduce(lambda outer, inner: pd.factorize(outer * frame.size + inner)[0], nested)


def _ranks(value: Value) -> Floats | Integers:
    if value.kind is not Kind.TEXT:
        return value.data
    keys = [sort_key(label) for label in value.labels]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[value.data]


def _positions(model: Prepared, frame: ModelFrame) -> Integers:
    """Each row's place in its group, among rows that include those dropped for a missing value."""
    kept, cells = np.ones(frame.size, dtype=bool), _cells(frame, "group")
    if frame.complete is not None:
        spec = model.recipe.spec
        groups = {key: node for key, node in spec.extras.items() if key.startswith("group")}
        if not groups:
            return np.flatnonzero(frame.complete)
        spec = FrameSpec({}, extras=groups, subset=spec.subset)
        whole = FrameMaker(spec, model.call.captured, Memory(), Stage.TRAINING)(model.call.table)
        kept = frame.complete if whole.complete is None else frame.complete[whole.complete]
        cells = _cells(whole, "group")
    return np.argsort(np.argsort(cells, kind="stable"))[kept]

"""Are the instruments strong, are they needed, and do they agree with one another?"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, ratio
from rlinreg.design.specification import CodedTerm, Design
from rlinreg.design.variables import Variable
from rlinreg.diagnostics.influence import Influence
from rlinreg.formula import syntax
from rlinreg.frame.values import Kind
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.inference.wald import joint_statistic
from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import deletion_diagnostics, minimised_rss
from rlinreg.interface.model import Model
from rlinreg.models.instrumental.combined import Combined
from rlinreg.models.instrumental.fit import InstrumentalFit
from rlinreg.models.instrumental.solver import solved

# The covariance of a regression's coefficients, or None for the ordinary one.
Covariance = Callable[[Model], Floats | None]
_Test = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Auxiliary(Combined):
    title = "the regression behind a diagnostic test"


register(minimised_rss, Auxiliary)(lambda fit: fit.solution.rss)
register(deletion_diagnostics, Auxiliary)(Influence.of)


def diagnostic_tests(fit: InstrumentalFit, covariance: Covariance) -> pd.DataFrame:
    first, columns = fit.first, np.eye(fit.joint.width + 1)
    kept, endogenous = first.regressors[fit.solution.kept], first.regressors[first.endogenous]
    exogenous = kept[~np.isin(kept, endogenous)]
    excluded = first.instruments[~np.isin(first.instruments, exogenous)]
    names, tolerances = fit.joint.names, fit.with_design(fit.joint).tolerances
    tests = {}

    instruments = np.concatenate([exogenous, excluded])
    for column in endogenous:
        stage = _regression(
            fit, names[instruments], columns[:, [*instruments, column]], tolerances[instruments]
        )
        which = f" ({names[column]})" if len(endogenous) > 1 else ""
        tests[f"Weak instruments{which}"] = _f_test(stage, len(exogenous), covariance)

    unexplained = columns[:, endogenous] - first.projection[:, first.endogenous]
    control = _regression(
        fit,
        [*names[kept], *(f"residuals({name})" for name in names[endogenous])],
        np.column_stack([columns[:, kept], unexplained, columns[:, -1]]),
        np.append(tolerances[kept], np.full(len(endogenous), fit.call.tol)),
    )
    tests["Wu-Hausman"] = _f_test(control, len(kept), covariance)
    tests["Sargan"] = _sargan(fit)
    labels = ["df1", "df2", "statistic", "p-value"]
    return pd.DataFrame(list(tests.values()), list(tests), labels, dtype=float)


def diagnostic_notes(fit: InstrumentalFit) -> list[str]:
    """How R's diagnostic tests differ."""
    notes, names = [], fit.design.names[fit.solution.kept]
    if set(names.difference(fit.recipe.parts[1].design.names)) != set(fit.endogenous):
        notes.append("A regressor is endogenous by its values. R goes by the columns' names.")
    # A term with a dummy for every level stands for an intercept.
    has_dummies = any(term.dummies == set(term.variables) for term in fit.design.terms)
    if len(fit.first.instruments) > fit.rank and not (fit.design.intercept or has_dummies):
        notes.append("With no intercept, Sargan's test centres nothing. R centres its total.")
    return notes


def _regression(
    fit: InstrumentalFit, names: Sequence[str] | pd.Index, combinations: Floats, tol: Floats
) -> Auxiliary:
    """Least squares of the last combination of the fit's columns on the others."""
    solution = solved(fit.triangle, fit.triangle.unshifted() @ combinations, tol)
    to_residuals = combinations @ np.append(-solution.effective, 1)
    # One nameless matrix, so that its columns' names are the coefficients'.
    matrix = Variable(syntax.OMITTED, Kind.MATRIX, tuple(names))
    model = fit.with_design(Design(False, {"": matrix}, (CodedTerm(("",)),)))
    return Auxiliary.of(
        model, fit.tally, fit.joint, fit.triangle, solution, combinations[:, :-1], to_residuals
    )


def _f_test(regression: Auxiliary, start: int, covariance: Covariance) -> _Test:
    """Of all the columns from `start` on."""
    tested, df = np.flatnonzero(regression.solution.kept >= start), regression.df_residual
    f = float(ratio(joint_statistic(regression, tested, covariance(regression)), len(tested)))
    return len(tested), df, f, float(f_p_value(f, len(tested), df))


def _sargan(fit: InstrumentalFit) -> _Test:
    """The rows times the share of the residuals' squares that the instruments explain."""
    df = len(fit.first.instruments) - fit.rank
    if not df:
        return 0, math.nan, math.nan, math.nan
    explained = fit.first.explained @ np.append(-fit.solution.effective, 1)
    statistic = fit.triangle.observations * float(ratio(explained @ explained, fit.solution.rss))
    return df, math.nan, statistic, float(chi_squared_p_value(statistic, df))

"""`ivreg`, and the fit that it makes."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, FormulaError, counted, listing
from rlinreg.fitting.arguments import NaAction, read_formula
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.preparation import prepare
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.covariances.sandwich import has_unequal_weights
from rlinreg.inference.estimates import sigma
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.model import Regression
from rlinreg.models.instrumental.combined import Combined, joint_design
from rlinreg.models.instrumental.formula import Instruments
from rlinreg.models.instrumental.solver import FirstStage, first_stage, second_stage
from rlinreg.porting import public
from rlinreg.rows.base import OfFrame

if TYPE_CHECKING:
    from rlinreg.models.instrumental.summary import InstrumentalSummary


@dataclass(frozen=True, eq=False, repr=False)
class InstrumentalFit(Combined, Regression):
    """What `ivreg` returns.

    It has R's fields `coefficients` (or `coef`), `residuals`, `fitted_values`, `rank`, `sigma` and
    `df_residual`, and `endogenous` names the columns that were instrumented.
    """

    title = "an instrumental-variable fit"

    first: FirstStage

    if TYPE_CHECKING:

        def summary(
            self,
            vcov: Any = None,
            df: float | None = None,
            diagnostics: bool = False,
            **options: Any,
        ) -> "InstrumentalSummary": ...

    @property
    def sigma(self) -> float:
        return sigma(self)

    @property
    def endogenous(self) -> list[str]:
        return self.design.names[self.first.endogenous].tolist()


@public
def ivreg(
    formula: str,
    instruments: Any = None,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    weights: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    *,
    tol: float = 1e-7,
    env: Any = None,
) -> InstrumentalFit:
    """Fit a linear model by two-stage least squares: R's `AER::ivreg`.

    In `"y ~ x + w | z + w"`, z is the instrument for x, and the exogenous w stands on both sides.
    After the bar, a dot is the regressors, as in `"y ~ x + w | . - x + z"`.
    `data`, `subset`, `na_action`, `weights`, `offset`, `contrasts`, `tol` and `env` are as in `lm`.

    Args:
        formula: The response, the regressors, and after a bar all the instruments.
        instruments: These as a formula of their own, such as `"~ z + w"`. Without that, the table
            can come second.

    Returns:
        An `InstrumentalFit`. `summary(fit, diagnostics=True)` tests its instruments.

    >>> from rlinreg import data, ivreg
    >>> ivreg("mpg ~ wt + hp | disp + hp", data("mtcars")).coefficients.round(3).to_dict()
    {'(Intercept)': 37.308, 'wt': -3.922, 'hp': -0.031}
    """
    if data is None and not isinstance(instruments, str):
        data, instruments = instruments, None
    if instruments is not None:
        parts = read_formula("formula", formula), read_formula("instruments", instruments)
        formula = Instruments().join(parts).text
    return _IVREG.call(formula, data, locals()).fit()


def fit_two_stages(call: Call, needs_endogenous: bool = True) -> InstrumentalFit:
    model = prepare(call)
    joint, (instruments, regressors) = joint_design(model.recipe.parts[1].design, model.design)
    whole = model.with_design(joint)
    triangle, tally, *_ = reduce_rows(whole)
    first = first_stage(triangle, regressors, instruments, whole.tolerances)
    if len(first.endogenous) or needs_endogenous:
        _check_counts(model.design, first, triangle.observations)
    solution = second_stage(triangle, first, whole.tolerances)
    if len(solution.kept) < first.rank:
        raise DataError(
            f"The instruments cannot identify {listing(model.design.names[first.endogenous])}: "
            "what they predict of these is collinear, or follows from the exogenous regressors. "
            "Add an instrument that is related to them."
        )
    to_residuals = np.append(np.zeros(joint.width), 1)
    to_residuals[regressors] = -solution.effective
    return InstrumentalFit.of(
        model, tally, joint, triangle, solution, first.projection, to_residuals, first
    )


def _check_counts(design: Design, first: FirstStage, observations: int) -> None:
    needed = len(first.endogenous)
    excluded = len(first.instruments) - (first.rank - needed)
    if not needed and len(first.instruments) >= observations:
        raise DataError(
            f"With as many instruments as rows ({observations:,}), the first stage fits perfectly, "
            "and nothing is instrumented. Use fewer instruments."
        )
    if not needed:
        raise FormulaError(
            "Nothing is instrumented: every regressor is among the instruments, or follows from "
            "them. Leave the endogenous ones out after the |, as x is in y ~ x + w | z + w, or "
            "use lm()."
        )
    if excluded < needed:
        raise FormulaError(
            f"There are too few instruments: {counted(needed, 'endogenous regressor')} "
            f"({listing(design.names[first.endogenous])}), but {counted(excluded, 'instrument')} "
            "beyond the exogenous ones, not counting any that is collinear. Add instruments, or "
            "repeat each exogenous regressor after the |, as w is in y ~ x + w | z + w."
        )


_IVREG = Fitter(ivreg, fit_two_stages, extension=Instruments(), handled=("instruments",))


@register(hooks.notes, InstrumentalFit)
def _notes(fit: InstrumentalFit) -> list[str]:
    note = "The residuals, and so the errors, allow for the offset. R's do not."
    return [note] if fit.recipe.spec.offsets else []


@register(hooks.leverages, InstrumentalFit)
def _oblique_leverages(fit: InstrumentalFit) -> OfFrame[Floats]:
    """How far each response moves its own fitted value. That can lie outside 0 to 1."""
    root = fit.solution.zero_filled(fit.solution.covariance_root)
    own = np.eye(len(fit.to_regressors))[:, fit.first.regressors]
    both = np.hstack([own @ root, fit.to_regressors @ root])
    return partial(_leverages, fit.joint, both, fit.solution.leverage_rounding)


def _leverages(joint: Design, both: Floats, rounding: float, frame: ModelFrame) -> Floats:
    values = augmented(joint, frame).times(
        both, lambda rows: np.einsum("ij,ij->i", *np.hsplit(rows, 2))
    )
    return np.where(np.abs(values - 1) < rounding, 1, values)


@register(hooks.sandwich_notes, InstrumentalFit)
def _sandwich_notes(fit: InstrumentalFit, uses_leverage: bool) -> list[str]:
    note = "The leverages are those of the weighted fit. R's are not."
    return [note] if uses_leverage and has_unequal_weights(fit) else []

"""Formulas as scikit-learn's estimators. Only this module needs scikit-learn."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import linear_predictor
from rlinreg.errors import DataError, FormulaError, counted, listing, shortened, warn
from rlinreg.fitting.arguments import read_env, read_formula, read_na_action
from rlinreg.fitting.new_levels import allows_new_levels, lenient
from rlinreg.formula import syntax
from rlinreg.frame import foreign
from rlinreg.frame.model_frame import Tally
from rlinreg.frame.references import resolve
from rlinreg.frame.table import open_table
from rlinreg.interface.generics import NewLevels
from rlinreg.interface.hooks import estimates, solution
from rlinreg.interface.model import Model
from rlinreg.linalg.least_squares import LeastSquares, Solution
from rlinreg.models.categorical.multinom import MultinomialFit, multinom
from rlinreg.models.course.linreg import linreg
from rlinreg.models.glm.families import binomial, quasibinomial
from rlinreg.models.glm.fit import glm
from rlinreg.rows.labels import Labelling
from rlinreg.rows.sources import is_partitioned

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.metrics import accuracy_score, r2_score
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    raise ImportError(
        'rlinreg.sklearn needs scikit-learn 1.6 or later: pip install "rlinreg[sklearn]".'
    ) from error

__all__ = ["FormulaClassifier", "FormulaRegressor"]

Missing = Literal["fail", "omit"]


class _FormulaEstimator(BaseEstimator):
    """What the two share: turning X and y into a call, and X into the linear predictor."""

    formula: str
    na_action: Missing
    new_levels: NewLevels
    contrasts: Any
    env: Any
    fit_: Model
    _labels: pd.Index

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.na_action != "fail"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def _target(self, y: Any) -> np.ndarray:
        """y as a vector, with no index by which it could be aligned."""
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = foreign.to_pandas(y) if foreign.is_foreign(y) else checks.masked_as_nan(y)
        if isinstance(y, list | tuple) and np.ndim(y) == 1:
            y = pd.Series(y)  # NumPy would turn a NaN among text into the label "nan".
        if isinstance(y, pd.Series):
            # scikit-learn would turn nullable integers and booleans into floats.
            y = y.astype(object).to_numpy() if y.hasnans else y.to_numpy()
        return column_or_1d(y, warn=True)

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        """Named columns are found by name. Others go by position, and are called x0, x1, ..."""
        if is_partitioned(X):
            raise DataError("X must be in memory. For a Dask DataFrame, use lm() or glm() itself.")
        if foreign.is_foreign_table(X):
            X = foreign.to_pandas(X)
        elif type(X) is dict:  # A sparse matrix may be a subclass.
            X = pd.DataFrame(X)
        if not isinstance(X, pd.DataFrame):
            X = checks.masked_as_nan(X)
            X = check_array(X, ensure_all_finite=False, estimator=self, input_name="X")
        elif not reset and hasattr(self, "feature_names_in_") and _has_names(X):
            return X
        validate_data(self, X, reset=reset, skip_check_array=True)
        labels = X.columns if isinstance(X, pd.DataFrame) else pd.Index([])
        if reset:
            self._labels = labels
        elif len(labels) and labels.is_unique and set(labels) == set(self._labels):
            X = X[self._labels]  # scikit-learn sees no names in numbers, whatever their order.
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        return pd.DataFrame(X, copy=False).set_axis(list(names), axis=1)

    def _arguments(self, X: Any, response: Any, label: Any, weights: Any) -> dict[str, Any]:
        """Those of the fitting function. `label` is what the response would best be called."""
        self.__dict__.pop("fit_", None)  # A refit that fails must not leave the last in use.
        read_na_action("na_action", self.na_action)
        allows_new_levels(self.new_levels)
        # With none, a name that is no column would be looked up in scikit-learn's own code.
        env = read_env("env", self.env) or {}
        formula = read_formula("formula", self.formula)
        if formula.left is not None:
            raise FormulaError(
                "The response is the y of fit(X, y), so the formula must have no left side. "
                f"Write {shortened('~ ' + formula.right.text)!r}."
            )
        table = self._table(X, reset=True)
        if len(response) != len(table):
            raise DataError(f"X has {counted(len(table), 'row')}, but y has {len(response):,}.")
        # The response takes a name that neither X nor the formula uses, so no term can read it.
        right = resolve(formula.right, open_table(table, keep=False), env)
        named = (node.name for node in syntax.walk(right) if isinstance(node, syntax.Name))
        taken, name = {*table.columns, *named}, label if isinstance(label, str) and label else "y"
        while name in taken:
            name += "_"
        table = table.copy(deep=False)
        table[name] = response
        return {
            "formula": syntax.Formula(syntax.name(name), formula.right).text,
            "data": table,
            "weights": _weights(weights, len(table)),
            "contrasts": self.contrasts,
            "env": env,
        }

    def _keep(self, fit: Model) -> Self:
        self._check_complete(fit.tally, "drop those rows")
        self.fit_ = fit
        return self

    def _check_complete(self, tally: Tally, otherwise: str) -> None:
        if tally.missing and read_na_action("na_action", self.na_action) == "fail":
            raise DataError(
                f"{tally.describe_missing()} Fill in each NaN, as SimpleImputer does, or set "
                f'na_action="omit" to {otherwise}.'
            )

    def _linear_predictor(self, X: Any) -> Floats:
        check_is_fitted(self)
        fit = (
            lenient(self.fit_, self.new_levels) if allows_new_levels(self.new_levels) else self.fit_
        )
        rows = fit.recipe.new_rows(self._table(X, reset=False))
        self._check_complete(rows.whole("predict").tally, "predict NaN there")
        beta = _coefficients(fit)
        columns = Labelling(range(beta.shape[1]) if beta.ndim > 1 else None)
        return np.array(rows.per_row(partial(linear_predictor, fit.design, beta), columns))

    def _scored(self, X: Any, y: Any, weights: Any) -> tuple[np.ndarray, np.ndarray, Floats | None]:
        """The responses, predictions and weights of the rows that have a response and a weight."""
        predicted = self.predict(X)
        y, weights = self._target(y), _weights(weights, len(predicted))
        if len(y) != len(predicted):
            raise DataError(f"X has {counted(len(predicted), 'row')}, but y has {len(y):,}.")
        counts = np.ones(len(y), dtype=bool) if weights is None else weights != 0
        known = counts & pd.notna(y)
        if unknown := int((counts & ~known).sum()):
            fault = f"y is missing in {counted(unknown, 'row')} of {len(y):,}"
            if not known.any() or read_na_action("na_action", self.na_action) == "fail":
                raise DataError(f"{fault}. Score only rows that have a response.")
            warn(f"{fault}, which the score leaves out.")
        # They stay in the score, or a model that skips the hard rows would win every search.
        if skipped := int(pd.isna(predicted[known]).sum()):
            warn(
                f"There is no prediction for {counted(skipped, 'row')} of {len(y):,}, so the score "
                "gives no credit there. Fill in missing values, or drop those rows beforehand."
            )
        return _plain(y[known]), predicted[known], None if weights is None else weights[known]


def _coefficients(fit: Model) -> Floats:
    """If columns are aliased, the equally good fit with the shortest slopes, as in scikit-learn."""
    fitted = np.nan_to_num(estimates(fit))
    if isinstance(fit, MultinomialFit):
        solved: Solution = fit.solution
        fitted = fitted.reshape(len(fit.lev) - 1, fit.design.width).T
    else:
        solved = solution(fit)
    beta = fitted.copy()
    if not solved.is_full_rank:
        assert isinstance(solved, LeastSquares)
        first, factor = int(fit.design.intercept), solved.rows[:, :-1]
        # Below the intercept's row, the factor spans the same space as the centred rows.
        basis = np.linalg.qr(factor[first:, first:].T)[0]
        beta[first:] = basis @ (basis.T @ beta[first:])
        if first:
            beta[0] += factor[0] @ (fitted - beta) / factor[0, 0]
    return beta


def _has_names(table: pd.DataFrame) -> bool:
    return any(isinstance(label, str) for label in table.columns)


def _plain(values: np.ndarray) -> np.ndarray:
    """Values that were Python objects only for the sake of a missing one, in their own type."""
    return pd.Series(values).infer_objects().to_numpy() if values.dtype == object else values


def _weights(given: Any, rows: int) -> Floats | None:
    if given is None:
        return None
    given = np.asarray(checks.masked_as_nan(given))
    weights = checks.float_array("sample_weight", given, "a number for each row")
    if given.shape not in ((), (rows,)) or not np.isfinite(weights).all():
        raise DataError(f"sample_weight needs one finite number for each of the {rows:,} rows.")
    if not weights.any():
        raise DataError("Every sample_weight is zero, so no row counts.")
    return np.full(rows, weights)


class FormulaRegressor(RegressorMixin, _FormulaEstimator):
    """`linreg` as a scikit-learn regressor: least squares or, with a penalty, ridge.

    Args:
        formula: The right side of R's formula. `.` is every column of X.
        ridge: The penalty, as in `linreg`.
        penalize_intercept: False leaves the intercept free, as scikit-learn's `Ridge` does.
        standardize: True penalises the coefficients of the scaled columns.
        na_action: `"fail"` refuses incomplete rows. `"omit"` fits without them and predicts NaN.
        new_levels: A level that the fit never saw gets its factor's mean effect, with a warning.
            `"error"` refuses it, and `"na"` predicts NaN.
        contrasts: As in `lm`.
        env: A dict of the values and functions that the formula uses, beside X's columns.

    Attributes:
        fit_: The fitted model, for `summary`, `coef`, `save` and the other generics.

    >>> from rlinreg import data
    >>> cars = data("mtcars")
    >>> model = FormulaRegressor("~ wt + factor(am)").fit(cars, cars["mpg"])
    >>> model.fit_.coef.round(2).to_dict()
    {'(Intercept)': 37.32, 'wt': -5.35, 'factor(am)1': -0.02}
    """

    def __init__(
        self,
        formula: str = "~ .",
        ridge: float = 0,
        *,
        penalize_intercept: bool = True,
        standardize: bool = False,
        na_action: Missing = "fail",
        new_levels: NewLevels = "average",
        contrasts: Mapping[str, Any] | None = None,
        env: Mapping[str, Any] | None = None,
    ) -> None:
        self.formula = formula
        self.ridge = ridge
        self.penalize_intercept = penalize_intercept
        self.standardize = standardize
        self.na_action = na_action
        self.new_levels = new_levels
        self.contrasts = contrasts
        self.env = env

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` and `sample_weight` pair with the rows of X by position, whatever their index."""
        fit = linreg(
            **self._arguments(X, self._target(y), getattr(y, "name", None), sample_weight),
            ridge=self.ridge,
            missing_action="omit",
            penalize_intercept=self.penalize_intercept,
            standardize=self.standardize,
        )
        return self._keep(fit)

    def predict(self, X: Any) -> Floats:
        """A number for each row."""
        return self._linear_predictor(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R². Nothing is explained in a row with no prediction: it gets the mean of `y`."""
        y, predicted, weights = self._scored(X, y, sample_weight)
        predicted[np.isnan(predicted)] = np.average(y, weights=weights)
        return float(r2_score(y, predicted, sample_weight=weights))


class FormulaClassifier(ClassifierMixin, _FormulaEstimator):
    """Logistic regression, as a scikit-learn classifier: `glm` for two classes, or `multinom`.

    `formula`, `na_action`, `new_levels`, `contrasts` and `env` are as in `FormulaRegressor`.

    Attributes:
        classes_: The labels, sorted. The first is the fit's baseline.
        fit_: The fitted model. For two classes, a weight that is not whole makes it quasibinomial.

    >>> from rlinreg import data
    >>> cars = data("mtcars")
    >>> gearbox = cars["am"].map({0: "automatic", 1: "manual"})
    >>> FormulaClassifier("~ wt").fit(cars, gearbox).predict({"wt": [2, 4]}).tolist()
    ['manual', 'automatic']
    """

    def __init__(
        self,
        formula: str = "~ .",
        *,
        na_action: Missing = "fail",
        new_levels: NewLevels = "average",
        contrasts: Mapping[str, Any] | None = None,
        env: Mapping[str, Any] | None = None,
    ) -> None:
        self.formula = formula
        self.na_action = na_action
        self.new_levels = new_levels
        self.contrasts = contrasts
        self.env = env

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` and `sample_weight` pair with the rows of X by position, whatever their index."""
        labels, name = self._target(y), getattr(y, "name", None)
        known, codes = pd.notna(labels), np.full(len(labels), -1)
        classes, codes[known] = _classes(_plain(labels[known]))
        if len(classes) > 2:
            response = pd.Categorical.from_codes(codes, pd.Index(map(str, classes)))
            self._keep(multinom(**self._arguments(X, response, name, sample_weight)))
        else:
            arguments = self._arguments(X, np.where(known, codes, np.nan), name, sample_weight)
            weights = arguments["weights"]
            # The estimates are the same, but a binomial likelihood needs whole numbers of trials.
            family = binomial if weights is None or not (weights % 1).any() else quasibinomial
            self._keep(glm(family=family, **arguments))
        self.classes_ = classes
        return self

    def _log_odds(self, X: Any) -> Floats:
        """Of each class against the baseline. They are -inf for one that no fitted row has."""
        others = self._linear_predictor(X)
        odds = np.column_stack([np.zeros(len(others)), others])
        if isinstance(self.fit_, MultinomialFit) and self.fit_.empty:
            fitted, odds = odds, np.full((len(odds), len(self.classes_)), -np.inf)
            odds[:, np.isin([*map(str, self.classes_)], self.fit_.lev)] = fitted
        return np.where(np.isnan(odds).any(axis=1, keepdims=True), np.nan, odds)

    def decision_function(self, X: Any) -> Floats:
        """The log odds against the baseline: of the second of two classes, or else of each."""
        odds = self._log_odds(X)
        return odds[:, 1] if len(self.classes_) == 2 else odds

    def predict_proba(self, X: Any) -> Floats:
        """A column of probabilities for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of `predict_proba`."""
        with np.errstate(all="ignore"):
            return log_softmax(self._log_odds(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class. A row with no probability has NaN, in an array of objects."""
        odds = self._log_odds(X)
        labels, unknown = self.classes_[odds.argmax(axis=1)], np.isnan(odds[:, 0])
        return np.where(unknown, np.nan, labels.astype(object)) if unknown.any() else labels

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. A row with no prediction counts as wrong."""
        y, predicted, weights = self._scored(X, y, sample_weight)
        made = pd.notna(predicted)
        shares = (np.ones(len(y)) if weights is None else weights)[made]
        if not made.any():
            return 0.0
        right = accuracy_score(y[made], _plain(predicted[made]), sample_weight=shares)
        return float(right * np.average(made, weights=weights))


def _classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each label's place among them."""
    try:
        with np.errstate(invalid="ignore"):
            check_classification_targets(labels)
    except (TypeError, ValueError) as error:
        raise DataError(f"y must hold classes, as text, integers or booleans. {error}") from None
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        found = f"only one class ({listing(classes.tolist())})" if len(classes) else "no labels"
        raise DataError(f"y has {found}, and a classifier needs two classes.")
    return classes, codes

"""A fitting function with its checked arguments, which can be changed and called again."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rlinreg.design.codings import read_contrasts
from rlinreg.design.specification import Design
from rlinreg.display.deparse import as_r_text
from rlinreg.errors import FormulaError
from rlinreg.fitting import arguments
from rlinreg.formula.parts import Extension
from rlinreg.formula.syntax import Formula, Node
from rlinreg.frame.contrasts import Contrast
from rlinreg.frame.table import Table
from rlinreg.linalg.least_squares import TOLERANCE
from rlinreg.rows.labels import PerRow
from rlinreg.rows.sources import open_any_table

# Checks the argument of that name, and returns it as the fit will use it.
Reader = Callable[[str, Any], Any]

FITTERS: dict[str, "Fitter"] = {}
# The course package's name for `na_action`.
SYNONYMS = {"missing_action": "na_action"}
# What gives the model and its rows, in the formula's form or a matrix's.
_INPUTS = ("formula", "data", "y", "X", "x", "intercept")
_SHARED: dict[str, Reader] = {
    "na_action": arguments.read_na_action,
    "contrasts": lambda _, given: read_contrasts(given),
    "tol": arguments.read_tol,
    "env": arguments.read_env,
}


@dataclass(frozen=True, eq=False)
class Fitter:
    """A public function that fits a model. Its signature gives the arguments and their defaults.

    `options` reads the arguments that are its own. `extras` names those that, like `weights`, have
    a value for each row. They reach the model frame's `extras`, on the rows that are fitted. The
    `extension` reads what the model adds to the formula. `handled` names the arguments with which
    the function deals itself, and so keeps out of the call.
    """

    function: Callable[..., Any]
    fit: Callable[["Call"], Any]
    options: Mapping[str, Reader] = field(default_factory=dict)
    extras: tuple[str, ...] = ()
    extension: Extension = field(default_factory=Extension)
    handled: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        parameters = inspect.signature(self.function).parameters.keys()
        declared = {*self.options, *self.extras, *self.handled}
        if strays := declared - parameters | parameters - {*self.defaults, *declared, *_INPUTS}:
            raise TypeError(f"{self.name}() and its Fitter do not both have {sorted(strays)}.")
        FITTERS[self.name] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _fitter_named, (self.name,)

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def per_row(self) -> tuple[str, ...]:
        return "subset", "weights", "offset", *self.extras

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Of each argument other than those that give the formula and the data."""
        known = {*self.per_row, *_SHARED, *SYNONYMS, *self.options}
        parameters = inspect.signature(self.function).parameters
        return {name: each.default for name, each in parameters.items() if name in known}

    def call(self, text: Any, data: Any, settings: Mapping[str, Any]) -> "Call":
        """`settings` has the function's other arguments by name, as its `locals()` does."""
        formula = arguments.read_formula("formula", text)
        if formula.left is None:
            raise FormulaError(
                f"The formula needs a response on the left, as in y {formula.text[:40]}."
            )
        return Call(self, formula, *arguments.read_data(data)).changed(settings)


def _fitter_named(name: str) -> Fitter:
    return FITTERS[name]


class Form:
    """How a model is given. This is the usual way: a formula and a table.

    `response_columns` makes fitted values a table, for a response that came as one.
    """

    takes_matrices = False
    response_columns: tuple[Any, ...] | None = None

    def shown(self, formula: str, data: str | None) -> dict[str, str | None]:
        """The first arguments of the call, as it is printed."""
        return {"formula": formula, "data": data}

    def named(self, design: Design) -> Design:
        return design

    def open(self, newdata: Any) -> Table:
        return open_any_table(newdata, "newdata", keep=False)

    def shaped(self, predictions: PerRow, newdata: Any) -> Any:
        return predictions

    def require_formula(self, purpose: str) -> None:
        """Refuse a purpose that changes the formula or the table, if there are none."""


@dataclass(frozen=True, eq=False)
class Call:
    """`captured` holds copies of the caller's variables, and of arrays given as arguments."""

    fitter: Fitter
    formula: Formula
    table: Table
    data_name: str | None = None
    form: Form = field(default_factory=Form)
    per_row: dict[str, Node] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    na_action: str = "omit"
    contrasts: dict[str, Contrast] = field(default_factory=dict)
    tol: float = TOLERANCE
    env: Mapping[str, Any] | None = None
    captured: dict[str, Any] = field(default_factory=dict)
    # Variables beyond the formula's, in which a missing value also drops the row.
    auxiliary: tuple[Node, ...] = ()
    # As in R, contrasts for a factor that a new formula lacks wait until it comes back.
    keeps_unused_contrasts: bool = False
    # The columns that the table lost when the fit was pickled.
    left_behind: tuple[str, ...] = ()

    def fit(self) -> Any:
        return self.fitter.fit(self)

    def but(self, **fields: Any) -> "Call":
        """As `dataclasses.replace`, in a fraction of the time. A refit makes several."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **fields)
        return twin

    def changed(self, given: Mapping[str, Any]) -> "Call":
        """The call with those of its function's settings that are among the given arguments."""
        fitter, shared = self.fitter, dict[str, Any]()
        per_row, options, captured = dict(self.per_row), dict(self.options), dict(self.captured)
        for name in filter(given.__contains__, fitter.defaults):
            if name in fitter.options:
                options[name] = fitter.options[name](name, given[name])
            elif name not in fitter.per_row:
                setting = SYNONYMS.get(name, name)
                if given[name] is not getattr(self, setting):
                    shared[setting] = _SHARED[setting](name, given[name])
            elif node := arguments.read_per_row(name, given[name], self.table, captured):
                per_row[name] = node
            else:
                per_row.pop(name, None)
        return self.but(per_row=per_row, options=options, captured=captured, **shared)

    def with_formula(self, formula: Formula, auxiliary: tuple[Node, ...] = ()) -> "Call":
        return self.but(formula=formula, auxiliary=auxiliary, keeps_unused_contrasts=True)

    def __str__(self) -> str:
        """As R would record it, with each argument that is not at its default."""
        shown = self.form.shown(self.formula.text, self.data_name)
        for name, default in self.fitter.defaults.items():
            if name in self.per_row:
                shown[name] = self.per_row[name].text
            elif name not in (*self.fitter.per_row, "env"):
                shown |= self._shown(name, default)
        listed = ", ".join(f"{name} = {text}" for name, text in shown.items() if text)
        return f"{self.fitter.name}({listed})"

    def __repr__(self) -> str:
        return str(self)

    def _shown(self, name: str, default: Any) -> dict[str, str]:
        setting = SYNONYMS.get(name, name)
        read = self.fitter.options.get(name) or _SHARED[setting]
        value = self.options[name] if name in self.options else getattr(self, setting)
        text = as_r_text(value)
        if text == as_r_text(read(name, default)):
            return {}
        return {"na.action": f"na.{value}"} if name == "na_action" else {name.rstrip("_"): text}

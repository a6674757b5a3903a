"""A call, by its function's public arguments and without its data."""

from collections.abc import Collection, Mapping
from typing import Any, NoReturn

from rlinreg.errors import DataError, NeedsData
from rlinreg.fitting.arguments import read_tol
from rlinreg.fitting.call import FITTERS, Call, Form
from rlinreg.fitting.matrix_form import MatrixForm, PredictorsForm
from rlinreg.formula.syntax import Name, name
from rlinreg.frame.table import DictTable, Table
from rlinreg.frame.values import TIMES
from rlinreg.saving.codecs import (
    ANYTHING,
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    Codec,
    Context,
    choice,
    mapping,
    optional,
    record,
    require,
    sequence,
    tagged,
)
from rlinreg.saving.expressions import EXPRESSION, FORMULA
from rlinreg.saving.plain import LABEL, PLAIN
from rlinreg.saving.variables import CONTRAST, TEXTS, VARIABLE
from rlinreg.saving.versions import NEWER_OPTIONS
from rlinreg.saving.withheld import NO_ROWS, Withheld


class _NoTable(DictTable):
    """Unlike an empty table, it lets no refit take the caller's variables for its columns."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise NeedsData(NO_ROWS)

    variables = property(_refuse)
    column = longest = _refuse

    def only(self, names: Collection[str]) -> Table:
        return self


class LoadedCall(Call):
    def fit(self) -> Any:
        if isinstance(self.table, _NoTable):
            raise NeedsData(NO_ROWS)
        arrays = [
            key
            for key in self.fitter.per_row
            if self.per_row.get(key) == Name(key, f"({key})") and f"({key})" not in self.captured
        ]
        arrays += [key for key, value in self.options.items() if isinstance(value, Withheld)]
        if arrays:
            again = ", ".join(f"{key}=..." for key in arrays)
            raise DataError(
                f"The values of {' and '.join(arrays)} were given row by row, and {NO_ROWS}. Give "
                f"them again, or None for none, as in update(fit, data=df, {again})."
            )
        return super().fit()


def _matrix_form(kind: type[MatrixForm]) -> Codec:
    def make(times: Any, **parts: Any) -> MatrixForm:
        form = kind(times=dict(times), **parts)
        width = len(form.names) + (form.intercept and kind is MatrixForm)
        require(
            form.labels is None or len(form.labels) == width, "it has other labels than columns"
        )
        are_times = all(at < width and each.kind in TIMES for at, each in times)
        require(are_times, "it has a time that is none")
        return form

    time = record(
        lambda column, label, variable: (column, variable(name(label))),
        column=COUNT.of(lambda item: item[0]),
        label=TEXT.of(lambda item: item[1].node.name),
        variable=VARIABLE.of(lambda item: item[1]),
    )
    return record(
        make,
        intercept=FLAG,
        slopes=TEXTS.of("names"),
        labels=optional(TEXTS),
        times=sequence(time).of(lambda form: form.times.items()),
        response_columns=optional(sequence(LABEL, 1)),
    )


_FORMS = {MatrixForm: "design_matrix", PredictorsForm: "predictor_matrix"}
_FORM = tagged(
    lambda form: _FORMS[type(form)] if form.takes_matrices else "formula",
    formula=record(Form),
    design_matrix=_matrix_form(MatrixForm),
    predictor_matrix=_matrix_form(PredictorsForm),
)


def call_codec(functions: Collection[str], special: Mapping[str, Codec]) -> Codec:
    """For a call of one of the functions. `special` is for the options that are no plain values."""

    def written(call: Call) -> dict[str, Any]:
        newer, defaults = NEWER_OPTIONS.get(call.fitter.name, ()), call.fitter.defaults
        return {
            key: special.get(key, PLAIN).write(call.options[key], Context())
            for key in call.fitter.options
            if key not in newer or call.options[key] != defaults[key]
        }

    def make(function: str, options: dict[str, Any], tol: float, **parts: Any) -> Call:
        fitter = FITTERS[function]
        require(options.keys() <= fitter.options.keys(), "it has an unknown option")
        # An option that is newer than the file has its default.
        given = {key: fitter.defaults[key] for key in fitter.options} | {
            key: special.get(key, PLAIN).read_at(key, data, Context())
            for key, data in options.items()
        }
        checked = {
            key: value if isinstance(value, Withheld) else fitter.options[key](key, value)
            for key, value in given.items()
        }
        tol = read_tol("tol", tol)
        return LoadedCall(fitter, table=_NoTable({}), options=checked, tol=tol, **parts)

    return record(
        make,
        function=choice(functions).of(lambda call: call.fitter.name),
        formula=FORMULA,
        form=_FORM,
        data_name=optional(TEXT),
        per_row=mapping(EXPRESSION),
        options=mapping(ANYTHING).of(written),
        na_action=choice(("omit", "exclude", "fail")),
        contrasts=mapping(CONTRAST),
        keeps_unused_contrasts=FLAG,
        also_complete=sequence(EXPRESSION).of("auxiliary"),
        tol=NUMBER,
    )

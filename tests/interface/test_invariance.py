"""What must not change a model's results, unless its contract says that it rightly does."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from contract import KINDS, TABLE, estimates, models

import rlinreg as r

MODELS = models()
FORMULA = KINDS["ordinary"][0]

pytestmark = pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")


def with_row(**values):
    """The table with one more row in its midst, which lies far from all the others."""
    row = TABLE.iloc[[7]].assign(**{"x": 9999.0, "y": 12345.0, "period": 5} | values)
    return pd.concat([TABLE[:30], row.set_axis([1000]), TABLE[30:]])


def relabelled(*labels):
    return TABLE.assign(g=TABLE.g.map(dict(zip("abc", labels, strict=True))))


# For each change: the table, and the unit of its response.
CHANGES = {
    "unit of y": [(TABLE.assign(y=TABLE.y * unit), unit) for unit in (1e-9, 1e9)],
    "unit of x": [(TABLE.assign(x=TABLE.x * unit), 1) for unit in (1e-9, 1e9)],
    "unit of the weights": [(TABLE.assign(w=TABLE.w * unit), 1) for unit in (1e-10, 1e10)],
    "row order": [(TABLE.sample(frac=1, random_state=1), 1)],
    "labels of levels": [(relabelled("alpha", "zeta", "mu"), 1)],
    "baseline level": [(relabelled("z", "y", "x"), 1)],
    "row of zero weight": [(with_row(w=0.0), 1)],
    "row with a missing value": [(with_row(z=np.nan), 1), (with_row(y=np.nan), 1)],
}
OF_WEIGHTS = {"unit of the weights", "row of zero weight"}
CASES = [
    (name, change)
    for name, model in MODELS.items()
    for change in CHANGES
    if change not in OF_WEIGHTS or "weighted" in model["KINDS"]
]


def fit_to(name, table):
    model = MODELS[name]
    options = {"weights": "w"} if "weighted" in model["KINDS"] else {}
    return model["fit"](FORMULA, table, **options, **model.get("OMITTING", {}))


def results(name, fit, table, unit=1):
    """Numbers that have no unit, and do not depend on how the factor is coded."""
    model, rows, slopes = MODELS[name], table.loc[TABLE.index], ["x", "z"]
    answers, slopes = model["ANSWERS"], model.get("SLOPES", lambda _: slopes)(fit)
    found = {"nobs": r.nobs(fit)}
    if "predict" in answers:
        found["predict"] = r.predict(fit, rows, **model.get("ON_RESPONSE_SCALE", {})) / unit
    else:
        found |= model["RESULTS"](fit)
    if "coeftest" in answers:
        found["tests"] = r.coeftest(fit).loc[slopes].iloc[:, 2:]
        found["confint"] = r.confint(fit).loc[slopes].T / estimates(fit)[slopes]
    if {"coeftest", "Anova"} <= answers:
        found["Anova"] = r.Anova(fit).iloc[:3, -1]
    if "vcovHC" in answers:
        found["vcovHC"] = r.coeftest(fit, r.vcovHC).loc[slopes].iloc[:, 2]
        found["vcovCL"] = r.coeftest(fit, r.vcovCL, cluster="firm").loc[slopes].iloc[:, 2]
    for generic in answers & {"hatvalues", "rstudent", "cooks_distance"}:
        found[generic] = getattr(r, generic)(fit).loc[TABLE.index]
    return {key: np.array(each, dtype=float) for key, each in found.items()}


@cache
def usual(name):
    return results(name, fit_to(name, TABLE), TABLE)


def differences(name, found):
    # Iterations stop when the criterion is still, which leaves about half of the digits.
    return [
        key
        for key, each in usual(name).items()
        if not (found[key].shape == each.shape and np.allclose(found[key], each, 1e-3, 1e-9))
    ]


@pytest.mark.parametrize(("name", "change"), CASES)
def test_only_what_the_contract_names_changes_the_results(name, change):
    is_sensitive = change in MODELS[name].get("SENSITIVE", {})
    # A change that matters is made only once, since its other extreme may well be refused.
    for table, unit in CHANGES[change][: 1 if is_sensitive else None]:
        changed = differences(name, results(name, fit_to(name, table), table, unit))
        assert changed if is_sensitive else not changed


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("kind", ["table", "Series", "arrays"])
def test_editing_the_inputs_afterwards_changes_nothing(name, kind):
    table = TABLE.copy()
    columns = {
        "table": table,
        "Series": {label: column.copy() for label, column in table.items()},
        "arrays": {label: np.array(column) for label, column in table.items()},
    }[kind]
    fit = fit_to(name, columns)
    for label in "xzwyg":
        if kind == "table":
            table.loc[:9, label] = table.loc[10, label]
        else:
            columns[label][:10] = columns[label][10]
    assert not differences(name, results(name, fit, TABLE))
    assert not differences(name, results(name, r.update(fit), TABLE))

"""A recipe. Its terms and coding follow from the formula, and must give the stored columns."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import Any

from rlinreg.arrays import Floats
from rlinreg.design.specification import Design, design_of
from rlinreg.errors import FileError, RlinregError, RlinregWarning, listing
from rlinreg.fitting.call import Call
from rlinreg.fitting.plan import frame_spec
from rlinreg.fitting.recipe import Part, Recipe
from rlinreg.formula.syntax import spelled
from rlinreg.formula.terms import Terms, expand
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.scope import function_key
from rlinreg.frame.table import Table
from rlinreg.frame.values import CODED
from rlinreg.interface.model import Model
from rlinreg.rows.base import Rows
from rlinreg.saving.codecs import FLAG, amounts, mapping, record, require
from rlinreg.saving.learned import NEEDS
from rlinreg.saving.needs import Needs, needs_of
from rlinreg.saving.variables import TEXTS, VARIABLE


@contextmanager
def _evaluating() -> Iterator[None]:
    """Only evaluating a term shows whether what the file says it learned is of its kind."""
    try:
        yield
    except RlinregError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise FileError(
            "What the saved model holds of its terms does not suit them, so its file was "
            "probably edited. Restore it from a copy, or save the model again."
        ) from error


class _LoadedRecipe(Recipe):
    def new_rows(self, *given: Any, **named: Any) -> Rows:
        with _evaluating():
            return super().new_rows(*given, **named)

    def new_responses(self, table: Table) -> ModelFrame:
        with _evaluating():
            return super().new_responses(table)


def _mentioned(fit: Model) -> list[str]:
    """The table's columns that the formula has, be it by a dot. The others' names are private."""
    texts = {text for part in fit.recipe.parts for text in part.terms.variables}
    return [column for column in fit.recipe.columns if spelled(column) in texts]


# What is read is the keywords of `restored_recipe`.
RECIPE = record(
    dict,
    table_columns=TEXTS.of(_mentioned),
    variables=mapping(VARIABLE).of(
        lambda fit: {
            text: v for part in fit.recipe.parts for text, v in part.design.variables.items()
        }
    ),
    intercept=FLAG.of("recipe.design.intercept"),
    design_columns=TEXTS.of("recipe.design.names"),
    learned=NEEDS.of(needs_of),
)


def shares_of(fit: Model) -> dict[str, list[float]]:
    """Each level's share of the fitted rows, for each factor that new rows may have more of."""
    variables = (pair for part in fit.recipe.parts for pair in part.design.variables.items())
    return {text: v.shares.tolist() for text, v in variables if v.kind in CODED and v.totals}


SHARES = mapping(amounts(None).where(lambda each: abs(each.sum() - 1) < 1e-9, "its sum is not 1"))


def restored_recipe(
    call: Call,
    functions: Mapping[str, Any],
    shares: Mapping[str, Floats],
    table_columns: tuple[str, ...],
    variables: dict[str, Any],
    intercept: bool,
    names: tuple[str, ...],
    learned: Needs,
) -> Recipe:
    with warnings.catch_warnings(action="ignore", category=RlinregWarning):
        sides = call.fitter.extension.split(call.formula)
        terms, *others = (expand(side, table_columns) for side in sides)
    design = call.form.named(replace(_design(terms, variables, shares), intercept=intercept))
    require(intercept or not terms.intercept, "the intercept is not that of the formula")
    is_same = design.width == len(names) and tuple(design.names) == names
    require(is_same, "the formula and its variables do not give the design's columns")
    parts = [
        Part(terms, design),
        *(Part(each, _design(each, variables, shares)) for each in others),
    ]
    constants = learned.constants | {function_key(name): f for name, f in functions.items()}
    spec = frame_spec(call, reduce(Terms.beside, others, terms))
    return _LoadedRecipe.of(call, list(table_columns), parts, spec, learned.memory, constants)


def _design(terms: Terms, variables: dict[str, Any], shares: Mapping[str, Floats]) -> Design:
    lacking = terms.predictors.keys() - variables.keys()
    require(not lacking, f"it lacks {listing(sorted(lacking))}")
    own = {text: variables[text](node) for text, node in terms.predictors.items()}
    for text in own.keys() & shares.keys():
        levels = own[text].levels
        require(
            levels and len(levels.labels) == len(shares[text]), "its shares are not its levels'"
        )
        own[text] = own[text]._replace(totals=tuple(shares[text].tolist()))
    return design_of(terms, own, rows=1)

"""Read what a test is about: vectors, or a formula with its data."""

import numbers
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, Integers, ratio
from rlinreg.classical.counts import read_factor
from rlinreg.classical.variables import check_lengths, formula_and_table, numeric, paired, read
from rlinreg.display.numbers import format_number
from rlinreg.errors import DataError, FormulaError, RlinregError, listing
from rlinreg.fitting import arguments
from rlinreg.fitting.unfitted import BareFormula
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Call, Node
from rlinreg.frame.callers import variable_name
from rlinreg.frame.factors import Levels
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.model_frame import FrameSpec, ModelFrame
from rlinreg.frame.scope import capture
from rlinreg.frame.table import open_table
from rlinreg.frame.untidy_text import check_text_factor
from rlinreg.frame.values import Kind, Value
from rlinreg.rows.frames import FrameMaker
from rlinreg.rows.partitions import DaskTable

_MOST_SPELLED_OUT = 8
_LARGEST = 1e100
_PAIR_NOTE = "With a subset, R loses the pairs and tests both columns as one sample."


class Source(NamedTuple):
    """A test's formula, with its data and its subset."""

    formula: BareFormula
    subset: Any

    @staticmethod
    def find(x: Any, y: Any, formula: Any, data: Any, subset: Any, env: Any) -> "Source | None":
        """None if the test was given vectors."""
        text, table = formula_and_table(formula, (x, y), data, subset)
        return None if text is None else Source(BareFormula.read(text, table, env), subset)

    @property
    def predictors(self) -> dict[str, Node]:
        terms = self.formula.terms
        if terms.offsets:
            raise FormulaError("A test takes no offset. Subtract it on the left of the formula.")
        return {text: terms.variables[text] for term in terms.terms for text in term}

    def frame(self, response: Node | None, predictors: dict[str, Node]) -> ModelFrame:
        """The complete rows of the subset, read as `lm` reads them."""
        table, given = self.formula.table, dict[str, Any]()
        subset = arguments.read_per_row("subset", self.subset, table, given)
        spec = FrameSpec(predictors, response=response, subset=subset)
        captured = capture(spec.nodes, table, self.formula.env, given)
        maker = FrameMaker(spec, captured, Memory(), Stage.TRAINING)
        if isinstance(table, DaskTable):
            table = open_table(table.needed_by(maker).compute())
        return maker(table)

    def columns(self, nodes: Sequence[Node]) -> list[Floats]:
        values = self.frame(None, {node.text: node for node in nodes}).predictors
        return [read_numbers(node.text, values[node.text]) for node in nodes]

    def groups(self, crossed: bool = False, word: str = "by") -> "Groups":
        """If the variables may be `crossed`, each combination of them is a group.

        `word` stands between the response and the groups on the line `data:`.
        """
        response, predictors = self.formula.terms.response, self.predictors
        if response is None or not predictors or (len(predictors) > 1 and not crossed):
            raise FormulaError(
                'The formula must be a response and its groups, as in "y ~ g". To cross two '
                'factors, write "y ~ interaction(a, b)".'
            )
        return Groups.of_frame(self.frame(response, predictors), response.text, word)


class Groups(NamedTuple):
    """Values that are not missing, and the group of each. No group is empty."""

    values: Floats
    codes: Integers
    labels: Sequence[str]
    name: str

    @classmethod
    def of_frame(cls, frame: ModelFrame, response: str, word: str = "by") -> "Groups":
        """Each combination of the predictors that occurs is a group."""
        (codes, labels), *others = (coded(v, name) for name, v in frame.predictors.items())
        for inner, names in others:
            cells, codes = np.unique(codes * len(names) + inner, return_inverse=True)
            labels = tuple(f"{labels[c // len(names)]}:{names[c % len(names)]}" for c in cells)
        values = read_numbers(response, frame.response)
        return cls(values, codes, labels, f"{response} {word} {' + '.join(frame.predictors)}")

    @property
    def sizes(self) -> Floats:
        return np.bincount(self.codes, minlength=len(self.labels)).astype(float)

    def moments(self) -> tuple[Floats, Floats, Floats]:
        """Each group's size, its mean less a common level, and its sum of squares."""
        # Measured from one of its own values, a constant group has a spread of exactly 0.
        sizes, origins = self.sizes, np.empty(len(self.labels))
        origins[self.codes] = self.values
        values = self.values - origins[self.codes]
        means = ratio(np.bincount(self.codes, values), sizes)
        values -= means[self.codes]
        squares = np.bincount(self.codes, values * values).astype(float)
        return sizes, origins - origins[0] + means, squares

    def variances(self) -> tuple[Floats, Floats, Floats]:
        """As `moments`, but with each group's own variance, which must be above 0."""
        sizes, means, squares = self.moments()
        if not squares.all():
            flat = listing(compress(self.labels, squares == 0))
            raise DataError(f"Each group needs two or more values that differ. Leave out {flat}.")
        return sizes, means, squares / (sizes - 1)

    def two_or_more(self) -> "Groups":
        if len(self.labels) < 2:
            raise DataError(
                f"The test compares two or more groups, and the complete rows have "
                f"{len(self.labels)}. Check the groups, the subset and the missing values."
            )
        return self


class Samples(NamedTuple):
    """One sample or two, without missing values. Pairs have become their differences, in `x`."""

    x: Floats
    y: Floats | None
    name: str
    paired: bool = False
    levels: Sequence[str] = ()
    notes: tuple[str, ...] = ()


def _is_number(given: Any) -> bool:
    return isinstance(given, numbers.Real) and not (isinstance(given, int) and abs(given) > 1e308)


def name_of(given: Any, otherwise: str) -> str:
    """What stands for an argument on the line `data:`."""
    if _is_number(given):
        return f"{float(given):.15g}"
    is_short = isinstance(given, list) and len(given) <= _MOST_SPELLED_OUT
    if isinstance(own := getattr(given, "name", None), str) and own:
        otherwise = own
    elif is_short and all(map(_is_number, given)):
        otherwise = f"c({', '.join(map(format_number, given))})"
    return otherwise if given is None else variable_name(given, otherwise)


def read_numbers(name: str, given: Any, infinite: bool = False) -> Floats:
    """One column of numbers. A test of ranks squares none, so can take even `infinite` ones."""
    data = np.atleast_1d(numeric(name, given))
    if data.size != len(data):
        raise DataError(f"{name} must be one column, and has {data.shape[1]}. Pick one.")
    values = data.reshape(-1)
    largest = 0 if infinite else np.fmax.reduce(np.abs(values), initial=0)
    if largest == np.inf:
        raise DataError(f"{name} has infinite values. Remove them, or look for a log of 0.")
    if largest and not 1 / _LARGEST < largest < _LARGEST:
        raise DataError(f"{name} is too large or too small to square. Rescale it.")
    return values


def present(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def coded(value: Value, name: str) -> tuple[Integers, tuple[str, ...]]:
    """The codes and labels of the levels that occur, in R's order."""
    factor = read_factor(name, value)
    levels = Levels.of(factor).without_unused()
    if value.kind is Kind.TEXT:
        check_text_factor(name, levels.labels, value.size)
    return levels.impose(factor).data, levels.labels


def complete_pairs(**vectors: Any) -> list[Value]:
    """Two vectors on the rows where neither is missing. Series are matched by their labels."""
    one, other = (read(name, each) for name, each in paired(vectors)[0].items())
    check_lengths(dict(zip(vectors, (one.size, other.size), strict=True)))
    missing = one.missing() | other.missing()
    return [one.take(~missing), other.take(~missing)] if missing.any() else [one, other]


def read_pairs(x: Any, y: Any, infinite: bool = False) -> tuple[Floats, Floats]:
    one, other = complete_pairs(x=x, y=y)
    return read_numbers("x", one, infinite), read_numbers("y", other, infinite)


def read_samples(
    x: Any, y: Any, source: Source | None, paired: bool = False, infinite: bool = False
) -> Samples:
    if source:
        return _formula_samples(source, paired)
    if y is None and not paired:
        return Samples(present(read_numbers("x", x, infinite)), None, name_of(x, "x"))
    name = f"{name_of(x, 'x')} and {name_of(y, 'y')}"
    if paired:
        with np.errstate(invalid="ignore"):
            return Samples(present(np.subtract(*read_pairs(x, y, infinite))), None, name, True)
    one, other = read_numbers("x", x, infinite), read_numbers("y", y, infinite)
    return Samples(present(one), present(other), name)


def _formula_samples(source: Source, paired: bool) -> Samples:
    response = source.formula.terms.response
    is_pair = isinstance(response, Call) and response.function == "Pair"
    if is_pair or paired:
        parts = syntax.parts(response) if response and is_pair else []
        if not response or len(parts) != 2 or source.predictors:
            raise FormulaError(
                'Groups do not say which rows are pairs. Write "Pair(after, before) ~ 1", or '
                "pass two vectors with paired=True."
            )
        notes = () if source.subset is None else (_PAIR_NOTE,)
        return Samples(np.subtract(*source.columns(parts)), None, response.text, True, (), notes)
    if response and not source.predictors:
        return Samples(source.columns([response])[0], None, response.text)
    values, codes, labels, name = source.groups()
    if len(labels) != 2:
        raise DataError(
            f"The groups must have two levels in the rows used, not {len(labels):,} "
            f"({listing(labels, 4)}). Pick two with subset=, or compare all with oneway_test()."
        )
    return Samples(values[codes == 0], values[codes == 1], name, levels=labels)


def read_groups(x: Any, g: Any, source: Source | None = None, infinite: bool = False) -> Groups:
    """A formula's groups, values and their groups, or a list, dict or table of samples."""
    if source:
        return source.groups().two_or_more()
    if g is not None:
        values, groups = complete_pairs(x=x, g=g)
        name = f"{name_of(x, 'x')} and {name_of(g, 'g')}"
        return Groups(read_numbers("x", values, infinite), *coded(groups, "g"), name).two_or_more()
    is_listed = isinstance(x, list | tuple) and all(map(pd.api.types.is_list_like, x))
    if not (is_listed or isinstance(x, Mapping | pd.DataFrame)) or not len(x):
        raise RlinregError('Give values and their groups, a list of samples, or "y ~ g" and data.')
    labelled = [(str(key), each) for key, each in (enumerate(x, 1) if is_listed else x.items())]
    samples = [present(read_numbers(f"Sample {key}", each, infinite)) for key, each in labelled]
    check_sizes(1, *samples)
    codes = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    labels = [key for key, _ in labelled]
    return Groups(np.concatenate(samples), codes, labels, name_of(x, "x")).two_or_more()


def check_sizes(least: int, *samples: Floats | None) -> None:
    if (size := min(len(each) for each in samples if each is not None)) < least:
        raise DataError(f"A sample has too few values: {size} not missing, of the {least} needed.")

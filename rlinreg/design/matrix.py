"""Fill a design matrix with patsy. This is the only module that imports it."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import patsy
from numpy.typing import NDArray

from rlinreg.arrays import Floats
from rlinreg.design.specification import CodedTerm, Design


class _NothingMissing(patsy.NAAction):
    """The model frame has already dropped the rows with missing values."""

    def is_numerical_NA(self, values: Floats) -> None:
        return None

    def handle_NA(self, values: list[Any], is_NAs: Any, origins: Any) -> list[Any]:
        return values


_NOTHING_MISSING = _NothingMissing()


@lru_cache(maxsize=256)
def _numbered_levels(count: int) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.RangeIndex(count))


class TermBuilder:
    """Builds the columns of some of a design's terms, from numbers and level codes.

    patsy sees numbered factors, levels and columns. R's names stay in the `Design`.
    """

    def __init__(self, design: Design, terms: Sequence[CodedTerm]) -> None:
        self.design = design
        texts = dict.fromkeys(text for term in terms for text in term.variables)
        self.factors = {text: patsy.LookupFactor(f"v{n}") for n, text in enumerate(texts)}
        self.dtypes: dict[str, pd.CategoricalDtype] = {}
        self.codings: dict[tuple[str, bool], patsy.ContrastMatrix] = {}
        infos = {factor: self._factor_info(text) for text, factor in self.factors.items()}
        # One term can appear with two codings, which patsy calls subterms; order is kept by
        # listing every subterm under a single term.
        subterms = [self._subterm(term) for term in terms]
        self.width = sum(subterm.num_columns for subterm in subterms)
        codings = OrderedDict({patsy.Term(list(self.factors.values())): subterms})
        self.info = patsy.DesignInfo([f"c{n}" for n in range(self.width)], infos, codings)

    def _factor_info(self, text: str) -> patsy.FactorInfo:
        variable, factor = self.design.variables[text], self.factors[text]
        if variable.levels is None:
            return patsy.FactorInfo(factor, "numerical", {}, num_columns=len(variable.columns))
        codes = range(len(variable.levels.labels))
        self.dtypes[text] = _numbered_levels(len(codes))
        return patsy.FactorInfo(factor, "categorical", {}, categories=tuple(codes))

    def _subterm(self, term: CodedTerm) -> patsy.SubtermInfo:
        codings, width = {}, 1
        for text in term.variables:
            width *= len(self.design.suffixes(term, text))
            if text in self.dtypes:
                codings[self.factors[text]] = self._coding(term, text)
        return patsy.SubtermInfo([self.factors[text] for text in term.variables], codings, width)

    def _coding(self, term: CodedTerm, text: str) -> patsy.ContrastMatrix:
        key = text, text in term.dummies
        if key not in self.codings:
            matrix = self.design.coding(term, text)
            self.codings[key] = patsy.ContrastMatrix(matrix, [""] * matrix.shape[1])
        return self.codings[key]

    def build(self, arrays: Mapping[str, NDArray[Any]]) -> Floats:
        data = {
            factor.name(): pd.Categorical.from_codes(
                arrays[text], dtype=self.dtypes[text], validate=False
            )
            if text in self.dtypes
            else arrays[text]
            for text, factor in self.factors.items()
        }
        with np.errstate(over="ignore", invalid="ignore"):
            (matrix,) = patsy.build_design_matrices([self.info], data, NA_action=_NOTHING_MISSING)
        return np.asarray(matrix)

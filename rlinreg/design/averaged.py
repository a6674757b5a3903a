"""The columns of new rows with an unseen level: the mean of those of the fitted levels."""

from collections.abc import Sequence

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.design.specification import CodedTerm, Design
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.linalg.dense import squared_norms, upper_factor
from rlinreg.linalg.tall import Built, Grouped, Piece, RowIndex, TallMatrix


def averaged_piece(design: Design, term: CodedTerm, frame: ModelFrame) -> Piece:
    if len(term.variables) == 1 and design.variables[text := term.variables[0]].levels:
        return Grouped(frame.predictors[text].data, _coding(design, term, text))
    return _product(design, term, term.variables, frame)


def _coding(design: Design, term: CodedTerm, text: str) -> Floats:
    """With a last row for an unseen level."""
    coding, variable = design.coding(term, text), design.variables[text]
    return np.vstack([coding, variable.shares @ coding]) if variable.totals else coding


def _product(design: Design, term: CodedTerm, texts: Sequence[str], frame: ModelFrame) -> Built:
    """The interaction of some of a term's variables. The first changes fastest."""
    codings = {text: _coding(design, term, text) for text in texts if design.variables[text].levels}
    widths = [len(design.suffixes(term, text)) for text in texts]

    def read(rows: RowIndex) -> Floats:
        columns = np.ones((1, 1))
        for text, width in zip(texts, widths, strict=True):
            data = frame.predictors[text].data[rows]
            own = codings[text][data] if text in codings else data.reshape(len(data), width)
            columns = own[:, :, None] * columns[:, None, :]
            columns = columns.reshape(len(data), width * columns.shape[2])
        return columns

    return Built(int(np.prod(widths)), read)


def variance_between_levels(design: Design, coefficients: Floats, frame: ModelFrame) -> Floats:
    """How the linear predictor varies over the levels that each unseen one may be like."""
    variances = np.zeros(frame.size)
    for text in frame.averaged:
        shares, pieces, effects = design.variables[text].shares, [], []
        for term, span in zip(design.terms, design.spans, strict=True):
            if text in term.variables:
                coding = _coding(design, term, text)
                shape = [len(design.suffixes(term, each)) for each in term.variables]
                own = coefficients[span].reshape(shape, order="F")
                own = np.moveaxis(own, term.variables.index(text), -1)
                own = own.reshape(-1, coding.shape[1], order="F")
                effects.append(own @ (coding[:-1] - coding[-1]).T * np.sqrt(shares))
                others = [each for each in term.variables if each != text]
                pieces.append(_product(design, term, others, frame))
        rows = np.flatnonzero(frame.predictors[text].data == len(shares))
        root = upper_factor(np.vstack(effects).T).T
        variances[rows] += TallMatrix(pieces, rows).times(root, squared_norms)
    return variances

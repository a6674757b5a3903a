"""The ways to code a factor's levels as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import FormulaError, listing

SCHEMES = ("treatment", "sum", "helmert", "poly", "SAS")
# R's own limit: beyond it, the higher polynomials are rounding noise.
_MOST_POLYNOMIAL_LEVELS = 95


@dataclass(frozen=True, eq=False)
class Contrast:
    """A named scheme, or `given` columns with their `names`. `width` keeps the first few.

    `rows` holds the labels of a given matrix's rows, until `in_order` has matched them to levels.
    """

    scheme: str = "treatment"
    base: int = 1
    width: int | None = None
    given: Floats | None = None
    names: tuple[str, ...] = ()
    rows: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f'"contr.{self.scheme}"' if self.given is None else "<matrix>"

    def check(self, variable: str, levels: Sequence[str]) -> None:
        count = len(levels)
        if self.given is not None:
            if len(self.given) != count:
                raise FormulaError(
                    f"The contrast matrix of {variable} has {len(self.given)} rows. It needs one "
                    f"for each of the {count} levels ({listing(levels)})."
                )
            if self.rows and set(self.rows) != set(levels):
                raise FormulaError(
                    f"The contrast matrix of {variable} has the rows {listing(self.rows)}, but the "
                    f"levels are {listing(levels)}. Label its rows with the levels, or pass "
                    ".to_numpy() to take them in order."
                )
        elif self.base > count:
            raise FormulaError(f"In {variable}, base is {self.base} but there are {count} levels.")
        elif self.scheme == "poly" and count > _MOST_POLYNOMIAL_LEVELS:
            raise FormulaError(
                f"{variable} has {count:,} levels, past the limit of {_MOST_POLYNOMIAL_LEVELS} for "
                "polynomial contrasts. Use factor(..., ordered = FALSE), or poly() on numbers."
            )

    def in_order(self, levels: Sequence[str]) -> "Contrast":
        """The checked contrast, with labelled rows put in the order of the levels."""
        if self.given is None or not self.rows:
            return self
        place = {label: row for row, label in enumerate(self.rows)}
        return replace(self, given=self.given[[place[level] for level in levels]], rows=())

    def column_names(self, levels: Sequence[str]) -> list[str]:
        """What R appends to the variable's name for each column."""
        count = len(levels) - 1
        if self.given is not None:
            count = min(count, self.width or count)
            names = [*self.names, *[""] * count] if self.names else _numbered(count)
        elif self.scheme in ("treatment", "SAS"):
            names = list(levels)
            del names[self._baseline(len(levels))]
        elif self.scheme == "poly":
            names = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, count + 1))]
        else:
            names = _numbered(count)
        return names[:count][: self.width]

    def matrix(self, count: int) -> Floats:
        """The coding of `count` levels, a row for each."""
        assert not self.rows, "labelled rows must first be put in order"
        if self.given is not None:
            full = _completed(self.given)
        elif self.scheme == "sum":
            full = np.vstack([np.eye(count - 1), -np.ones(count - 1)])
        elif self.scheme == "helmert":
            full = np.diag(np.arange(count, dtype=float)) - np.triu(np.ones((count, count)), 1)
            full = full[:, 1:]
        elif self.scheme == "poly":
            full = polynomials(np.arange(count, dtype=float))
        else:
            full = np.zeros((count, count - 1))
            full[np.arange(count) != self._baseline(count), np.arange(count - 1)] = 1
        return full[:, : self.width]

    def _baseline(self, count: int) -> int:
        return count - 1 if self.scheme == "SAS" else self.base - 1


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def _completed(given: Floats) -> Floats:
    """The given columns, and as many more as the factor needs, orthogonal to them."""
    count, width = given.shape
    basis = np.linalg.qr(np.column_stack([np.ones(count), given]), mode="complete").Q
    return np.column_stack([given, basis[:, width + 1 :]])[:, : count - 1]


def polynomials(scores: Floats) -> Floats:
    """Orthonormal polynomials of distinct scores, without the constant."""
    count, scores = len(scores), scores - scores.mean()
    is_symmetric = np.array_equal(scores, -scores[::-1])
    basis = np.full((count, count), count**-0.5)
    for degree in range(1, count):
        column = scores * basis[:, degree - 1]
        for _ in range(2):
            column -= basis[:, :degree] @ (column @ basis[:, :degree])
        if is_symmetric:
            # Each polynomial is odd or even. Imposing that makes the middle zeros exact.
            column += (-1) ** degree * column[::-1]
        basis[:, degree] = column / np.linalg.norm(column)
    return basis[:, 1:]

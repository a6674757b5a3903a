"""How least squares is named in a table of models."""

from rlinreg.inference.side_by_side.description import method_name
from rlinreg.models.least_squares.fit import LeastSquaresFit

method_name.register(LeastSquaresFit)(lambda _: ("OLS",))

"""A least-squares fit can be cross-validated by `cv_glm`, which needs no refits for it."""

from rlinreg.inference.cross_validation.refits import refitter
from rlinreg.models.least_squares.fit import LeastSquaresFit

refitter.register(LeastSquaresFit)(lambda fit: None)

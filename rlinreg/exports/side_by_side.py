import rlinreg.models.least_squares.side_by_side  # noqa: F401 (it registers a method)
from rlinreg.inference.side_by_side.stargazer import stargazer

__all__ = ["stargazer"]

# Each model's module registers how that model is described.
import rlinreg.models.glm.side_by_side
import rlinreg.models.instrumental.side_by_side
import rlinreg.models.least_squares.side_by_side
import rlinreg.models.panel.side_by_side
import rlinreg.models.ridge.side_by_side  # noqa: F401
from rlinreg.inference.side_by_side.stargazer import stargazer

__all__ = ["stargazer"]

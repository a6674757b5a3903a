"""How ridge regression is named in a table of models."""

from rlinreg.inference.side_by_side.description import method_name
from rlinreg.models.ridge.fit import RidgeFit

method_name.register(RidgeFit)(lambda _: ("ridge",))

"""The parts of a model that a file leaves out, since they would give rows away."""

from dataclasses import dataclass
from typing import Any, NoReturn

from rlinreg.errors import NeedsData

NO_ROWS = "a saved model holds no rows"


def is_nearly_saturated(spare_rows: float, columns: int) -> bool:
    """Whether so few rows are left over that sums of products would say too much of each."""
    return spare_rows < max(3, columns / 10)


@dataclass(frozen=True, eq=False)
class Withheld:
    """Stands in a loaded model for such a part. Any use of it says that it needs the data."""

    cause: str = NO_ROWS

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise NeedsData(self.cause)

    __array__ = __getitem__ = __iter__ = __len__ = _refuse

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()

    def __str__(self) -> str:
        return "<not saved>"


TOO_FEW_ROWS = Withheld(
    "the saved model has so few rows for its columns that their sums of products were left out"
)

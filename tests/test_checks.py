import numpy as np
import pytest

from rlinreg import RlinregError, checks


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [np.float16, np.float32, np.longdouble])
def test_any_float_is_a_number(kind):
    assert checks.proportion("level", kind(0.5)) == 0.5
    with pytest.raises(RlinregError, match="finite"):
        checks.positive("alpha", kind(np.inf))

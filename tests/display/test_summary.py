import numpy as np
import pandas as pd

from rlinreg.display.layout import blocks_text
from rlinreg.display.summary import f_statistic_line, residual_section


def test_large_degrees_of_freedom_print_as_in_r():
    assert "F-statistic: 1.002e+05 on 1 and 1e+05 DF" in f_statistic_line(100158.0, 1, 100_000, 0)


def test_quartiles_leave_the_residuals_in_their_order():
    residuals = pd.Series(np.linspace(3, -3, 13))
    text = blocks_text(residual_section(residuals, weighted=False, df=11, rank=2))
    assert text.split()[-5:] == ["-3.0", "-1.5", "0.0", "1.5", "3.0"]
    assert residuals[0] == 3

from pathlib import Path
from runpy import run_path

from rlinreg import Gamma, glm

_GLM = run_path(str(Path(__file__).with_name("glm.py")))


def fit(formula, table, **options):
    return glm(formula, Gamma("log"), table, **options)


KINDS = {"ordinary", "weighted"}
ANSWERS, ON_RESPONSE_SCALE = _GLM["ANSWERS"], _GLM["ON_RESPONSE_SCALE"]

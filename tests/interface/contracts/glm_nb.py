from pathlib import Path
from runpy import run_path

from rlinreg import glm_nb

_GLM = run_path(str(Path(__file__).with_name("glm.py")))

fit = glm_nb
KINDS = {"ordinary", "weighted", "intercept_only"}
ANSWERS, ON_RESPONSE_SCALE = _GLM["ANSWERS"], _GLM["ON_RESPONSE_SCALE"]
SENSITIVE = _GLM["SENSITIVE"]

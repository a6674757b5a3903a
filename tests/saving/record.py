"""Write samples of the format's current version, with the fits' own predictions.

    PYTHONPATH=tests python tests/saving/record.py

A sample stands for users' files, so one that is there is never written again.
"""

import json
from pathlib import Path

import numpy as np
from saving.cases import FITS, predictions

import rlinreg
from rlinreg.saving.versions import VERSION

if __name__ == "__main__":
    folder = Path(__file__).parent / "samples" / f"version_{VERSION}"
    (folder / "predictions").mkdir(parents=True, exist_ok=True)
    for name, fitted in FITS.items():
        if not (path := folder / f"{name}.json").exists():
            rlinreg.save(fit := fitted(), path)
            values = np.asarray(predictions(name, fit)).tolist()
            (folder / "predictions" / path.name).write_text(json.dumps(values) + "\n")

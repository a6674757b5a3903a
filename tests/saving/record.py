"""Write a sample of each new case, with the fits' own predictions.

    PYTHONPATH=tests python tests/saving/record.py

A sample stands for users' files, so one that is there is never written again.
"""

import json
from pathlib import Path

import numpy as np
from saving.cases import FITS, predictions

import rlinreg
from rlinreg.saving.documents import document_of
from rlinreg.saving.versions import version_of

if __name__ == "__main__":
    samples = Path(__file__).parent / "samples"
    for name, fitted in FITS.items():
        if not any(samples.glob(f"*/{name}.json")):
            fit = fitted()
            folder = samples / f"version_{version_of(document_of(fit))}"
            (folder / "predictions").mkdir(parents=True, exist_ok=True)
            rlinreg.save(fit, folder / f"{name}.json")
            values = np.asarray(predictions(name, fit)).tolist()
            (folder / "predictions" / f"{name}.json").write_text(json.dumps(values) + "\n")

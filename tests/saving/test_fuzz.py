"""Edit a file and mend its checksum: any error, at load or later, must still be ours.

For a longer run, set RLINREG_FUZZ_EDITS to the number of edits of each file.
"""

import contextlib
import copy
import itertools
import json
import os
import random
import warnings

import pytest
from saving.cases import FITS, FUNCTIONS, NEW, TABLE, predictions

import rlinreg as r
from rlinreg.saving.files import encoded

EDITS = int(os.environ.get("RLINREG_FUZZ_EDITS", 12))
ODDITIES = [None, True, False, 0, 1, -1, 2, 10**9, 10**30, 0.0, 0.5, -1e308, 1e308, 1e-320]
ODDITIES += ["", "NaN", "Inf", "-Inf", "x", "g", "f(", "os.system", "matrix", "factor", "é" * 99]
ODDITIES += [[], {}, [[]], [0], ["a", "a"], {"a": 1}]
USES = [repr, r.coef, r.formula, r.nobs, r.summary, r.glance, r.tidy, r.vcov, r.confint, r.anova]
USES += [r.AIC, r.drop1, r.vif, r.RMSEP, r.select, lambda fit: r.augment(fit, newdata=NEW)]
USES += [lambda fit: r.update(fit, data=TABLE), lambda fit: r.predict(fit, NEW, new_levels="na")]
USES += [r.fixef, lambda fit: r.predict(fit, NEW, type="terms")]


def places(data):
    """Each container with each of its keys, but for the tail of a long list."""
    keys = data if isinstance(data, dict) else range(min(len(data), 3))
    for key in keys:
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def edited(document, draw):
    document = copy.deepcopy(document)
    everywhere = list(places(document))
    owner, key = draw.choice(everywhere)
    old, move = owner[key], draw.random()
    if move < 0.15:
        del owner[key]
    elif move < 0.25 and isinstance(old, list) and old:
        old.append(copy.deepcopy(draw.choice(old)))
    elif move < 0.35:
        owner[key] = draw.choice(ODDITIES)
    else:
        # A value of the same type gets furthest.
        pool = ODDITIES if move < 0.7 else [each[at] for each, at in everywhere]
        owner[key] = copy.deepcopy(draw.choice([v for v in pool if type(v) is type(old)]))
    return document


@pytest.mark.parametrize("name", FITS)
def test_an_edited_file_gives_only_our_errors(name, tmp_path):
    path, draw, refused = tmp_path / "model.json", random.Random(name), 0
    r.save(FITS[name](), path)
    document = json.loads(path.read_text())["content"]
    for _ in range(EDITS):
        path.write_bytes(encoded(edited(document, draw)))
        try:
            fit = r.load(path, env=FUNCTIONS)
        except r.RlinregError:
            refused += 1
            continue
        for use in [lambda fit: predictions(name, fit), *USES]:
            with warnings.catch_warnings(action="ignore"), contextlib.suppress(r.RlinregError):
                str(use(fit))
    assert refused


def test_a_fact_of_another_kind_gives_only_our_errors(tmp_path):
    path, refused = tmp_path / "model.json", 0
    r.save(r.lm("scale(y) ~ poly(x, 2) + relevel(g, 'b') + ns(z, 2)", TABLE), path)
    document = json.loads(path.read_text())["content"]
    facts = document["recipe"]["learned"]["facts"]
    for each, other in itertools.permutations(facts, 2):
        own, each["fact"] = each["fact"], other["fact"]
        path.write_bytes(encoded(document))
        each["fact"] = own
        for new_levels in ("error", "na", "average"):
            try:
                with warnings.catch_warnings(action="ignore"):
                    r.augment(r.load(path), newdata=NEW, new_levels=new_levels)
            except r.RlinregError:
                refused += 1
    assert refused

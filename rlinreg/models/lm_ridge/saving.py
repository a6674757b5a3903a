"""What a saved fit of `lm_ridge` holds."""

from rlinreg.models.lm_ridge.fit import RidgeTrace, trace_of
from rlinreg.saving.codecs import NUMBER, floats
from rlinreg.saving.documents import stores

stores(
    "lm_ridge",
    RidgeTrace,
    restore=trace_of,
    path=floats("columns", "lambdas").of(lambda fit: fit.path.reshape(len(fit.path), -1)),
    scales=floats("slopes"),
    gcv=floats("lambdas", finite=False).of("GCV"),
    hkb=NUMBER.of("kHKB"),
    lawless_wang=NUMBER.of("kLW"),
    means=floats("slopes", finite=False).of("xm"),
    response_mean=NUMBER.of("ym"),
)

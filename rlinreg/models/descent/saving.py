"""What a saved fit by gradient descent holds."""

from rlinreg.models.descent.fit import GradientDescent
from rlinreg.saving.codecs import amounts, floats
from rlinreg.saving.documents import stores

stores(
    "gradient_descent",
    GradientDescent,
    coefficients=floats("columns").of("estimates"),
    rss_by_epoch=amounts(None).where(len, "it has no epoch").of("losses"),
)

"""R's abbreviations work where courses always type them, and elsewhere get the full spelling."""

import pytest

import rlinreg as r


def test_coef_is_short_for_coefficients(fit):
    assert fit.coef.equals(fit.coefficients)
    assert fit.summary().coef.equals(fit.summary().coefficients)


@pytest.mark.parametrize(
    ("read", "advice"),
    [
        (lambda fit: fit.summary().sig, "Did you mean 'sigma'"),
        (lambda fit: fit.fit, "Did you mean 'fitted_values'"),
        (lambda fit: fit.resid, "Did you mean 'residuals'"),
        (lambda fit: r.predict(fit, se_fit=True).se, "Did you mean 'se_fit'"),
        (lambda fit: fit.anova(), r"call anova\(fit\)"),
        (lambda fit: fit.nothing, r"has no attribute 'nothing'\.$"),
    ],
)
def test_an_abbreviated_field(fit, read, advice):
    with pytest.raises(AttributeError, match=advice):
        read(fit)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda fit: r.predict(fit, new={"wt": 1}), "predict.*'new'. Did you mean 'newdata'"),
        (lambda fit: fit.predict(se=True), "Did you mean 'se_fit'"),
        (lambda fit: r.step(fit, dir="both"), "Did you mean 'direction'"),
        (lambda fit: r.lm("y ~ x", dat={}), "lm.*Did you mean 'data'"),
        (lambda fit: r.update(fit, sub="wt > 2"), "Did you mean 'subset'"),
        (lambda fit: r.predict(fit, None, "omit"), "too many positional arguments"),
        (lambda fit: r.step(fit, trace=0).anova(), r"call anova\(fit\)"),
    ],
)
def test_an_abbreviated_argument(fit, call, advice):
    with pytest.raises(TypeError, match=advice):
        call(fit)


def test_another_type_error_passes_unchanged(fit):
    def broken(fit):
        raise TypeError("its own")

    with pytest.raises(TypeError, match=r"^its own$"):
        r.coeftest(fit, broken)


@pytest.mark.parametrize("keyword", ["fit", "object", "model", "mod"])
def test_the_fit_may_have_rs_name_for_it(keyword, fit):
    assert r.coef(**{keyword: fit}).equals(fit.coef)
    assert r.predict(**{keyword: fit}, new_levels="na").equals(fit.predict())


def test_a_fit_under_an_unknown_keyword_gets_the_right_one(fit):
    with pytest.raises(TypeError, match=r"got 'result' but no 'fit'"):
        r.coef(result=fit)


def test_a_prediction_with_errors_prints_as_a_list():
    fit = r.lm("dist ~ speed", r.data("cars"))
    assert str(r.predict(fit, {"speed": [21]}, se_fit=True)).split() == [
        *("$fit", "0", "65.001489", "dtype:", "float64"),
        *("$se.fit", "0", "3.185116", "dtype:", "float64"),
        *("$df", "[1]", "48", "$residual.scale", "[1]", "15.37959"),
    ]
    assert "$lwr\n" in str(r.predict(fit, type="terms", interval="confidence"))

import pytest

from rlinreg.errors import FormulaError, LimitError, RlinregWarning
from rlinreg.formula.parser import parse_formula
from rlinreg.formula.terms import changed_terms, expand, label


def terms_of(source):
    terms = expand(parse_formula(source), ["y", "a", "b", "c d"])
    return ["1"] * terms.intercept + [label(term) for term in terms.terms]


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a * b", "1, a, b, a:b"),
        ("a:b + c + a", "1, c, a, a:b"),
        ("b:a + a:b + a:a", "1, a, b:a"),
        ("a + b:a", "1, a, a:b"),
        ("a/b/c", "1, a, a:b, a:b:c"),
        ("(a + b)/c", "1, a, b, a:b:c"),
        ("a + b %in% (c + d)", "1, a, b:c:d"),
        ("(a + b + c)^2", "1, a, b, c, a:b, a:c, b:c"),
        ("a * b - a", "1, b, a:b"),
        ("-a + a", "1, a"),
        ("0 + a", "a"),
        ("a - 1", "a"),
        ("a - 0", "1, a"),
        ("0 + a + 1", "1, a"),
        ("a + offset(b)", "1, a"),
        ("log(a + b):I(c^2)", "1, log(a + b):I(c^2)"),
        (".", "1, a, b, `c d`"),
        (".^2 - b", "1, a, `c d`, a:b, a:`c d`, b:`c d`"),
    ],
)
def test_terms(right, terms):
    assert terms_of(f"y ~ {right}") == terms.split(", ")


def test_dot_leaves_out_all_that_the_left_side_uses():
    assert terms_of("log(y/a) ~ .") == ["1", "b", "`c d`"]


@pytest.mark.parametrize(
    ("change", "result"),
    [
        (". ~ . - a:b", "y ~ a + b"),
        ("log(.) ~ . + c - 1", "log(y) ~ a + b + c + a:b - 1"),
        ("~ .:c", "y ~ a:c + b:c + a:b:c"),
    ],
)
def test_changed_terms(change, result):
    assert changed_terms(parse_formula("y ~ a * b"), parse_formula(change)).formula().text == result


@pytest.mark.parametrize(
    ("right", "advice"), [("2 * a", r"inside I\(\)"), ("a^0.5", r"write I\(a\^0.5\)")]
)
def test_arithmetic_outside_a_call_is_refused(right, advice):
    with pytest.raises(FormulaError, match=advice):
        terms_of(f"y ~ {right}")


@pytest.mark.parametrize(
    ("right", "warning"),
    [("a + y", "also on the right"), ("a + 1/b", "adds no term"), ("a - offset(b)", "wherever")],
)
def test_surprises_warn(right, warning):
    with pytest.warns(RlinregWarning, match=warning):
        assert terms_of(f"y ~ {right}") == ["1", "a"]


def joined(operator, count):
    return operator.join(f"x{number}" for number in range(count))


def test_thousands_of_terms():
    assert len(terms_of(f"y ~ {joined('+', 5000)}")) == 5001
    assert len(terms_of(f"y ~ ({joined('+', 100)})^2")) == 5051


@pytest.mark.parametrize(
    ("right", "limit"),
    [
        (joined("*", 40), "50,000 terms"),
        (f"({joined('+', 300)})^5", "50,000 terms"),
        (joined("/", 3000), "60 variables in one term"),
    ],
    ids=["product", "power", "nesting"],
)
def test_explosions_are_refused(right, limit):
    with pytest.raises(LimitError, match=f"x0.*limit of {limit}"):
        terms_of(f"y ~ {right}")

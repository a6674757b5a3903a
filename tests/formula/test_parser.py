import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlinreg.errors import FormulaError, LimitError, RlinregError
from rlinreg.formula.parser import parse_expression, parse_formula
from rlinreg.formula.syntax import Chain, Unary


def bracketed(node):
    match node:
        case Unary(_, operator, operand):
            return f"[{operator}{bracketed(operand)}]"
        case Chain(_, first, links):
            return f"[{bracketed(first)}{''.join(op + bracketed(n) for op, n in links)}]"
    return node.text


@pytest.mark.parametrize(
    ("source", "grouping"),
    [
        ("a + b * c - d", "[a+[b*c]-d]"),
        ("-a^b", "[-[a^b]]"),
        ("a^b^c", "[a^[b^c]]"),
        ("a^-b * c", "[[a^[-b]]*c]"),
        ("-a:b", "[[-a]:b]"),
        ("a * b %in% c:d", "[a*[b%in%[c:d]]]"),
        ("!a == b & c | d", "[[[![a==b]]&c]|d]"),
    ],
)
def test_precedence(source, grouping):
    assert bracketed(parse_expression(source)) == grouping


@pytest.mark.parametrize(
    ("source", "deparsed"),
    [
        ("I( x**2/ 3 )", "I(x^2/3)"),
        ("x%%2==0", "x%%2 == 0"),
        ("poly(x,degree=2,raw=T)", "poly(x, degree = 2, raw = T)"),
        ("c(1.50,.5,100000,100000L,1e-4,0x10)", "c(1.5, 0.5, 1e+05, 100000, 1e-04, 16)"),
        ("g=='it\\'s'", 'g == "it\'s"'),
        ("`x`+`a b`+`if`+größe", "x + `a b` + `if` + größe"),
        ("m[,1]+d$x # a comment", "m[, 1] + d$x"),
    ],
)
def test_text_is_deparsed_as_in_r(source, deparsed):
    assert parse_expression(source).text == deparsed


def test_syntax_error_has_a_caret():
    with pytest.raises(FormulaError) as refusal:
        parse_formula("y ~ x + * z")
    assert str(refusal.value).splitlines() == [
        "Syntax error: '*' stands where a name or a value should be.",
        "    y ~ x + * z",
        "            ^",
    ]


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("y", "a formula needs a ~"),
        ("y ~ x ~ z", "a formula has just one"),
        ("y ~ log(x", r"a closing \) is missing"),
        ("y ~ body mass", "in backticks"),
        ("y ~ I(a and b)", "R writes 'and' as &"),
        ("y ~ I(1 < x < 2)", "comparisons do not chain"),
        ("y ~ x % 2", "R's remainder is %%"),
        ("y ~ I(g == 'a)", "never closed"),
        ("y ~ x − 1", "retype it as -"),
    ],
)
def test_syntax_errors_advise(source, advice):
    with pytest.raises(FormulaError, match=advice):
        parse_formula(source)


@pytest.mark.parametrize("nesting", ["({})", "log({})", "-{}", "!{}", "x^{}", "{}[1]", "x[{}]"])
def test_absurd_nesting_is_refused(nesting):
    before, after = nesting.split("{}")
    with pytest.raises(LimitError, match="limit of 60 levels"):
        parse_expression(before * 2000 + "x" + after * 2000)


OPERATORS = ["+", "-", "*", "/", "^", "**", ":", "%in%", "%%", "%/%", "&", "|"]
EXPRESSIONS = st.recursive(
    st.sampled_from(["x", "a.b", "`a b`", "`\\``", "1e5", "0.1", "'\"\\n'", "TRUE", "NA", "d$x"]),
    lambda parts: (
        st.builds("{} {} {}".format, parts, st.sampled_from(OPERATORS), parts)
        | st.builds("({})".format, parts)
        | st.builds("-{}".format, parts)
        | st.builds("f({},k={})".format, parts, parts)
    ),
    max_leaves=10,
)


@given(EXPRESSIONS)
def test_deparsed_text_parses_to_the_same_tree(source):
    tree = parse_expression(source)
    assert parse_expression(tree.text) == tree


@settings(max_examples=300)
@given(st.text() | st.text("xy~+-*/:^()[],=!<$.%`'\"\\ 01eL"))
def test_any_text_parses_or_is_refused(source):
    try:
        formula = parse_formula("y ~ " + source)
    except RlinregError:
        return
    assert parse_formula(formula.text).text == formula.text

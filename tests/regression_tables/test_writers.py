"""Whatever the text, each form gives it back as text, in a table of the same shape."""

import re
from html.parser import HTMLParser

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from rlinreg import lm, stargazer
from rlinreg.regression_tables.cells import Figures

TEXTS = st.text("_%^&<>$#~{}\\[]*|\"'-;/ab1é", min_size=1, max_size=12)
QUICK = settings(max_examples=40, derandomize=True, deadline=None, database=None)
SPELLINGS = {
    r"\textbackslash{}": "\\",
    r"\textasciicircum{}": "^",
    r"\textasciitilde{}": "~",
    r"\texttt{\char34}": '"',
    "{}": "",
    **{f"${sign}$": sign for sign in "<>|"},
    **{f"\\{sign}": sign for sign in "_%&$#{}"},
}
SPELLED = re.compile("|".join(map(re.escape, SPELLINGS)))


def table(text, form):
    """The text as a factor's level and as each kind of label, and each row's expected cells."""
    rows = pd.DataFrame(
        {"y": [1, 2, 4, 8], "g": pd.Categorical.from_codes([0, 0, 1, 1], ["z", text])}
    )
    options = {"column_labels": text, "dep_var_labels": text, "add_lines": [[text, text]]}
    layout = {"table_layout": "dcta", "report": "v", "omit": "Constant", "no_space": True}
    shown = stargazer(lm("y ~ g", rows), type=form, title=text, **options, **layout)
    return str(shown), [["", text], ["", text], [f"g{text}", ""], [text, text]]


class Cells(HTMLParser):
    def __init__(self):
        super().__init__()
        self.rows, self.tags = [[""]], set()

    def handle_starttag(self, tag, _):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag == "td":
            self.rows[-1].append("")

    def handle_data(self, data):
        self.rows[-1][-1] += data.strip("\n")


def typeset(latex):
    assert not set(SPELLED.sub("", latex)) & set('_%^&<>$#~{}\\|"')
    assert "--" not in latex
    return SPELLED.sub(lambda found: SPELLINGS[found[0]], latex)


@QUICK
@given(TEXTS)
def test_text_stays_text_in_html(text):
    (html, wanted), cells = table(text, "html"), Cells()
    cells.feed(html)
    assert cells.rows == [[text], *wanted]
    assert cells.tags <= {"table", "caption", "strong", "tr", "td", "span"}


@QUICK
@given(TEXTS)
def test_text_stays_text_in_latex(text):
    latex, wanted = table(text, "latex")
    rows = [line.removeprefix(r"\\[-1.8ex]") for line in re.findall(r"(?m)^(.*) \\\\$", latex)]
    assert [[typeset(cell) for cell in row.split(" & ")] for row in rows] == wanted
    assert not any(row.startswith(("[", "*")) for row in rows)
    assert typeset(re.search(r"\\caption\{(.*)}", latex)[1]) == text


@QUICK
@given(TEXTS)
def test_text_stays_text_in_text(text):
    printed, wanted = table(text, "text")
    _, title, *lines = printed.split("\n")
    assert title == text
    assert [line.split() for line in lines] == [[*filter(None, row)] for row in wanted]
    assert len({*map(len, lines)}) == 1


def test_a_label_keeps_to_its_line_and_its_column(fit):
    options = {"table_layout": "a", "add_lines": [["a\n b", 1], ["体重", 2]]}
    assert str(stargazer(fit, type="text", **options)) == "\na b  1\n体重 2"


@QUICK
@given(st.floats(-1e9, 1e9), st.integers(0, 6))
def test_a_figure_is_within_half_a_unit(value, digits):
    shown = float(Figures(digits).number(value).text.replace(",", ""))
    assert abs(shown - value) <= 0.5 * 10**-digits + 1e-15 * (1 + abs(value))


@QUICK
@given(st.floats(1e-5, 1))
def test_a_p_value_is_never_understated(value):
    assert 0 <= float(Figures().number(value, upwards=True).text) - value < 1e-3

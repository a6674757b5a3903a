import html
import re

import pytest
from markdown_it import MarkdownIt

import rlinreg as r

TEXTS = [
    *("a|b", "*x* _y_ **z**", "<b>h</b><script>1</script>", "$5 and $6", "a\\|b \\", "&amp;"),
    *("`c` [l](http://x.y) ![i](z)", "~~s~~", "1. one", "- two", "# h", "> q", "===", "---"),
]


def rendered(table):
    return MarkdownIt().enable(["table", "strikethrough"]).render(str(table))


def contents(tag, page):
    return [html.unescape(each) for each in re.findall(rf"<{tag}\b[^>]*>(.*?)</{tag}>", page)]


def test_the_layout(mtcars, tmp_path):
    fits = [r.lm(formula, mtcars) for formula in ("mpg ~ wt", "mpg ~ wt + hp")]
    r.stargazer(fits, title="Cars", keep="wt", keep_stat="rsq", out=tmp_path / "t.md")
    assert (tmp_path / "t.md").read_text("utf-8").splitlines() == [
        "**Cars**",
        "",
        r"| *Dependent variable:* | mpg (1)      | mpg (2)      |",
        r"| :-------------------- | :----------: | :----------: |",
        r"| wt                    | -5.344\*\*\* | -3.878\*\*\* |",
        r"|                       | (0.559)      | (0.633)      |",
        r"| R²                    | 0.753        | 0.827        |",
        "",
        r"*Note:* \*p&lt;0.1; \*\*p&lt;0.05; \*\*\*p&lt;0.01",
    ]


@pytest.mark.parametrize("text", [*TEXTS, "one\n\ntwo"])
def test_text_stays_text(text, mtcars):
    labels = {"title": text, "column_labels": text, "add_lines": [text, text], "notes": ["x", text]}
    table = r.stargazer(r.lm("mpg ~ wt", mtcars), type="markdown", table_layout="c-an", **labels)
    page, wanted = rendered(table), " ".join(text.split())
    tags = {"p", "strong", "em", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", page)) == tags
    assert contents("td", page) == [wanted] * 2
    assert [contents(tag, page)[-1] for tag in ("strong", "th", "p")] == [wanted] * 3
    assert "$" not in str(table)


def test_a_table_of_data_and_one_without_headings(mtcars):
    page = rendered(r.stargazer(mtcars[["mpg"]], type="markdown", summary_stat=["n", "max"]))
    assert contents("th", page) == ["Statistic", "N", "Max"]
    assert contents("td", page) == ["mpg", "32", "33.900"]
    page = rendered(r.stargazer(r.lm("mpg ~ 1", mtcars), type="markdown", table_layout="t"))
    assert contents("td", page) == ["Constant", "20.091***", "", "(1.065)"]

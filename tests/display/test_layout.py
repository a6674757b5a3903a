import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rlinreg.display.layout import matrix_text, named_vector_text


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.text("abc", min_size=1, max_size=40), st.floats()), min_size=1))
def test_wrapping_fits_the_console_and_loses_no_name(pairs):
    names, values = map(list, zip(*pairs, strict=True))
    for text in named_vector_text(names, values), matrix_text(["row"], names, np.array([values])):
        lines = text.split("\n")
        assert max(map(len, lines)) <= 80
        assert " ".join(lines[::2]).split() == names


def test_names_need_not_be_strings():
    assert named_vector_text(range(1, 3), [0.5, 2]) == "  1   2 \n0.5 2.0 "


def test_an_empty_vector():
    assert named_vector_text([], []) == "named numeric(0)"

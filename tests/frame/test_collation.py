from rlinreg.frame.collation import sort_key

# As R's sort() gives them in an English locale.
IN_ORDER = [
    "_x",
    "<5",
    ">5",
    "1",
    "10",
    "2",
    "a",
    "A",
    "á",
    "a_b",
    "ab",
    "Ab",
    "control",
    "Drug",
    "drug2",
    "é",
    "ef",
    "Ö",
    "z",
]


def test_text_sorts_as_in_r():
    assert sorted(set(IN_ORDER), key=sort_key) == IN_ORDER

import sys
from types import SimpleNamespace

from rlinreg import progress


def test_a_quick_or_unwatched_loop_shows_nothing(capsys, monkeypatch):
    monkeypatch.setattr(progress, "is_watched", lambda: True)
    assert list(progress.progress("abc", "Folds")) == list("abc")
    monkeypatch.setattr(progress, "is_watched", lambda: False)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert list(progress.progress("abc", "Folds")) == list("abc")
    assert capsys.readouterr().err == ""


def test_a_slow_loop_shows_a_bar_and_then_clears_it(capsys, monkeypatch):
    monkeypatch.setattr(progress, "is_watched", lambda: True)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_REDRAW_SECONDS", 0)
    assert list(progress.progress("abc", "Folds")) == list("abc")
    *_, last, blank, end = capsys.readouterr().err.split("\r")
    assert last.startswith(f"Folds [{'#' * 20:30}] 2 of 3")
    assert (blank, end) == (" " * len(last), "")


def test_one_switch_turns_it_off(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    for switch, is_shown in [("1", True), ("0", False)]:
        monkeypatch.setenv("RLINREG_PROGRESS", switch)
        list(progress.progress("abc", "Folds"))
        assert bool(capsys.readouterr().err) == is_shown


def test_a_notebook_has_one_display_that_ends_blank(capsys, monkeypatch):
    displays, states = [], []

    def display(data, **_):
        displays.append(data)
        return SimpleNamespace(update=lambda data, raw: states.append(data))

    monkeypatch.setattr(progress, "notebook", lambda: SimpleNamespace(execution_count=1))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    for _ in range(2):
        list(progress.progress("abc", "Folds"))
    assert len(displays) == 1
    assert states[0]["text/plain"].startswith("Folds")
    assert not any(states[-1].values())
    assert capsys.readouterr() == ("", "")

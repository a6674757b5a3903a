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

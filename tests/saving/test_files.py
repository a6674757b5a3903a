"""Files that cannot be written, and files that save() did not write."""

import gzip
import json
import os
import pickle
import stat
import tracemalloc

import pytest
from saving.cases import FITS

import rlinreg as r
from rlinreg import limits
from rlinreg.saving import files


@pytest.fixture
def path(fit, tmp_path):
    r.save(fit, tmp_path / "model.json")
    return tmp_path / "model.json"


def test_the_file_is_strict_json_even_with_nan(tmp_path):
    r.save(FITS["aliased"](), tmp_path / "model.json")
    whole = json.loads((tmp_path / "model.json").read_text(), parse_constant=pytest.fail)
    assert (whole["format"], whole["version"]) == ("rlinreg model", 1)
    assert whole["content"]["estimates"]["solution"]["coefficients"][2] == "NaN"


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_file(step, error, path, mtcars, monkeypatch):
    def fail(*_):
        raise error

    before = path.read_bytes()
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(r.FileError if isinstance(error, OSError) else KeyboardInterrupt):
        r.save(r.lm("mpg ~ 1", mtcars), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="It is about POSIX's permissions.")
def test_permissions_and_links_are_kept(fit, path, mtcars):
    usual = path.with_name("usual")
    usual.touch()
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o640)
    link = path.with_name("current")
    link.symlink_to(path)
    r.save(r.lm("mpg ~ 1", mtcars), link)
    assert link.is_symlink() and stat.S_IMODE(path.stat().st_mode) == 0o640
    assert r.formula(r.load(path)) == "mpg ~ 1"


def test_a_path_that_is_no_file_is_refused(fit, tmp_path):
    for call in (r.load, lambda path: r.save(fit, path)):
        with pytest.raises(r.FileError, match="is not a file"):
            call(tmp_path)
        with pytest.raises(r.FileError, match="No such file") as refusal:
            call(tmp_path / "absent" / "model.json")
        assert isinstance(refusal.value, OSError)
        for path in (None, 3, "", b"model.json"):
            with pytest.raises(r.RlinregError, match="path must be the name of a file"):
                call(path)


def test_a_file_past_the_limit_is_neither_written_nor_read(fit, path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 1000)
    with pytest.raises(r.LimitError, match="past the limit"):
        r.save(fit, path)
    with pytest.raises(r.FileError, match="past the limit"):
        r.load(path)


def test_every_truncation_and_changed_byte_is_refused(path):
    whole = path.read_bytes().rstrip()
    for at in [*range(140), *range(140, len(whole), 13), len(whole) - 1]:
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            path.write_bytes(content)
            with pytest.raises(r.FileError):
                r.load(path)


def test_line_ends_may_change(fit, path):
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert r.load(path).coef.equals(fit.coef)


def test_a_foreign_file_is_refused(fit, path):
    for content, advice in [(pickle.dumps(fit), "a pickle"), (b'{"a": 1}', ""), (b"x,y\n1,2", "")]:
        path.write_bytes(content)
        with pytest.raises(r.FileError, match=f"is not a model .*{advice}"):
            r.load(path)


def test_a_newer_file_asks_for_an_upgrade(path):
    path.write_bytes(b'{"format": "rlinreg model", "version": 999, "laid out": "otherwise"}')
    with pytest.raises(r.FileError, match=r"version 999 .* Upgrade rlinreg"):
        r.load(path)


@pytest.mark.parametrize(
    ("name", "reader"), {"x.RData": "read_rda", "x.rda": "read_rda", "x.rds": "read_rds"}.items()
)
def test_a_file_of_r_names_its_reader_unless_it_is_ours(name, reader, fit, tmp_path):
    (tmp_path / name).write_bytes(gzip.compress(b"RDX3\nX\n"))
    with pytest.raises(r.FileError, match=rf"pip install rdata, and call rdata.{reader}\("):
        r.load(tmp_path / name)
    r.save(fit, tmp_path / name)
    assert r.load(tmp_path / name).coef.equals(fit.coef)


@pytest.mark.parametrize("has_header", [True, False])
def test_a_large_file_is_refused_without_being_held(has_header, path):
    with path.open("r+b" if has_header else "wb") as file:
        file.truncate(40_000_000)
    tracemalloc.start()
    with pytest.raises(r.FileError):
        r.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


@pytest.mark.parametrize(
    "content",
    [
        b"[" * 100_000,
        b"9" * 100_000 + b"}",
        b"NaN}",
        b"\xff}",
        b"null}",
        b'{"model": "os.system"}}',
    ],
    ids=["deep", "long number", "NaN", "no text", "null", "module"],
)
def test_a_matching_checksum_is_not_enough(content, path):
    header = f'1, "sha256": "{files._checksum([content])}", "content":\n'
    path.write_bytes(files._OPENING + header.encode() + content)
    with pytest.raises(r.FileError, match="is damaged"):
        r.load(path)


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root gives a file away")
@pytest.mark.parametrize("may_give_away", [True, False])
def test_a_file_keeps_its_owner_group_and_mode(path, mtcars, monkeypatch, may_give_away):
    def refuse(*_):
        raise PermissionError

    os.chown(path, 1234, 4321)
    path.chmod(0o640)
    os.utime(path, (0, 0))
    if not may_give_away:
        monkeypatch.setattr(os, "chown", refuse)
    r.save(r.lm("mpg ~ qsec", mtcars), path)
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (1234, 4321, 0o640)
    assert status.st_mtime > 0
    assert "qsec" in r.load(path).coef
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("make", "version"),
    [
        (lambda cars: r.glm("am ~ wt", "binomial", cars), 1),
        (lambda cars: r.glm("am ~ wt", "binomial", cars, singular_ok=False), 2),
        (lambda cars: r.lm("mpg ~ unclass(factor(cyl))", cars), 2),
        (lambda cars: r.lm("cbind(mpg, hp) ~ wt", cars), 2),
        (lambda cars: r.rlm("mpg ~ wt", cars), 2),
    ],
)
def test_a_file_says_the_earliest_version_that_reads_it(make, version, tmp_path):
    r.save(make(r.data("mtcars")), tmp_path / "fit.json")
    whole = json.loads((tmp_path / "fit.json").read_text())
    assert whole["version"] == version
    assert version > 1 or "singular_ok" not in whole["content"]["call"]["options"]

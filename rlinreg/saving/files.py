"""The file: one JSON object, whose first line names the format and vouches for the rest."""

import hashlib
import json
import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from rlinreg import limits
from rlinreg.errors import FileError, LimitError
from rlinreg.saving.versions import VERSION, version_of

_OPENING = b'{"format": "rlinreg model", "version": '
# All that every later version must keep is the opening and a number.
_VERSION = re.compile(re.escape(_OPENING) + rb"([1-9]\d{0,8})\b")
_HEADER = re.compile(_VERSION.pattern + rb', "sha256": "([0-9a-f]{64})", "content":\r?\n')
_LONGEST_HEADER = 200
_BLOCK = 2**20
_R_READERS = {".rdata": "read_rda", ".rda": "read_rda", ".rds": "read_rds"}


def _checksum(blocks: Iterable[bytes]) -> str:
    """Line ends do not count, since Git and editors change them."""
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block.translate(None, b"\r\n"))
    return digest.hexdigest()


def encoded(document: dict[str, Any], version: int = VERSION, shares: Any = None) -> bytes:
    lines = (
        f"{json.dumps(k)}: {json.dumps(part, allow_nan=False)}" for k, part in document.items()
    )
    # A release that knows nothing of the shares skips what follows the content.
    after = f',\n"shares": {json.dumps(shares, allow_nan=False)}' if shares else ""
    content = ("{" + ",\n".join(lines) + "}" + after + "}\n").encode()
    header = f'{version}, "sha256": "{_checksum([content])}", "content":\n'
    return _OPENING + header.encode() + content


def write(path: Path, document: dict[str, Any], shares: Any = None) -> None:
    content = encoded(document, version_of(document), shares)
    if len(content) > limits.MOST_BYTES:
        raise LimitError(
            f"The model would take {len(content):,} bytes, past the limit of "
            f"{limits.MOST_BYTES:,} for a file. Fit fewer columns."
        )
    target = Path(os.path.realpath(path))
    earlier = target.exists()
    if earlier and not (target.is_file() and os.access(target, os.W_OK)):
        raise FileError(
            f"{str(path)!r} is not a file that may be overwritten. Choose another path."
        )
    draft = target.with_name(f".rlinreg-{secrets.token_hex(8)}.tmp")
    # A draft of a private file is private from its start.
    opener = partial(os.open, mode=0o600 if earlier else 0o666)
    try:
        with open(draft, "xb", opener=opener) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if earlier and not _copy_access(target, draft):
            shutil.copyfile(draft, target)
        else:
            os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(source: Path, draft: Path) -> bool:
    """Give the draft the source's owner, group and permissions, if the system lets this user."""
    wanted, own = source.stat(), draft.stat()
    if (wanted.st_uid, wanted.st_gid) != (own.st_uid, own.st_gid):
        try:
            os.chown(draft, wanted.st_uid, wanted.st_gid)
        except OSError:
            return False
    # Unlike chmod, this carries an access control list. It also carries the old time.
    shutil.copystat(source, draft)
    draft.touch()
    return True


def damaged(path: Path, fault: str) -> FileError:
    return FileError(
        f"{str(path)!r} is damaged: {fault}. Restore it from a copy, or save the model again."
    )


def read(path: Path) -> tuple[Any, Any]:
    """The document and the shares. Nothing is parsed, or held, until the checksum agrees."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise FileError(f"{str(path)!r} is not a file. Give the path that save() was given.")
    with path.open("rb") as file:
        first = file.readline(_LONGEST_HEADER)
        _check_version(path, first)
        if not (header := _HEADER.fullmatch(first)):
            raise damaged(path, "its first line was cut short or edited")
        if status.st_size > limits.MOST_BYTES:
            raise damaged(path, f"it is past the limit of {limits.MOST_BYTES:,} bytes")
        if _checksum(iter(partial(file.read, _BLOCK), b"")) != header[2].decode():
            raise damaged(path, "it was cut short or edited, so its checksum does not agree")
        file.seek(0)
        try:
            whole = json.loads(file.read().decode(), parse_constant=_not_json)
        except (ValueError, RecursionError):
            raise damaged(path, "it is not valid JSON") from None
    return whole["content"], whole.get("shares", {})


def _not_json(word: str) -> NoReturn:
    raise ValueError(word)


def _check_version(path: Path, first: bytes) -> None:
    if not (found := _VERSION.match(first)):
        if _OPENING.startswith(first):
            raise damaged(path, "it was cut short" if first else "it is empty")
        advice = " It looks like a pickle, which only pickle.load reads." * (first[0] == 0x80)
        if reader := _R_READERS.get(path.suffix.lower()):
            advice = (
                " For a table in R's format, pip install rdata, and call "
                f"rdata.{reader}({str(path)!r}). A model that R fitted must be fitted again."
            )
        raise FileError(f"{str(path)!r} is not a model as rlinreg's save() writes it.{advice}")
    if (version := int(found[1])) > VERSION:
        raise FileError(
            f"{str(path)!r} is in version {version} of the format, and this release of rlinreg "
            f"reads up to version {VERSION}. Upgrade rlinreg to load it."
        )

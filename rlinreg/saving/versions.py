"""The versions of the format. Every release reads all those up to its own."""

from collections.abc import Callable
from typing import Any

# To change what is stored, append a function that turns a document of the last version into one
# of the next, add samples of the new version to tests/saving/samples, and describe it in
# docs/saving.md. The first function takes version 1 to 2.
_MIGRATIONS: list[Callable[[Any], Any]] = []

VERSION = 1 + len(_MIGRATIONS)


def migrated(document: Any, version: int) -> Any:
    for migration in _MIGRATIONS[version - 1 :]:
        document = migration(document)
    return document

"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from optarena.errors import UsageError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once it is complete and on disk."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def users_file(name: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """`replacing`, for a path that the user chose: links and permissions are kept."""
    given = Path(os.path.expanduser(name))
    try:
        if given.exists() and not given.is_file():  # such as /dev/stdout
            with given.open("wb") as stream:
                yield stream
            return
        path = given.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            if path.exists():
                path.open("ab").close()  # a file that may not be written may not be replaced
                shutil.copymode(path, file.name)
            yield file
    except OSError as error:
        raise UsageError(f"Cannot write {given}: {error.strerror}.") from error

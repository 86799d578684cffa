"""What is sent to a worker: a method, a task, and the planned record of a trial."""

import pickle
import tempfile
import threading
import uuid
from dataclasses import dataclass, field
from typing import Any

from optarena.errors import UsageError
from optarena.planning.pickling import pickled
from optarena.registry.entries import Entry
from optarena.registry.files import SourceFile
from optarena.registry.scope import Scope
from optarena.results.record import Designs, Record

Outcome = tuple[Record, Designs | None]


@dataclass(frozen=True)
class Code:
    """A pickled method or task, with what has to be set up before it is unpickled.

    Attributes:
        file: run first. A method's file is run again so that all that it sets up holds.
        distribution: the installed distribution whose files count as its own.
    """

    content: bytes = field(repr=False)
    scope: Scope
    file: SourceFile | None
    distribution: str | None


@dataclass(frozen=True)
class Payload:
    """The `Code` of a method or task, which waits on disk until a worker needs it."""

    spool: "Spool"
    offset: int
    size: int
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def read(self) -> bytes:
        return self.spool.read(self.offset, self.size)


class Spool:
    """A nameless file, so that memory does not grow with the tasks and a kill leaves nothing."""

    def __init__(self) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115

    def pack(self, thing: Any, entry: Entry, label: str, rerun_file: bool) -> Payload:
        origin = entry.origin
        file = origin.file if rerun_file else None
        try:
            with origin.scope.entered():
                content = pickled(thing, by_name=file.module if file else None)
        except Exception as error:
            raise UsageError(f"{label} cannot be sent to a worker: {error}") from error
        scope = origin.scope
        if scope.folder and not file:  # what the file set up comes with it, as it is not run again
            scope = Scope(scope.folder, scope.dtype)
        with self._lock:
            offset = self._file.seek(0, 2)
            pickle.dump(Code(content, scope, file, origin.distribution), self._file, 5)
            return Payload(self, offset, self._file.tell() - offset)

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)

    def close(self) -> None:
        self._file.close()


@dataclass(frozen=True)
class Job:
    """A trial, ready to be sent.

    Attributes:
        torch: whether the method needs it.
    """

    planned: Record
    method: Payload
    task: Payload
    torch: bool

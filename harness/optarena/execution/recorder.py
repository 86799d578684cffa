"""Records which of the user's files a worker really imports and opens, as ccache and ninja do.

It listens to Python's audit events, so it misses a file that compiled code opens by itself.
"""

import contextlib
import importlib.util
import os
import sys
import time
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

import optarena.errors
from optarena.planning.dependencies import file_digest, name_file
from optarena.registry.installed import below, import_roots, library_of
from optarena.registry.scope import Scope

_HARNESS = os.path.dirname(os.path.abspath(optarena.errors.__file__))
_SYSTEM = ("/dev/", "/proc/", "/sys/", "/etc/", "/lib/", "/usr/lib/", "/usr/share/")
_BOOKKEEPING = (
    f"python{sys.version_info.major}{sys.version_info.minor}.zip",
    "__pycache__",
    ".dist-info",
    ".egg-info",
    ".egg-link",
)
_SCRIPTS = (".py", ".sh", ".R", ".jl", ".m")
#: Audit events, with the place of the path among their arguments.
_READS = {"os.listdir": 0, "os.scandir": 0, "ctypes.dlopen": 0, "sqlite3.connect": 0, "import": 1}
_WRITES = {"os.mkdir": 0, "os.remove": 0, "os.rename": 1, "os.truncate": 0}
_STARTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"}
_EVENTS = {"open", *_READS, *_WRITES, *_STARTS}


class Recorder:
    """Once started, it listens for as long as the process and its forks live.

    Attributes:
        packages: installed packages whose files count as the user's: the method's and the task's.
        task_scope: files read while it is in force are the task's, and others are the method's.
    """

    def __init__(self) -> None:
        self.packages: set[str] = set()
        self.method_scope = self.task_scope = Scope()
        self.in_a_trial = False
        self._cwd = os.getcwd()
        self._read: dict[tuple[bool, str], tuple[str, str]] = {}
        self._written: set[str] = set()
        self._first_child: float | None = None
        self._busy = False

    def start(self) -> None:
        sys.addaudithook(self._listen)
        get_code = SourceFileLoader.get_code

        def recorded_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            # Cached bytecode is read in place of the source, so no event would name that.
            self._listen("import", (name, loader.path))
            if self._is_own(loader.path) and _may_be_stale(loader.path):
                return loader.source_to_code(loader.get_data(loader.path), loader.path)
            return get_code(loader, name)

        SourceFileLoader.get_code = recorded_code  # type: ignore[method-assign,assignment]

    def files(self) -> tuple[dict[str, str], dict[str, str]]:
        """The method's and the task's files, with their digests. What was written is no source."""
        found: tuple[dict[str, str], dict[str, str]] = ({}, {})
        for (of_task, path), (name, digest) in self._read.items():
            if not self._is_output(path):
                found[of_task][name] = digest
        return found

    def _listen(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or self._busy:
            return
        self._busy = True
        # An error here would come out of the user's own call.
        with contextlib.suppress(OSError, ValueError, TypeError):
            self._take(event, arguments)
        self._busy = False

    def _take(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS:
            words = arguments[1] if event == "subprocess.Popen" else ()
            for word in map(os.fsdecode, words if isinstance(words, list | tuple) else ()):
                if word.endswith(_SCRIPTS):
                    self._note(word)
            if self._first_child is None and self.in_a_trial:
                self._first_child = _now()
            return
        writes = event in _WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        path = arguments[_WRITES.get(event) or _READS.get(event, 0)]
        if path is None or isinstance(path, int):
            return
        if writes:
            if event != "os.mkdir" or not os.path.exists(path):
                self._written.add(os.path.abspath(os.fsdecode(path)))
        elif event not in ("os.listdir", "os.scandir") or self._is_data_folder(os.fsdecode(path)):
            self._note(os.fsdecode(path))

    def _note(self, given: str) -> None:
        path = os.path.abspath(given)
        of_task = self.task_scope.in_force
        if (of_task, path) in self._read or given.startswith("<") or not self._is_own(path):
            return
        folder = (self.task_scope if of_task else self.method_scope).folder
        relative = not os.path.isabs(given) and os.getcwd() == self._cwd
        name = name_file(path, folder, self._cwd if relative else None)
        self._read[of_task, path] = name, file_digest(path)

    def _is_own(self, path: str) -> bool:
        if inside := below(path, _HARNESS):
            # The toolkit is part of the methods that use it; the rest is covered by PROTOCOL.
            return inside.startswith("toolkit/") and inside.endswith(".py")
        if path.startswith(_SYSTEM) or any(mark in path for mark in _BOOKKEEPING):
            return False
        library = library_of(path)
        return library is None or library in self.packages

    def _is_data_folder(self, path: str) -> bool:
        """The import system lists folders too, and a project's own folder changes all the time."""
        projects = {*import_roots(), self._cwd, self.method_scope.folder, self.task_scope.folder}
        importing = sys._getframe(3).f_code.co_filename.startswith("<frozen importlib")
        return not importing and os.path.abspath(path) not in projects

    def _is_output(self, path: str) -> bool:
        if any(path == each or below(path, each) for each in self._written):
            return True
        if os.path.isdir(path) and any(os.path.dirname(each) == path for each in self._written):
            return True
        if self._first_child is None or path.endswith(_SCRIPTS):
            return False
        # Another program, such as a simulator, may have written it for this trial.
        return not os.path.exists(path) or os.path.getmtime(path) >= self._first_child


def _now() -> float:
    """A time that no file written from now on is older than, as file times run a tick behind."""
    return time.time() - 0.02


def _may_be_stale(source: str) -> bool:
    """Python trusts bytecode after an edit that keeps the file's size and its whole second."""
    try:
        return os.path.getmtime(source) >= os.path.getmtime(
            importlib.util.cache_from_source(source)
        )
    except OSError:
        return False

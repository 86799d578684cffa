"""A warm worker process, which is replaced when a trial kills it or has to be killed.

Process pools do not serve here. Each worker needs its own device, thread count and process group,
must die with its children when the run is killed outright, and must not import the user's script.
"""

import contextlib
import dataclasses
import functools
import os
import platform
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import IO, Any

from optarena.execution import channel
from optarena.execution.channel import Imported, Phase, Preload, Ready, Step
from optarena.execution.job import Job, Outcome
from optarena.execution.processes import kill_tree
from optarena.registry.installed import distribution_of, version_of
from optarena.registry.scope import own_path
from optarena.results.record import Record, Status

#: Their versions are recorded with every trial, beside those of whatever else it imported.
_USUAL_LIBRARIES = ("optarena", "numpy", "scipy", "torch", "scikit-learn", "pandas")
#: With a time limit, imports and scoring get this many seconds more than the method does.
GRACE = {"loading": 60.0, "method": 0.0, "scoring": 600.0}
_START = (
    "import sys; sys.path[:] = sys.argv[3:]; "
    "from optarena.execution.worker import main; main(*sys.argv[1:3])"
)
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class Sandbox:
    """Runs one job at a time on one device. Only `close` may be called from another thread."""

    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads
        self._process: _Process | None = None
        self._closed = False
        self._lock = threading.Lock()
        self._libraries: list[str] = []
        self._version = functools.cache(version_of)
        self._distribution = functools.cache(distribution_of)

    def run(self, job: Job, timeout: float | None) -> Outcome:
        """Whatever happens to the worker, give the trial's outcome."""
        planned = job.planned
        for name, wanted in planned.versions.items():
            if (found := self._version(name) or "not installed") != wanted:
                message = f"The worker has {name} {found}, but the run was planned with {wanted}."
                return dataclasses.replace(planned, status="failed", message=message), None
        if job.torch and "torch" not in self._libraries:
            self._libraries.append("torch")
        outcome = None
        while outcome is None:
            process = self._live_process()
            outcome = process.run(job, self._libraries, timeout)
        if process.alive:  # one that cannot fork would import them for every trial, needed or not
            self._libraries += [
                name for name in process.imported.slow if name not in self._libraries
            ]
        versions = self._versions(process.imported.added) | planned.versions
        return dataclasses.replace(outcome[0], versions=versions), outcome[1]

    def close(self) -> None:
        """Kill the worker for good, even in the middle of a trial."""
        with self._lock:
            self._closed = True
            if self._process is not None:
                self._process.kill()

    def _live_process(self) -> "_Process":
        with self._lock:
            if self._closed:
                raise RuntimeError("The run has stopped.")
            if self._process is None or not self._process.alive:
                self._process = _Process(self.device, self.threads)
            return self._process

    def _versions(self, modules: set[str]) -> dict[str, str]:
        others = filter(None, map(self._distribution, sorted(modules - sys.stdlib_module_names)))
        found = {name: self._version(name) for name in (*_USUAL_LIBRARIES, *others)}
        return {"python": platform.python_version()} | {k: v for k, v in found.items() if v}


class _Process:
    """A worker, and the ids of the method and task that its chain of copies has loaded."""

    def __init__(self, device: str, threads: int) -> None:
        descriptor, name = tempfile.mkstemp(prefix="optarena-", suffix=".log")
        self._log, self._log_path = os.fdopen(descriptor, errors="replace"), Path(name)
        environment = {
            **os.environ,
            **dict.fromkeys(_THREAD_VARIABLES, str(threads)),
            "PYTHONHASHSEED": "0",  # the order of a set of strings is then part of no result
            "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
        }
        self._popen = subprocess.Popen(
            [sys.executable, "-c", _START, device, name, *own_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        self.imported = Imported(set(), [])
        self._killing = threading.Lock()
        self._loaded: list[str] = []
        self._preloaded: list[str] = []
        self._pid, self._started = self._popen.pid, False
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._read, args=(self._popen.stdout,), daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._popen.returncode is None

    def run(self, job: Job, libraries: list[str], timeout: float | None) -> Outcome | None:
        """The trial's outcome, or None if the worker came to an end before it could begin."""
        planned, payloads = job.planned, (job.method, job.task)
        if not self._started and (outcome := self._await(planned, timeout)):
            return outcome
        self._started, self.imported = True, Imported(set(), [])
        lacking = [name for name in libraries if name not in self._preloaded]
        wanted = [] if lacking else [payload.id for payload in payloads]
        while self._loaded != wanted[: len(self._loaded)]:
            if self._ask(None, planned, timeout):
                return None
        if lacking:
            self._preloaded += lacking
            if outcome := self._ask(Preload(lacking), planned, timeout):
                return outcome
        while len(self._loaded) < len(payloads):
            payload, first = payloads[len(self._loaded)], not self._loaded
            self._loaded.append(payload.id)
            step = Step("method" if first else "task", planned, payload.read())
            if outcome := self._ask(step, planned, timeout):
                return outcome
        return self._ask(Step("trial", planned), planned, timeout)

    def kill(self) -> str:
        """Stop the process and all that it started; give what it wrote of its last moments."""
        with self._killing:
            if self._log.closed:
                return ""
            kill_tree(self._popen.pid)
            self._popen.wait()
            self._answers.put(None)
            with self._log:
                trace = self._log.read()
            # Windows refuses while a dying process has the file open, and tidies its own folder.
            with contextlib.suppress(OSError):
                self._log_path.unlink()
            return str(trace)

    def _ask(self, request: Any, planned: Record, timeout: float | None) -> Outcome | None:
        assert self._popen.stdin is not None
        with contextlib.suppress(OSError):  # if the worker has died, its answers will say so
            channel.send(self._popen.stdin.fileno(), request)
        return self._await(planned, timeout)

    def _await(self, planned: Record, timeout: float | None) -> Outcome | None:
        """Follow the worker until it is ready again or dead; give any outcome on the way."""
        phase, outcome = "loading", None
        while True:
            try:
                answer = self._answers.get(timeout=timeout and timeout + GRACE[phase])
            except queue.Empty:
                self._ask_for_traceback()
                where = "" if phase == "method" else f", and {GRACE[phase]:g} s more, in {phase}"
                return self._end(
                    planned, "timeout", f"Killed after the limit of {timeout:g} s{where}."
                )
            if answer is None:
                ending = self._end(planned, "failed", "")
                return outcome or ending
            if isinstance(answer, Ready):
                del self._loaded[answer.depth :]
                return outcome
            if isinstance(answer, Phase):
                phase, self._pid = answer.name, answer.pid
            elif isinstance(answer, Imported):
                self.imported = answer
            else:
                outcome = answer

    def _ask_for_traceback(self) -> None:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.kill(self._pid, signal.SIGUSR1)
            time.sleep(0.1)

    def _end(self, planned: Record, status: Status, message: str) -> Outcome:
        if not message:  # its pipe has closed, and its own exit code is about to be known
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(5)
        trace = self.kill()
        message = message or _cause_of_death(self._popen.returncode)
        return dataclasses.replace(planned, status=status, message=message, traceback=trace), None

    def _read(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(Exception), pipe:  # whatever a dying process leaves in the pipe
            while True:
                self._answers.put(channel.receive(pipe.fileno()))
        self._answers.put(None)

    def __del__(self) -> None:
        if self._popen.stdin is not None:
            self._popen.stdin.close()


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"The worker process exited with code {code}."
    hint = ", which usually means that it ran out of memory" if -code == signal.SIGKILL else ""
    return f"The worker process was ended by signal {-code} ({signal.strsignal(-code)}){hint}."

"""A warm worker process, which is replaced when a trial kills it or has to be killed.

Process pools do not serve here. Each worker needs its own device, thread count and process group,
must die with its children when the run is killed outright, and must not import the user's script.
"""

import contextlib
import dataclasses
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from optarena.execution.job import Job, Outcome, Payload
from optarena.results.record import Record, Status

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


@dataclass(frozen=True)
class Request:
    """A job as it crosses the pipe: with only the payloads that the worker lacks.

    Attributes:
        keep: whether the worker still needs the payloads that it has.
    """

    planned: Record
    method: str
    task: str
    payloads: dict[str, Payload]
    keep: bool


def kill_tree(pid: int) -> None:
    """Kill a worker, its descendants, and any orphan left in its process group."""
    family: list[psutil.Process] = []
    with contextlib.suppress(psutil.Error):
        family = [*psutil.Process(pid).children(recursive=True)]
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


class Sandbox:
    """Runs one job at a time on one device. Only `close` may be called from another thread."""

    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads
        self._process: _Process | None = None
        self._closed = False
        self._lock = threading.Lock()

    def run(self, job: Job, timeout: float | None) -> Outcome:
        """Whatever happens to the worker, give the trial's outcome."""
        with self._lock:
            if self._closed:
                raise RuntimeError("The run has stopped.")
            if self._process is None or not self._process.alive:
                self._discard()
                self._process = _Process(self.device, self.threads)
            process = self._process
        record, designs = process.run(job, timeout)
        # After an error a GPU may be unusable, and after MemoryError the heap may still be full.
        if record.status == "failed" and (self.device != "cpu" or "MemoryError" in record.message):
            with self._lock:
                self._discard()
        return record, designs

    def close(self) -> None:
        """Kill the worker for good, even in the middle of a trial."""
        with self._lock:
            self._closed = True
            self._discard()

    def _discard(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process = None


class _Process:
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
            [sys.executable, "-c", _START, device, name, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        self._killing = threading.Lock()
        self._held: list[str] = []
        self._requests: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[str | Outcome | None] = queue.SimpleQueue()
        threading.Thread(target=self._write, args=(self._popen.stdin,), daemon=True).start()
        threading.Thread(target=self._read, args=(self._popen.stdout,), daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._popen.returncode is None and self._answers.empty()

    def run(self, job: Job, timeout: float | None) -> Outcome:
        keep = job.task.id in self._held  # trials come task by task, so a worker holds one task
        self._held = self._held if keep else []
        payloads = {each.id: each for each in (job.method, job.task) if each.id not in self._held}
        self._held += payloads
        self._requests.put(Request(job.planned, job.method.id, job.task.id, payloads, keep))
        answer: str | Outcome | None = "loading"
        while isinstance(answer, str):
            phase = answer
            try:
                answer = self._answers.get(timeout=timeout and timeout + GRACE[phase])
            except queue.Empty:
                self._ask_for_traceback()
                where = "" if phase == "method" else f", and {GRACE[phase]:g} s more, in {phase}"
                return self._end(job, "timeout", f"Killed after the limit of {timeout:g} s{where}.")
        if answer is None:
            return self._end(job, "failed", "")
        return answer

    def kill(self) -> str:
        """Stop the process and all that it started; give what it wrote of its last moments."""
        with self._killing:
            if self._log.closed:
                return ""
            kill_tree(self._popen.pid)
            self._popen.wait()
            self._requests.put(None)
            self._answers.put(None)
            with self._log:
                trace = self._log.read()
            self._log_path.unlink(missing_ok=True)
            return str(trace)

    def _ask_for_traceback(self) -> None:
        if sys.platform != "win32":
            os.kill(self._popen.pid, signal.SIGUSR1)
            time.sleep(0.1)

    def _end(self, job: Job, status: Status, message: str) -> Outcome:
        trace = self.kill()
        message = message or _cause_of_death(self._popen.returncode)
        return dataclasses.replace(
            job.planned, status=status, message=message, traceback=trace
        ), None

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while request := self._requests.get():
                pickle.dump(request, pipe, pickle.HIGHEST_PROTOCOL)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(Exception), pipe:  # whatever a dying process leaves in the pipe
            while True:
                self._answers.put(pickle.load(pipe))
        self._answers.put(None)


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"The worker process exited with code {code}."
    hint = ", which usually means that it ran out of memory" if -code == signal.SIGKILL else ""
    return f"The worker process was ended by signal {-code} ({signal.strsignal(-code)}){hint}."

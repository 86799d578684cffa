"""The process that runs trials, one after another. `Sandbox` starts it and talks to it.

It reads pickled requests from stdin, and answers each with the phases that the trial enters and
then its outcome.
"""

import contextlib
import dataclasses
import faulthandler
import importlib
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from optarena.errors import UsageError
from optarena.execution.job import Outcome, Payload
from optarena.execution.sandbox import Request, kill_tree
from optarena.planning.identity import imported_modules
from optarena.planning.source_files import source_digest
from optarena.protocol import machine
from optarena.protocol.trial import attempt, failure


class _Worker:
    def __init__(self, device: str) -> None:
        self.device = device
        self.folder = os.getcwd()
        self.payloads: dict[str, Payload] = {}
        self.task: tuple[str, Any] = ("", None)

    def run(self, request: Request, on_phase: Callable[[str], None]) -> Outcome:
        self.payloads = {**self.payloads, **request.payloads} if request.keep else request.payloads
        planned = request.planned
        try:
            self._reset(planned.threads)
            # Unpickled afresh, so that code sent by value starts each trial with clean globals.
            spec = self._open(request.method, planned.method)
            if self.task[0] != request.task:
                self.task = (request.task, self._open(request.task, planned.task))
            if spec.entry.supports.torch or self.device != "cpu":
                importlib.import_module("torch")
            self._reset(planned.threads)
            packages = (name.partition(".")[0] for name in imported_modules(spec.entry.target))
            planned = dataclasses.replace(
                planned,
                hardware=machine.hardware(self.device),
                versions=machine.versions(*packages),
            )
        except BaseException as error:
            return failure(planned, error), None
        return attempt(planned, spec, self.task[1], self.device, on_phase)

    def _open(self, payload_id: str, label: str) -> Any:
        payload = self.payloads[payload_id]
        if source_digest(*payload.modules) != payload.source:
            raise UsageError(
                f"The worker's source of {label} is not the one that was planned: it was edited "
                "during the run, or the worker has another version installed. Run again."
            )
        return pickle.loads(payload.content)

    def _reset(self, threads: int) -> None:
        """Undo what an earlier trial may have changed for the whole process."""
        os.chdir(self.folder)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(threads)
            torch.set_default_dtype(torch.float32)
            torch.set_default_device(None)
            torch.set_grad_enabled(True)
            torch.set_flush_denormal(False)
            torch.set_float32_matmul_precision("highest")
            # On a GPU, convolutions and the gradient of `gather` otherwise sum in any order.
            torch.set_deterministic_debug_mode("default" if self.device == "cpu" else "warn")
            torch.backends.cudnn.benchmark = False


def _listen(channel: BinaryIO, requests: "queue.SimpleQueue[Request]") -> None:
    """Pass requests on. The channel closes when the run dies, however it dies, and so do we."""
    try:
        while True:
            requests.put(pickle.load(channel))
    finally:
        kill_tree(os.getpid())


def _take_channels() -> tuple[BinaryIO, BinaryIO]:
    """Move stdin and stdout out of the methods' reach: what they print goes to stderr."""
    incoming, outgoing = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):
        # A forked child that held the pipe open would hide this process's death.
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, outgoing, inheritable=False))
    return os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb")


def main(device: str, crash_log: str) -> None:
    incoming, outgoing = _take_channels()
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    with contextlib.suppress(OSError):
        # When memory runs out, Linux should kill a trial and not the run.
        Path("/proc/self/oom_score_adj").write_text("1000")
    log = os.open(crash_log, os.O_WRONLY | os.O_APPEND)
    with contextlib.suppress(OSError):
        os.unlink(crash_log)  # both ends have it open, and a killed run could not remove it
    faulthandler.enable(log, all_threads=False)
    if hasattr(signal, "SIGUSR1"):
        faulthandler.register(signal.SIGUSR1, log)

    def send(message: str | Outcome) -> None:
        sys.stdout.flush()
        outgoing.write(pickle.dumps(message))
        outgoing.flush()

    worker = _Worker(device)
    while True:
        send(worker.run(requests.get(), send))

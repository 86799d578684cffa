"""The process that runs trials, each in a clean copy of itself. A `Sandbox` drives it.

    worker ── fork: load a method ── fork: load a task ── fork: one trial

Each process waits for its copy to end, so whatever a method or trial changes is gone with it. A
process that cannot be copied takes the next step itself, and so serves for one trial alone.
"""

import contextlib
import dataclasses
import faulthandler
import gc
import importlib
import itertools
import os
import pickle
import select
import signal
import sys
import threading
from pathlib import Path
from typing import Any, NoReturn

from optarena.core.task import Task
from optarena.execution import channel, processes
from optarena.execution.channel import Imported, Phase, Preload, Ready, Step
from optarena.execution.job import Code, Outcome
from optarena.execution.recorder import Recorder
from optarena.protocol import machine
from optarena.protocol.seeding import seed_globals
from optarena.protocol.trial import attempt, failure
from optarena.registry.files import make_importable
from optarena.registry.installed import packages_of
from optarena.registry.specs import MethodSpec

#: Slow to import, and known to change nothing for other code, so any trial may find them loaded.
#: BoTorch, for one, changes GPyTorch's settings.
SLOW_LIBRARIES = (
    "scipy.special",
    "scipy.linalg",
    "scipy.optimize",
    "scipy.stats",
    "pandas",
    "sklearn.ensemble",
    "sklearn.gaussian_process",
    "sklearn.linear_model",
    "torch",
    "torch.fx.experimental.symbolic_shapes",
    "torch._dynamo",
)
_DEPTHS = {"method": 1, "task": 2, "trial": 3}


class _Worker:
    spec: MethodSpec
    task: Task
    harmless_threads: int

    def __init__(self, device: str) -> None:
        self.device, self.depth, self.recorder = device, 0, Recorder()
        # Stdin and stdout move out of the methods' reach: what they print goes to stderr.
        self.incoming, self.outgoing = os.dup(0), os.dup(1)
        self.nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(self.nothing, 0)
        os.dup2(2, 1)
        self.preload([])

    def serve(self) -> NoReturn:
        """Answer requests. None ends the process, which hands the pipes back to its parent."""
        while True:
            self.send(Ready(self.depth))
            try:
                request = channel.receive(self.incoming)
            except EOFError:  # the run has ended, however it ended
                request = None
            if request is None:
                processes.finish()
            elif isinstance(request, Preload):
                self.preload(request.modules)
            elif not processes.can_fork(self.harmless_threads):
                self.take(request)
            elif not processes.fork_and_wait():
                self.harmless_threads = 1
                self.take(request)

    def preload(self, modules: list[str]) -> None:
        for module in modules:
            with contextlib.suppress(Exception):  # the trial's own import will say why
                importlib.import_module(module)
        machine.hardware("cpu")
        gc.freeze()  # or each copy's first collection would touch, and so copy, every page
        self.known, self.harmless_threads = set(sys.modules), processes.thread_count()

    def take(self, step: Step) -> None:
        """Do a step in this process. After a trial or a failure, the process ends."""
        self.depth, planned = _DEPTHS[step.kind], step.planned
        self.send(Phase("loading", os.getpid()))
        try:
            if step.kind != "trial":
                self.load(step.kind, pickle.loads(step.code))
                return
            record, designs = self.run(step)
        except BaseException as error:
            record, designs = failure(planned, error), None
        method_files, task_files = self.recorder.files()
        # Only the newest are looked at, since a copy pays for each page of objects that it touches.
        newest = itertools.takewhile(lambda name: name not in self.known, reversed(sys.modules))
        added = {name.partition(".")[0] for name in list(newest)}
        self.send(Imported(added, [name for name in SLOW_LIBRARIES if name in sys.modules]))
        files = {"method_files": planned.method_files | method_files, "task_files": task_files}
        self.send((dataclasses.replace(record, **files), designs))  # type: ignore[arg-type]
        processes.finish()

    def load(self, kind: str, code: Code) -> None:
        recorder = self.recorder
        recorder.packages |= packages_of(code.distribution) if code.distribution else set()
        if kind == "method":
            recorder.method_scope = code.scope
            recorder.start()
        else:
            recorder.task_scope = code.scope
        make_importable(code.scope)
        seed_globals(0, "cpu")  # for what a module draws as it is imported
        with code.scope.entered():
            if code.file:
                code.file.run()
            loaded = pickle.loads(code.content)
            if kind == "method":
                origin = dataclasses.replace(loaded.entry.origin, scope=code.scope)
                entry = dataclasses.replace(loaded.entry, origin=origin)
                self.spec = dataclasses.replace(loaded, entry=entry)
                entry.load()
            else:
                self.task = loaded
                loaded.warm_up()

    def run(self, step: Step) -> Outcome:
        threading.Thread(target=self.die_with_the_run, daemon=True).start()
        if hasattr(os, "register_at_fork"):
            # A forked child that held the pipe open would hide this process's death.
            os.register_at_fork(after_in_child=lambda: os.dup2(self.nothing, self.outgoing, False))
        if self.device != "cpu":
            # On a GPU, convolutions and the gradient of `gather` otherwise sum in any order.
            importlib.import_module("torch").set_deterministic_debug_mode("warn")
        self.recorder.in_a_trial = True
        return attempt(
            dataclasses.replace(step.planned, hardware=machine.hardware(self.device)),
            self.spec,
            self.task,
            self.recorder.task_scope,
            self.device,
            lambda phase: self.send(Phase(phase, os.getpid())),
        )

    def die_with_the_run(self) -> None:
        """Wait for the run's end of the pipe to close."""
        if processes.FORKS:  # a read could take the request that is meant for the next copy
            (watch := select.poll()).register(self.incoming, select.POLLHUP)
            watch.poll()
        else:
            os.read(self.incoming, 1)
        processes.kill_tree(os.getpid())

    def send(self, message: Any) -> None:
        with contextlib.suppress(OSError, ValueError):  # a method may have closed it
            sys.stdout.flush()
        try:
            channel.send(self.outgoing, message)
        except OSError:
            os._exit(1)


def main(device: str, crash_log: str) -> None:
    with contextlib.suppress(OSError):
        # When memory runs out, Linux should kill a trial and not the run.
        Path("/proc/self/oom_score_adj").write_text("1000")
    log = os.open(crash_log, os.O_WRONLY | os.O_APPEND)
    with contextlib.suppress(OSError):
        os.unlink(crash_log)  # both ends have it open, and a killed run could not remove it
    faulthandler.enable(log, all_threads=False)
    if hasattr(signal, "SIGUSR1"):
        faulthandler.register(signal.SIGUSR1, log)
    if processes.FORKS:
        os.register_at_fork(after_in_child=processes.forget_the_parent)
    _Worker(device).serve()

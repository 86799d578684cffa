"""Runs jobs on a Dask cluster. Each Dask thread drives a `Sandbox`, as a local run does."""

import contextlib
import dataclasses
import threading
import uuid
import warnings
from collections.abc import Generator, Sequence
from typing import Any

from optarena.errors import UsageError
from optarena.execution.devices import device_kind, wants_gpu
from optarena.execution.job import Job, Outcome
from optarena.execution.sandbox import Sandbox
from optarena.registry.specs import MethodSpec
from optarena.results.record import Record

_CONNECT_SECONDS = 10


class ClusterExecutor:
    """`scheduler` is an address or a `distributed.Client`. GPU workers declare the resource GPU."""

    def __init__(self, scheduler: Any, device: str, threads: int) -> None:
        self._scheduler, self._threads, self.remote = scheduler, threads, True
        if device != device_kind(device):
            raise UsageError("On a cluster each worker picks its GPU: use --device cuda.")
        with self._connect() as client:
            workers = client.scheduler_info(n_workers=-1)["workers"].values()
        has_gpu = any(worker["resources"].get("GPU") for worker in workers)
        if not workers and device == "auto":
            raise UsageError(
                "The cluster has no workers yet, so its device cannot be found. Start them, or "
                "give --device cpu or --device cuda to wait for them."
            )
        if workers and device == "cuda" and not has_gpu:
            raise UsageError(
                "No worker of the cluster has a GPU: start one with --resources GPU=1."
            )
        self._device = "cpu" if device == "auto" and not has_gpu else device

    def device_for(self, spec: MethodSpec) -> str:
        """The kind of device that the method's trials run on."""
        return "cuda" if wants_gpu(self._device, spec) else "cpu"

    def run(self, jobs: Sequence[Job], timeout: float | None) -> Generator[Outcome, None, None]:
        """Yield outcomes as they come. Closing the generator kills the trials under way."""
        from distributed import as_completed

        run_id = uuid.uuid4().hex
        with self._connect() as client, warnings.catch_warnings():
            # Payloads are tasks, not scattered data, so the scheduler can remake one that is lost.
            warnings.filterwarnings("ignore", "Sending large graph")
            payloads = {each.id: each for job in jobs for each in (job.method, job.task)}
            held = {
                key: client.submit(_Held, key, each.read(), pure=False)
                for key, each in payloads.items()
            }
            waiting = {
                client.submit(
                    _run,
                    _Order(run_id, job.planned, job.torch, self._threads, timeout),
                    held[job.method.id],
                    held[job.task.id],
                    key=f"trial-{run_id}-{number}",
                    resources={"GPU": 1} if job.planned.device == "cuda" else None,
                    priority=-number,  # method by method, as a sandbox holds one at a time
                ): job.planned
                for number, job in enumerate(jobs)
            }
            try:
                for future in as_completed(list(waiting), loop=client.loop):
                    if future.cancelled():
                        raise ConnectionError("The connection to the Dask scheduler was lost")
                    planned = waiting.pop(future)
                    if error := future.exception():
                        message = f"The cluster could not run the trial: {error}"
                        yield dataclasses.replace(planned, status="failed", message=message), None
                    else:
                        yield future.result()
                    future.release()
            finally:
                if client.status == "running":
                    client.cancel([*waiting, *held.values()])
                    client.run(_stop, run_id, on_error="ignore")

    def close(self) -> None:
        """It holds nothing between runs."""

    def _connect(self) -> contextlib.AbstractContextManager[Any]:
        if not isinstance(self._scheduler, str):
            return contextlib.nullcontext(self._scheduler)
        try:
            from distributed import Client
        except ImportError as error:
            raise UsageError('--scheduler needs Dask: run pip install ".[cluster]".') from error
        try:
            client: contextlib.AbstractContextManager[Any] = Client(
                self._scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {self._scheduler}: {error}") from error
        return client


class _Order:
    """Not a dataclass, which Dask would take apart in search of futures."""

    def __init__(
        self, run_id: str, planned: Record, torch: bool, threads: int, timeout: float | None
    ) -> None:
        self.run_id, self.planned, self.torch = run_id, planned, torch
        self.threads, self.timeout = threads, timeout


# What follows runs on the Dask workers.

_lock = threading.Lock()
_owners: dict[Sandbox, str] = {}
_busy: set[Sandbox] = set()


class _Held:
    """A payload in a Dask worker's memory."""

    def __init__(self, id: str, content: bytes) -> None:
        self.id, self.content = id, content

    def read(self) -> bytes:
        return self.content

    def __sizeof__(self) -> int:
        return len(self.content)  # so that Dask knows what to spill to disk


def _run(order: _Order, method: Any, task: Any) -> Outcome:
    sandbox = _acquire(order)
    try:
        return sandbox.run(Job(order.planned, method, task, order.torch), order.timeout)
    finally:
        with _lock:
            _busy.discard(sandbox)


def _acquire(order: _Order) -> Sandbox:
    """An idle sandbox of this run, on the GPU that has least to do."""
    from distributed import get_worker

    gpus = int(get_worker().state.total_resources.get("GPU", 0))
    devices = [f"cuda:{i}" for i in range(gpus)] if order.planned.device == "cuda" else ["cpu"]
    with _lock:
        for sandbox, owner in list(_owners.items()):
            if owner != order.run_id and sandbox not in _busy:  # it has another run's imports
                sandbox.close()
                del _owners[sandbox]
        device = min(devices, key=[sandbox.device for sandbox in _busy].count)
        idle = (each for each in _owners if each not in _busy and each.device == device)
        sandbox = next(idle, None) or Sandbox(device, order.threads)
        _owners[sandbox] = order.run_id
        _busy.add(sandbox)
    return sandbox


def _stop(run_id: str) -> None:
    with _lock:
        for sandbox in [each for each, owner in _owners.items() if owner == run_id]:
            sandbox.close()
            del _owners[sandbox]

"""Runs jobs on this machine's cores and GPUs."""

import queue
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor

import psutil

from optarena.execution.devices import device_kind, find_devices
from optarena.execution.job import Job, Outcome
from optarena.execution.sandbox import Sandbox

#: What the default number of workers allows for each; the built-in methods stay below it.
_WORKER_BYTES = 2 * 2**30


class LocalExecutor:
    """Workers are dealt round the devices. By default there is one a GPU, or one a core."""

    def __init__(self, device: str, threads: int, jobs: int | None) -> None:
        self._devices = find_devices(device)
        self._threads, self._jobs, self.remote = threads, jobs, False
        self.device = device_kind(self._devices[0])

    def run(self, jobs: Sequence[Job], timeout: float | None) -> Generator[Outcome, None, None]:
        """Yield outcomes as they come. Closing the generator kills the workers."""
        workers = min(self._jobs or self._fitting_workers(), len(jobs))
        sandboxes = [
            Sandbox(self._devices[index % len(self._devices)], self._threads)
            for index in range(workers)
        ]
        waiting = iter(jobs)
        finished: queue.SimpleQueue[Outcome | BaseException] = queue.SimpleQueue()

        def serve(sandbox: Sandbox) -> None:
            try:
                for job in waiting:
                    finished.put(sandbox.run(job, timeout))
            except BaseException as error:
                finished.put(error)

        with ThreadPoolExecutor(workers) as pool:
            try:
                for sandbox in sandboxes:
                    pool.submit(serve, sandbox)
                for _ in jobs:
                    if isinstance(outcome := finished.get(), BaseException):
                        raise outcome
                    yield outcome
            finally:
                for sandbox in sandboxes:
                    sandbox.close()

    def _fitting_workers(self) -> int:
        if self.device == "cuda":
            return len(self._devices)
        import joblib  # its count heeds the limits of containers and batch schedulers

        cores = int(joblib.cpu_count(only_physical_cores=True)) // self._threads
        return max(1, min(cores, int(psutil.virtual_memory().available) // _WORKER_BYTES))

"""Runs jobs on this machine's cores and GPUs."""

import functools
import itertools
import queue
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor

import psutil

from optarena.execution.devices import Gpu, Survey, device_kind, wants_gpu
from optarena.execution.job import Job, Outcome
from optarena.execution.sandbox import Sandbox
from optarena.registry.specs import MethodSpec

#: What the default number of workers allows for each; the built-in methods stay below it.
_WORKER_BYTES = 2 * 2**30
#: Up to this many trials share a GPU, if each can have this much of its memory.
_SHARING, _SHARE_BYTES = 4, 6 * 2**30


class LocalExecutor:
    """There is a worker for each core. Some serve the GPUs first, and the rest the CPU."""

    remote = False

    def __init__(self, device: str, threads: int, jobs: int | None) -> None:
        self._device, self._threads, self._jobs = device, threads, jobs
        self._survey = None if device_kind(device) == "cpu" else Survey()

    def device_for(self, spec: MethodSpec) -> str:
        """The kind of device that the method's trials run on."""
        return "cuda" if wants_gpu(self._device, spec) and self._gpus else "cpu"

    def run(self, jobs: Sequence[Job], timeout: float | None) -> Generator[Outcome, None, None]:
        """Yield outcomes as they come. Closing the generator kills the workers."""
        workers = min(self._jobs or self._fitting_workers(), len(jobs))
        on_cpu = [job for job in jobs if job.planned.device == "cpu"]
        on_gpu = [job for job in jobs if job.planned.device != "cpu"]
        places = self._places() if on_gpu else []
        if self._jobs and not on_cpu:
            places = list(itertools.islice(itertools.cycle(places), workers))
        places = places[: min(len(on_gpu), max(workers - bool(on_cpu), 1))]
        waiting = {"cpu": iter(on_cpu), "cuda": iter(on_gpu)}
        # A sandbox starts no process until it is given a job.
        crews = [
            [Sandbox(device, self._threads) for device in (*places[k : k + 1], "cpu")]
            for k in range(workers)
        ]
        finished: queue.SimpleQueue[Outcome | BaseException] = queue.SimpleQueue()

        def serve(crew: list[Sandbox]) -> None:
            try:
                for sandbox in crew:
                    for job in waiting[device_kind(sandbox.device)]:
                        finished.put(sandbox.run(job, timeout))
                    sandbox.close()
            except BaseException as error:
                finished.put(error)

        with ThreadPoolExecutor(workers) as pool:
            try:
                for crew in crews:
                    pool.submit(serve, crew)
                for _ in jobs:
                    if isinstance(outcome := finished.get(), BaseException):
                        raise outcome
                    yield outcome
                self._gpus  # noqa: B018  # by now the survey is done, and says if a GPU is of no use
            finally:
                for sandbox in itertools.chain(*crews):
                    sandbox.close()

    def close(self) -> None:
        """End the survey of the GPUs, if nothing has needed it."""
        if self._survey:
            self._survey.stop()

    @functools.cached_property
    def _gpus(self) -> list[Gpu]:
        return self._survey.usable(self._device) if self._survey else []

    def _places(self) -> list[str]:
        """A GPU's name for each trial that it can take at once, dealt round the GPUs."""
        return [
            gpu.name
            for taken in range(_SHARING)
            for gpu in self._gpus
            if taken < max(gpu.memory // _SHARE_BYTES, 1)
        ]

    def _fitting_workers(self) -> int:
        import joblib  # its count heeds the limits of containers and batch schedulers

        cores = int(joblib.cpu_count(only_physical_cores=True)) // self._threads
        return max(1, min(cores, int(psutil.virtual_memory().available) // _WORKER_BYTES))

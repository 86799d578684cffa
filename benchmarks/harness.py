"""What the harness itself costs. `python -m benchmarks.harness` prints the figures."""

import shutil
import tempfile
import time

import optarena
from optarena import Data, Method, Space, Supports, Task


class Sum(Task):
    """An offline task that costs nothing."""

    space, reference = Space.box([(0, 1)] * 8), (0, 8)

    def starting_data(self, rng):
        x = rng.random((16, 8))
        return Data(x, self.evaluate(x))

    def evaluate(self, x):
        return x.sum(axis=1)


class Idle(Method):
    supports = Supports(torch=False)

    def recommend(self):
        return self.space.sample(self.problem.n_designs, self.rng)


class IdleWithTorch(Idle):
    supports = Supports(torch=True)


class Busy(Idle):
    def recommend(self):
        sum(i * i for i in range(10_000_000))
        return super().recommend()


def seconds(method, seeds, jobs, out=None):
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        results = optarena.run(
            method, Sum, seeds, out or scratch, jobs=jobs, controls=False, progress=False
        )
        assert not results.failures
        return time.perf_counter() - start


class Runner:
    version = "2"
    timeout = 180

    def setup(self):
        self.folder = tempfile.mkdtemp()
        seconds(Idle, 200, 1, self.folder)

    def teardown(self):
        shutil.rmtree(self.folder)

    def time_200_trials(self):
        seconds(Idle, 200, 1)

    def time_resuming_200_trials(self):
        seconds(Idle, 200, 1, self.folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        first, again = (seconds(IdleWithTorch, 10_000, 1, folder) for _ in range(2))
    print(f"One trial, of 10,000, with torch loaded: {first / 10:.2f} ms")
    print(f"Resuming 10,000 trials: {again:.2f} s")
    one, two = (seconds(Busy, 32, jobs) for jobs in (1, 2))
    print(f"A CPU-bound suite: {one:.1f} s on one worker, {two:.1f} s on two, {one / two:.2f}×")

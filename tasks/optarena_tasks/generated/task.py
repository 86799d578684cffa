"""What the generated tasks have in common."""

import zlib

import numpy as np

from optarena import Array, Data, Optimum
from optarena_tasks.data.task import DataTask
from optarena_tasks.generated.plugin import GeneratedOptions

_ROWS, _CAMPAIGN_ROWS = 1000, 10


class GeneratedTask(DataTask):
    """Scores run from a typical starting design's to the optimum.

    As on the measured tasks, the best hundredth of the designs is kept out of offline data.
    """

    options: GeneratedOptions

    def __init__(self, options: GeneratedOptions, *identity: object) -> None:
        """`identity` keeps the instances of unlike tasks from sharing their random numbers."""
        super().__init__(options)
        self.budget, self.batch, self.facts = options.budget, options.batch, {}
        self._seed = [options.instance, zlib.crc32(repr(identity).encode())]

    def generator(self) -> np.random.Generator:
        """The random numbers that make this instance."""
        return np.random.default_rng(self._seed)

    def settle(self, optimum: float) -> None:
        """Set the optimum and the reference range, once the oracle works."""
        values = self.sign * self.predict(self.draw(4096, np.random.default_rng(0)))
        median, self.ceiling = np.percentile(values, [50, 99]).tolist()
        self.optimum, self.reference = Optimum(optimum), (self.sign * median, optimum)

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """Designs like those of the starting data."""
        return self.space.sample(n, rng)

    def starting_data(self, rng: np.random.Generator) -> Data:
        rows = self.options.rows or (_CAMPAIGN_ROWS if self.budget else _ROWS)
        x = self.draw(rows + rows // 10 + 10, rng)
        y = self.predict(x)
        kept = np.flatnonzero(bool(self.budget) | (self.sign * y <= self.ceiling))[:rows]
        return Data(x[kept], y[kept])

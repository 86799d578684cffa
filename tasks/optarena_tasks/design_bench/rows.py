"""A dataset's rows in memory."""

import hashlib
from dataclasses import dataclass

import numpy as np

from optarena import Array, Data


@dataclass(frozen=True, eq=False)
class Rows(Data):
    """Rows of a dataset, kept small: tokens in the narrowest integer, reals in float32."""

    def __getitem__(self, rows: Array) -> "Rows":
        return Rows(self.x[rows], self.y[rows])

    def visible(self, percentile: float) -> "Rows":
        """Design-Bench's subset: labels up to an interpolated percentile, ties included."""
        return self[self.y <= np.percentile(self.y, percentile)]

    def draw(self, n: int, rng: np.random.Generator) -> "Rows":
        """`n` rows without replacement, or all if there are no more, in file order."""
        if n >= len(self):
            return self
        return self[np.sort(rng.choice(len(self), n, replace=False))]


def fingerprint(*parts: Array | str) -> str:
    """A short digest that names a cached file after what it was made from."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode() if isinstance(part, str) else np.ascontiguousarray(part).data)
    return digest.hexdigest()[:12]

"""NK landscapes (Kauffman and Weinberger, 1989)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from optarena import Array, Space
from optarena_tasks.generated.plugin import GeneratedOptions
from optarena_tasks.generated.task import GeneratedTask


class Nk(GeneratedTask):
    """The mean of random terms, each of which depends on K + 1 positions.

    The terms overlap along a chain, which lets dynamic programming find the optimum. The chain
    visits the positions in a random order, so neighbours in the sequence say nothing of it.
    """

    def __init__(self, options: GeneratedOptions, length: int, letters: int, k: int) -> None:
        super().__init__(options, length, letters, k)
        rng = self.generator()
        self.space = Space.sequence(length, "ABCDEFGHIJKLMNOPQRST"[:letters])
        self.chain = rng.permutation(length)
        self.terms = rng.random((length - k, *[letters] * (k + 1)))
        best = np.zeros([letters] * k)  # of the terms so far, given the last K letters
        for term in self.terms:
            best = (best[..., None] + term).max(axis=0)
        self.settle(float(best.max()) / len(self.terms))

    def predict(self, x: Array) -> Array:
        windows = sliding_window_view(x.astype(int)[:, self.chain], self.terms.ndim - 1, axis=1)
        index = (np.arange(len(self.terms)), *np.moveaxis(windows, -1, 0))
        return np.asarray(self.terms[index].mean(axis=1))

"""Ehrlich functions (Stanton, Alberstein, Frey, Watkins and Cho, 2024, arXiv:2407.00236)."""

import numpy as np

from optarena import Array, Space
from optarena_tasks.generated.plugin import GeneratedOptions
from optarena_tasks.generated.task import GeneratedTask

_MOTIF_LENGTH = 4
#: Each letter may not be followed by about this share of the others.
_BANNED_SHARE = 0.15
#: This share of the starting designs has a random letter, so that some are infeasible.
_MUTATED = 0.3


class Ehrlich(GeneratedTask):
    """The product, over spaced motifs, of the largest share of each that the sequence holds.

    A sequence in which a letter follows one that bans it scores 0. Instances are drawn here, and
    are not those of the authors' code: starting designs are walks over the allowed pairs.

    Attributes:
        solution: a design that scores 1.
    """

    def __init__(self, options: GeneratedOptions, length: int, letters: int, motifs: int) -> None:
        super().__init__(options, length, letters, motifs)
        rng = self.generator()
        self.space = Space.sequence(length, "ABCDEFGHIJKLMNOPQRST"[:letters])
        self.motifs = rng.permutation(letters)[: motifs * _MOTIF_LENGTH].reshape(motifs, -1)
        gaps = [
            rng.choice(length // motifs - 1, _MOTIF_LENGTH - 1, replace=False) for _ in self.motifs
        ]
        self.spacings = np.array([[0, *np.sort(each) + 1] for each in gaps])
        # The motifs end to end, with each gap filled by repeating the letter before it.
        filled = np.repeat(
            self.motifs, np.diff(self.spacings, append=self.spacings[:, -1:] + 1).ravel()
        )
        self.solution = np.pad(filled, (0, length - len(filled)), mode="edge")
        self.allowed = (rng.random((letters, letters)) > _BANNED_SHARE) | np.eye(
            letters, dtype=bool
        )
        self.allowed[self.solution[:-1], self.solution[1:]] = True
        self.settle(1.0)

    def predict(self, x: Array) -> Array:
        x = x.astype(int)
        value = self.allowed[x[:, :-1], x[:, 1:]].all(axis=1).astype(float)
        for motif, spacing in zip(self.motifs, self.spacings, strict=True):
            places = np.arange(self.space.dim - spacing[-1])[:, None] + spacing
            value *= (x[:, places] == motif).mean(axis=2).max(axis=1)
        return np.asarray(value)

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        x = self.space.sample(n, rng).astype(int)
        for k in range(1, self.space.dim):
            x[:, k] = (self.allowed[x[:, k - 1]] * rng.random((n, len(self.allowed)))).argmax(
                axis=1
            )
        rows = np.flatnonzero(rng.random(n) < _MUTATED)
        x[rows, rng.integers(self.space.dim, size=len(rows))] = rng.integers(
            len(self.allowed), size=len(rows)
        )
        return x.astype(float)

"""The trained model, with the encoding and the scale that lead back to the task's units."""

import numpy as np
import torch

from optarena import Array, Data, Space
from optarena.toolkit import Encoding, Motifs, Scaler, motifs_help, torch_generator
from optarena_arcoo.dynamics import Ascent
from optarena_arcoo.model import DualHead
from optarena_arcoo.options import ArcooOptions
from optarena_arcoo.training import DATA_ENERGY, Trainer


class FittedSurrogate:
    """Trains the dual-head model on `data`.

    Attributes:
        error: the standardised RMS error on the held-out rows; 1, a guess's, if there are none.
    """

    def __init__(
        self, space: Space, data: Data, options: ArcooOptions, rng: np.random.Generator, device: str
    ) -> None:
        self.encoding = encoding = Encoding(
            space,
            data.x,
            categories=options.categories,
            standardize="numeric" if options.standardize else "none",
            device=device,
        )
        self.scaler = Scaler(data.y, device)
        self.ascent = Ascent(encoding, options)
        self.has_energy = options.variant != "s-ga"
        generator = torch_generator(rng, device)
        convolve = options.motifs and motifs_help(encoding, data)
        motifs = Motifs(encoding, generator) if convolve else None
        self.model = DualHead(encoding.size, options.width, generator, motifs)

        held, kept = np.split(rng.permutation(len(data)), [int(options.holdout * len(data))])
        trainer = Trainer(self.model, self.ascent, options, generator)
        rows = encoding.rows(data.x).subset(torch.from_numpy(kept))
        trainer.fit(rows, self.scaler.encode(data.y[kept]))
        self.model.requires_grad_(False)
        self.error = 1.0
        if len(held):
            residuals = self.predict(data.x[held])[0] - data.y[held]
            self.error = float(np.sqrt(np.mean(residuals**2))) / self.scaler.std

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The prediction at designs x and a rough deviation, each (n,), in y's units.

        The deviation is the held-out error on the data, and grows with the energy away from it:
        by one deviation of y at the energy of the negatives.
        """
        means, risks = [], []
        for z in self.encoding.rows(x).chunks():
            means.append(self.model.prediction(z))
            risks.append((self.model.energy(z) - DATA_ENERGY).relu() * self.has_energy)
        std = np.hypot(self.error, torch.cat(risks).cpu().double().numpy()) * self.scaler.std
        return self.scaler.decode(torch.cat(means)), std

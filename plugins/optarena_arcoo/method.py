"""ARCOO's risk-controlled search."""

from functools import partial

import torch
from torch import Tensor

from optarena import Array
from optarena.toolkit import SurrogateMethod
from optarena_arcoo.dynamics import RiskScale
from optarena_arcoo.model import PredictionGradient
from optarena_arcoo.options import ArcooOptions
from optarena_arcoo.surrogate import FittedSurrogate


class Arcoo(SurrogateMethod):
    """Ascends a surrogate from the best rows, slowing each design as its learned energy rises.

    Lu et al., "Degradation-Resistant Offline Optimization via Accumulative Risk Control" (ECAI
    2023). `preset=paper` follows the authors' code, where that differs from their text. The
    default departs from it:

    - For speed, the model is narrow and has no dropout, the learning rate anneals, one optimizer
      takes both losses, and negatives come from a pool, as in the paper's Algorithm 1.
    - Numbers are standardised and kept in bounds, so that no unit or origin changes the search.
    - Categories are one-hot. Logits single out class 0, and their large steps end on few designs.
    - On sequences the shared layer is a convolution, if held-out rows favour one.
    - Where two searches end on one design, the next best takes its place.

    Both guard against E_Q ≤ E_P, which the paper leaves open.
    """

    options: ArcooOptions
    surrogate: FittedSurrogate

    def recommend(self) -> Array:
        options = self.options
        self.surrogate = FittedSurrogate(self.space, self.data, options, self.rng, self.device)
        model, ascent = self.surrogate.model, self.surrogate.ascent
        gradient = PredictionGradient(model)
        z = self.surrogate.encoding.encode(self.starts())

        ascent.start(gradient(z))
        steps, risk = options.steps, None
        if options.variant == "arcoo":
            image = ascent.chain(z, gradient, options.risk_k)
            risk = RiskScale(float(model.energy(z).mean()), float(model.energy(image).mean()))
            if not risk.informative:
                # The energy finds the chain's end no riskier than its start, and has seen no more.
                steps, risk = min(steps, options.risk_k), None
                self.note(
                    f"E_Q ≤ E_P gave no scale of risk, so the search took {steps} full steps."
                )

        for _ in range(steps):
            energy = model.energy(z)
            factor = risk.factor(energy) if risk else torch.ones_like(energy)
            predicted = self.surrogate.scaler.decode(model.prediction(z))
            diagnostics = {
                "predicted": float(predicted.mean()),
                "risk_factor": float(factor.mean()),
            }
            if self.surrogate.has_energy:
                diagnostics["energy"] = float(energy.mean())
            self.checkpoint(partial(self._designs, z), **diagnostics)
            z = ascent.step(z, factor[:, None] * gradient(z))
        return self._designs(z)

    def _designs(self, z: Tensor) -> Array:
        x = self.surrogate.encoding.decode(z)
        return self.hand_over(x, lambda x: self.surrogate.predict(x)[0], self.options.distinct)

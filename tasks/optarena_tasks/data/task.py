"""What the tasks that are built on a table of data have in common."""

from typing import Any

import numpy as np

from optarena import Array, Task, UsageError


class DataTask(Task):
    """Checks designs before its oracle, `predict`, sees them.

    Attributes:
        facts: what `details` gives. They are no part of the task's digest.
    """

    facts: dict[str, str | float]

    def predict(self, x: Array) -> Array:
        """The oracle, on designs that are known to be well formed."""
        raise NotImplementedError

    def evaluate(self, x: Array) -> Array:
        # An oracle would misread any other shape, a NaN or a stray token.
        x, space = np.asarray(x, dtype=float), self.space
        if x.ndim != 2 or x.shape[1] != space.dim:
            raise UsageError(f"Designs must have shape (n, {space.dim}), got {x.shape}.")
        if not np.isfinite(x).all():
            raise UsageError("Designs must be finite numbers.")
        if space.is_sequence and (x != space.clip(x)).any():
            raise UsageError(f"Tokens must be whole numbers from 0 to {space.upper[0]:.0f}.")
        return self.predict(x).astype(float) if len(x) else np.empty(0)

    def details(self) -> dict[str, str | float]:
        return dict(self.facts)

    def contents(self) -> Any:
        return {name: value for name, value in vars(self).items() if name != "facts"}

    def verification(self) -> dict[str, str | float]:
        """What `optarena data verify` prints."""
        return {"reference": "{:.6g} to {:.6g}".format(*self.reference), **self.details()}

"""Designs as the models see them."""

import numpy as np
import torch
from torch import Tensor

from optarena import Array, Categorical, Space
from optarena.toolkit import Encoding, class_codes
from optarena.toolkit.letters import descriptors

_DESCRIPTOR_WEIGHT = 0.35


class Features:
    """Standardised numbers, then a centred code for each category, with what is known of it.

    Attributes:
        n_numeric, width: how many columns are numbers, and how many there are in all.
        variables: (width,) the variable of each column.
        kinds: (width,) 0 for a number or a category's own code, and 1, 2, … for each descriptor.
    """

    def __init__(self, space: Space, x: Array, device: str) -> None:
        self.space, self.device = space, device
        self.numbers = Encoding(space, x, device=device)
        self.n_numeric = self.numbers.n_numeric
        variables, kinds = self.numbers.numeric.tolist(), [0] * self.n_numeric
        self._codes: dict[int, Tensor] = {}
        for k, variable in enumerate(space.variables):
            if isinstance(variable, Categorical):
                own, known = class_codes(len(variable.categories)), descriptors(variable.categories)
                code = np.hstack([own / np.sqrt(2), _DESCRIPTOR_WEIGHT * known])
                self._codes[k] = torch.tensor(
                    code - code.mean(0), dtype=torch.float32, device=device
                )
                variables += [k] * code.shape[1]
                kinds += [0] * own.shape[1] + list(range(1, known.shape[1] + 1))
        self.variables, self.kinds, self.width = np.array(variables), np.array(kinds), len(kinds)

    def __call__(self, x: Array) -> Tensor:
        """(n, d) -> (n, width)."""
        numbers = [self.numbers.rows(x).numeric] if self.n_numeric else []
        tokens = torch.as_tensor(x[:, list(self._codes)].T.astype(np.int64), device=self.device)
        if self.space.is_sequence:
            return torch.embedding(self._codes[0], tokens.T).flatten(1)
        codes = [torch.embedding(*pair) for pair in zip(self._codes.values(), tokens, strict=True)]
        return torch.hstack([*numbers, *codes])

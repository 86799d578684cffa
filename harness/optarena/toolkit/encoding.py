"""Encodings between a space's designs and the float32 tensors that networks read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from optarena.core.designs import distinct_rows
from optarena.core.problem import Data
from optarena.core.space import Array, Space
from optarena.toolkit.neighbourhood import Neighbourhood

#: Design-Bench's soft labels: a token is this share one-hot, and the rest uniform.
_SHARPNESS = 0.6


@dataclass(frozen=True)
class Group:
    """The categorical `columns` of a space that have the same number of `classes`."""

    columns: Array
    classes: int


class Encoding:
    """Maps designs (n, d) to vectors z (n, size) and back.

    z starts with the `n_numeric` continuous and integer variables. Each of `groups` follows,
    variable by variable, so a sequence's z can be viewed as (n, length, width).

    Args:
        x: the designs that standardisation is fitted to.
        categories: "onehot", or Design-Bench's "logits": C - 1 log-odds against class 0.
        standardize: which coordinates get mean 0 and deviation 1 over `x`.

    Attributes:
        lower, upper: (size,) the smallest box that holds every valid design.
    """

    def __init__(
        self,
        space: Space,
        x: Array,
        *,
        categories: Literal["logits", "onehot"] = "onehot",
        standardize: Literal["all", "numeric", "none"] = "numeric",
        device: str = "cpu",
    ) -> None:
        self.space, self.device = space, device
        self.logits = categories == "logits"
        self.numeric = np.flatnonzero(~space.categorical)
        self.n_numeric = len(self.numeric)
        classes = np.where(space.categorical, space.upper + 1, 0).astype(int)
        self.groups = [Group(np.flatnonzero(classes == c), int(c)) for c in np.unique(classes) if c]
        self._widths = [len(g.columns) * (g.classes - self.logits) for g in self.groups]
        self.size = self.n_numeric + sum(self._widths)

        lower, upper = space.scaled_bounds[:, self.numeric]
        self._center, self._spread = np.zeros(self.n_numeric), np.ones(self.n_numeric)
        if standardize != "none":
            self._center, self._spread = _numeric_moments(
                space.to_scale(x)[:, self.numeric], lower, upper
            )
        self._scales_tokens = standardize == "all"
        self._moments = [self._token_moments(group, x) for group in self.groups]

        lowers = [self._tensor((lower - self._center) / self._spread)]
        uppers = [self._tensor((upper - self._center) / self._spread)]
        for group, (mean, std) in zip(self.groups, self._moments, strict=True):
            high = self._height(group)
            lowers.append(((-high * self.logits - mean) / std).flatten())
            uppers.append(((high - mean) / std).flatten())
        self.lower, self.upper = torch.cat(lowers), torch.cat(uppers)
        scores = torch.full((self.size - self.n_numeric,), math.inf, device=device)
        self._number_box = torch.cat([lowers[0], -scores]), torch.cat([uppers[0], scores])

    def encode(self, x: Array) -> Tensor:
        """(n, d) -> (n, size). For a whole data set, `rows` takes far less memory."""
        return self.rows(x)[:]

    def rows(self, x: Array) -> "Rows":
        """Hold `x` compactly on the device, to be encoded a minibatch at a time."""
        numeric = self.space.to_scale(x)[:, self.numeric] - self._center
        numeric /= self._spread
        # Casting first spares a float copy of the tokens; the numbers that overflow are dropped.
        with np.errstate(invalid="ignore"):
            compact = [x.astype(np.min_scalar_type(-g.classes))[:, g.columns] for g in self.groups]
        tokens = [torch.from_numpy(np.ascontiguousarray(t)).to(self.device) for t in compact]
        return Rows(self, self._tensor(numeric), tokens)

    def decode(self, z: Tensor) -> Array:
        """The valid designs that z stands for: (n, size) -> (n, d)."""
        numeric, scores = self.split(z.detach())
        return self.designs(numeric, [score.argmax(-1) for score in scores])

    def project(self, z: Tensor) -> Tensor:
        """Clamp z into the box of valid designs."""
        return torch.clamp(z, self.lower, self.upper)

    def project_numbers(self, z: Tensor) -> Tensor:
        """Clamp only z's numeric part, since any class scores stand for a valid design."""
        return torch.clamp(z, *self._number_box) if self.n_numeric else z

    def step_scale(self, slope: Tensor) -> Tensor:
        """What a rate of ascent is multiplied by in each coordinate, given typical slopes.

        It is √d, as in Design-Bench. A one-hot class needs the same push to flip however thinly
        the slope is spread, so there it is one over the slope's spread between classes.
        """
        root = math.sqrt(self.size if self.logits else self.space.dim)
        scale = slope.new_full((self.size,), root)
        if self.groups and not self.logits:
            parts = torch.split(slope[:, self.n_numeric :], self._widths, dim=1)
            spreads = [
                part.reshape(len(part), -1, group.classes).var(-1, correction=0)
                for part, group in zip(parts, self.groups, strict=True)
            ]
            scale[self.n_numeric :] = torch.cat(spreads, 1).mean().clamp_min(1e-6).rsqrt()
        return scale

    def neighbourhood(self, data: Data, size: int = 256) -> Neighbourhood:
        """Where z's numeric part stays near the data: its `size` best rows, and as many others."""
        order = np.argsort(-data.y, kind="stable")
        rows = np.union1d(order[:size], order[:: -(-len(order) // size)])
        x = data.x[rows]
        return Neighbourhood(self.rows(x[distinct_rows(x)]).numeric)

    def split(self, z: Tensor) -> tuple[Tensor, list[Tensor]]:
        """z's numeric part, and for each group its class scores (..., variables, classes)."""
        numeric, *parts = torch.split(z, [self.n_numeric, *self._widths], dim=-1)
        scores = []
        for part, (mean, std) in zip(parts, self._moments, strict=True):
            score = part.reshape(*part.shape[:-1], *mean.shape) * std + mean
            scores.append(torch.nn.functional.pad(score, (1, 0)) if self.logits else score)
        return numeric, scores

    def join(self, numeric: Tensor, tokens: list[Tensor]) -> Tensor:
        """z from its numeric part and, for each group, class indices (..., variables)."""
        parts = [numeric]
        for group, token, (mean, std) in zip(self.groups, tokens, self._moments, strict=True):
            hot = numeric.new_zeros(*token.shape, group.classes)
            hot.scatter_(-1, token.long().unsqueeze(-1), self._height(group))
            code = hot[..., 1:] - hot[..., :1] if self.logits else hot
            parts.append((code.sub_(mean).div_(std) if self._scales_tokens else code).flatten(-2))
        parts = [part for part in parts if part.shape[-1]] or [numeric]
        return torch.cat(parts, dim=-1) if len(parts) > 1 else parts[0]

    def designs(self, numeric: Tensor, tokens: list[Tensor]) -> Array:
        """Valid designs (n, d) from the same arguments as `join`."""
        x = np.empty((len(numeric), self.space.dim))
        x[:, self.numeric] = numeric.detach().cpu().numpy() * self._spread + self._center
        for group, token in zip(self.groups, tokens, strict=True):
            x[:, group.columns] = token.cpu().numpy()
        return self.space.clip(self.space.from_scale(x))

    def _height(self, group: Group) -> float:
        """A token's value in its own slot; as a logit, ln p(its class) - ln p(any other)."""
        return math.log1p(group.classes * _SHARPNESS / (1 - _SHARPNESS)) if self.logits else 1.0

    def _token_moments(self, group: Group, x: Array) -> tuple[Tensor, Tensor]:
        """Each slot's mean and deviation, from class frequencies so that x is never expanded."""
        shape = (len(group.columns), group.classes - self.logits)
        if not self._scales_tokens:
            return self._tensor(np.zeros(shape)), self._tensor(np.ones(shape))
        counts = [np.bincount(x[:, c].astype(int), minlength=group.classes) for c in group.columns]
        mean = square = np.array(counts) / len(x)
        if self.logits:
            mean, square = mean[:, 1:] - mean[:, :1], mean[:, 1:] + mean[:, :1]
        std = self._height(group) * np.sqrt(np.maximum(square - mean**2, 0))
        return self._tensor(self._height(group) * mean), self._tensor(np.where(std > 0, std, 1))

    def _tensor(self, values: Array) -> Tensor:
        contiguous = np.ascontiguousarray(values, dtype=np.float32)
        return torch.from_numpy(contiguous).to(self.device)


@dataclass(frozen=True)
class Rows:
    """A data set whose `rows[index]` is z (*index.shape, size); tokens take a byte or two each."""

    encoding: Encoding
    numeric: Tensor
    tokens: list[Tensor]

    def __len__(self) -> int:
        return len(self.numeric)

    def __getitem__(self, index: Tensor | slice) -> Tensor:
        rows = self.subset(index)
        return self.encoding.join(rows.numeric, rows.tokens)

    def subset(self, index: Tensor | slice) -> "Rows":
        """The chosen rows, still compact."""
        return Rows(self.encoding, self.numeric[index], [token[index] for token in self.tokens])

    def chunks(self, size: int = 1024) -> Iterator[Tensor]:
        """z for all the rows in order, `size` at a time, which bounds memory."""
        return (self[start : start + size] for start in range(0, max(len(self), 1), size))


class Scaler:
    """Standardises y. Constant values keep a `std` of 1."""

    def __init__(self, y: Array, device: str = "cpu") -> None:
        self.mean, self.device = float(y.mean()), device
        self.std = float(y.std()) if np.ptp(y) else 1.0

    def encode(self, y: Array) -> Tensor:
        """Values in their own units -> standardised float32 on the device."""
        return torch.tensor((y - self.mean) / self.std, dtype=torch.float32, device=self.device)

    def decode(self, y: Tensor) -> Array:
        """Standardised values -> float64 in their own units."""
        return np.asarray(y.detach().cpu().double().numpy() * self.std + self.mean)


def _numeric_moments(x: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """Each column's mean and deviation. One that never varies takes its scale from its bounds."""
    width = upper - lower
    fallback = np.where(np.isfinite(width) & (width > 0), width / math.sqrt(12), 1.0)
    return x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), fallback)

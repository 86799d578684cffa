"""The kinds of column, and how each maps between the table's cells and a design's variables."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from optarena import Array, Categorical, Continuous, Integer
from optarena.core.variables import Variable


@dataclass(frozen=True)
class Unused:
    """A column that is no part of a design."""

    reason: str

    def describe(self) -> str:
        return f"not used: {self.reason}"


@dataclass(frozen=True)
class Number:
    """A continuous or integer column. It is held fixed if it has one value, within its bounds."""

    name: str
    values: Array
    lower: float
    upper: float
    whole: bool

    def variables(self) -> list[Variable]:
        if self.values.min() == self.values.max() == self.lower == self.upper:
            return []
        return [(Integer if self.whole else Continuous)(self.name, self.lower, self.upper)]

    def encode(self) -> Array:
        return self.values[:, None][:, : len(self.variables())]

    def decode(self, x: Array) -> Array:
        values = x[:, 0] if x.shape[1] else np.full(len(x), self.lower)
        return values.astype(np.int64) if self.whole else values

    def round(self, values: Array) -> Array:
        """Drop the digits finer than a thousandth of the range, which nobody could set."""
        decimals = 3 - math.floor(math.log10(self.upper - self.lower or 1))
        return np.asarray(values.round(max(decimals, 0)).clip(self.lower, self.upper) + 0.0)

    def describe(self) -> str:
        if self.lower == self.upper:
            return f"held at {self.lower:.10g}"
        kind = "integer" if self.whole else "continuous"
        return f"{kind}, {self.lower:.10g} to {self.upper:.10g}"


@dataclass(frozen=True)
class Choice:
    """A categorical column. `labels` are as the table gives them; `codes` index them."""

    name: str
    codes: Array
    labels: list[Any]

    def variables(self) -> list[Variable]:
        names = [str(label) for label in self.labels]
        return [Categorical(self.name, names)] if len(names) > 1 else []

    def encode(self) -> Array:
        return self.codes[:, None][:, : len(self.variables())]

    def decode(self, x: Array) -> Array:
        codes = x[:, 0].astype(int) if x.shape[1] else np.zeros(len(x), dtype=int)
        return np.asarray(pd.Series(self.labels).to_numpy()[codes])

    def describe(self) -> str:
        shown = ", ".join(repr(str(label)) for label in self.labels[:8])
        if len(self.labels) == 1:
            return f"held at {shown}"
        more = f" and {len(self.labels) - 8} more" if len(self.labels) > 8 else ""
        return f"categorical: {shown}{more}"


class Letters:
    """A fixed-length sequence. Each position takes the letters that the table has there."""

    def __init__(self, name: str, sequences: pd.Series) -> None:
        self.name = name
        self.letters = sequences.to_numpy(dtype=str).view("U1").reshape(len(sequences), -1)
        self.alphabets = [np.unique(position) for position in self.letters.T]
        self.free = [i for i, alphabet in enumerate(self.alphabets) if len(alphabet) > 1]

    def variables(self) -> list[Variable]:
        return [Categorical(f"{self.name}[{i + 1}]", self.alphabets[i].tolist()) for i in self.free]

    def encode(self) -> Array:
        codes = [np.searchsorted(self.alphabets[i], self.letters[:, i]) for i in self.free]
        return np.array(codes).reshape(-1, len(self.letters)).T

    def decode(self, x: Array) -> Array:
        letters = np.repeat(self.letters[:1], len(x), axis=0)
        for i, codes in zip(self.free, x.T.astype(int), strict=True):
            letters[:, i] = self.alphabets[i][codes]
        return letters.view(f"U{len(self.alphabets)}")[:, 0]

    def describe(self) -> str:
        alphabet = "".join(np.unique(np.concatenate(self.alphabets)))
        held = len(self.alphabets) - len(self.free)
        return f"sequence of {len(self.alphabets)} letters from {alphabet!r}" + (
            f", {held} of them held fixed" if held else ""
        )


Column = Number | Choice | Letters

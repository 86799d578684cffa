"""The kinds of column, and how each maps between the table's cells and a design's variables."""

import math
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from optarena import Array, Categorical, Continuous, Integer, Ordinal
from optarena.core.patterns import written_decimals
from optarena.core.variables import Variable


@dataclass(frozen=True)
class Unused:
    """A column that is no part of a design."""

    reason: str

    def describe(self) -> str:
        return f"not used: {self.reason}"


@dataclass(frozen=True, eq=False)
class Number:
    """A numeric column. It is held fixed if it has one value, within its bounds."""

    name: str
    values: Array
    lower: float
    upper: float
    whole: bool
    levels: tuple[float, ...] = ()
    log: bool = False
    decimals: int | None = None

    def variables(self) -> list[Variable]:
        if self.levels:
            return [Ordinal(self.name, self.levels)]
        if self.lower == self.upper == self.values.min() == self.values.max():
            return []
        if self.whole and not self.log:
            return [Integer(self.name, self.lower, self.upper)]
        return [Continuous(self.name, self.lower, self.upper, self.log, self.decimals)]

    @property
    def count(self) -> float:
        """About how many values it can be set to."""
        if self.levels:
            return len(self.levels)
        span = 9 * math.log10(self.upper / self.lower) if self.log else self.upper - self.lower
        return float(span * 10 ** (0 if self.whole else self.decimals or 0) + 1)

    def encode(self, values: pd.Series | None = None) -> Array:
        """The variables of the table's own rows, or of other `values`; NaN where there is none."""
        own = self.values if values is None else values.to_numpy(dtype=float)
        return own[:, None][:, : len(self.variables())]

    def decode(self, x: Array) -> Array:
        values = x[:, 0] if x.shape[1] else np.full(len(x), self.lower)
        return np.rint(values).astype(np.int64) if self.whole else values

    def describe(self) -> str:
        if self.levels:
            levels = ", ".join(f"{level:.10g}" for level in self.levels)
            return f"levels {levels}; `bounds` or `continuous` allows values between them"
        if self.lower == self.upper:
            return f"held at {self.lower:.10g}"
        kind = "integer" if self.whole else "continuous"
        scale = " on a log scale; `linear` undoes that" if self.log else ""
        return f"{kind}, {self.lower:.10g} to {self.upper:.10g}{scale}"


@dataclass(frozen=True, eq=False)
class Choice:
    """A categorical column. `labels` are as the table gives them, and `values` index them."""

    name: str
    values: Array
    labels: list[Any]

    def variables(self) -> list[Variable]:
        names = [str(label) for label in self.labels]
        return [Categorical(self.name, names)] if len(names) > 1 else []

    @property
    def count(self) -> float:
        return len(self.labels)

    def encode(self, values: pd.Series | None = None) -> Array:
        own = self.values
        if values is not None:
            places = {label_key(str(label)): k for k, label in enumerate(self.labels)}
            own = values.map(lambda text: places.get(label_key(text))).to_numpy(dtype=float)
        return own[:, None][:, : len(self.variables())]

    def decode(self, x: Array) -> Array:
        codes = x[:, 0].astype(int) if x.shape[1] else np.zeros(len(x), dtype=int)
        return np.asarray(pd.Series(self.labels).to_numpy()[codes])

    def describe(self) -> str:
        shown = ", ".join(repr(str(label)) for label in self.labels[:8])
        if len(self.labels) == 1:
            return f"held at {shown}"
        more = f" and {len(self.labels) - 8} more" if len(self.labels) > 8 else ""
        folded = pd.Series([str(label).casefold() for label in self.labels])
        twins = [repr(self.labels[k]) for k in folded.index[folded.duplicated(keep=False)][:4]]
        doubt = f"; {' and '.join(twins)} count as different, so respell them if not" * bool(twins)
        return f"categorical: {shown}{more}{doubt}"


@dataclass(frozen=True, eq=False)
class Follower:
    """A column that its leader determines: along a `line`, or else as in the table's rows."""

    column: Number | Choice
    leader: Number | Choice
    line: tuple[float, float] | None = None

    def decode(self, led: Array) -> Any:
        """Its cells, given the leader's variable (n,)."""
        seen, first = np.unique(self.leader.values, return_index=True)
        own = self.column.values[first]
        if isinstance(self.column, Choice):
            values = own[np.rint(np.interp(led, seen, np.arange(len(seen)))).astype(int)]
        else:
            values = np.polyval(self.line, led) if self.line else np.interp(led, seen, own)
            values = values.round(written_decimals(own))
        cells = pd.Series(self.column.decode(values[:, None]))
        # Nothing is known of a category that no row has.
        return cells.where(np.isin(led, seen)) if isinstance(self.leader, Choice) else cells

    def describe(self) -> str:
        return f"follows {self.leader.name!r}; `free` lets it vary"


def label_key(label: str) -> str:
    """Equal for two spellings of one label. 'Steel' and 'steel' are one; 'Co' and 'CO' are two."""
    plain = unicodedata.normalize("NFKC", label).removesuffix(".")
    return plain.casefold() if len(plain) > 2 else plain


class Letters:
    """A fixed-length sequence. Each position takes the letters that the table has there."""

    def __init__(self, name: str, sequences: pd.Series) -> None:
        self.name = name
        self.letters = sequences.to_numpy(dtype=str).view("U1").reshape(len(sequences), -1)
        self.alphabets = [np.unique(position) for position in self.letters.T]
        self.free = [i for i, alphabet in enumerate(self.alphabets) if len(alphabet) > 1]

    def variables(self) -> list[Variable]:
        return [Categorical(f"{self.name}[{i + 1}]", self.alphabets[i].tolist()) for i in self.free]

    def encode(self, values: pd.Series | None = None) -> Array:
        if values is None:
            codes = [np.searchsorted(self.alphabets[i], self.letters[:, i]) for i in self.free]
            return np.array(codes).reshape(-1, len(self.letters)).T
        length = len(self.alphabets)
        values = values.where(values.str.len() == length, "?" * length)
        letters = values.to_numpy(dtype=f"U{length}").view("U1").reshape(len(values), length)
        if not any("".join(alphabet).islower() for alphabet in self.alphabets):
            letters = np.char.upper(letters)
        codes = [pd.Index(self.alphabets[i]).get_indexer(letters[:, i]) for i in self.free]
        found = np.array(codes).reshape(len(self.free), len(values)).T
        return np.where(found < 0, np.nan, found)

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

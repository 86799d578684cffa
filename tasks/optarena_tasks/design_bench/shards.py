"""Design-Bench's layout of files: how they are named, checked and imported."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Self

import numpy as np

from optarena import UsageError
from optarena_tasks.data.dataset import Dataset, Source, sha256
from optarena_tasks.data.inventory import read_checksums
from optarena_tasks.design_bench.oracles.learned import FILE_NAME, read_oracle
from optarena_tasks.design_bench.packages import Package
from optarena_tasks.design_bench.policy import read_policy
from optarena_tasks.design_bench.rows import Rows

PUBLISHED = read_checksums(Path(__file__).with_name("published.sha256"))
_UCI_TABLE = "unique_m.csv"


@dataclass(frozen=True)
class Shards(Dataset):
    """Shards `<stem>-x-<i>.npy` and `<stem>-y-<i>.npy`, and the other files that a task reads.

    Attributes:
        width: the columns of x, where they are known.
        classes: how many tokens there are; None if x is real.
        percentile: rows whose label is at most this percentile of all labels are visible.
        totals: in place of checksums, each shard's rows, sum of x and sum of y. UCI's table is
            imported into the dataset that has them.
        reported: checksums of `files` that are known at second hand, so a mismatch is no fault.
        packages: the makers' packages that hold the task's robot.
    """

    stem: str
    shards: int
    width: int | None
    classes: int | None
    percentile: float
    extras: tuple[str, ...] = ()
    totals: tuple[tuple[int, float, float], ...] = ()
    reported: tuple[str, ...] = ()
    packages: tuple[Package, ...] = ()

    @classmethod
    def of(
        cls,
        name: str,
        stem: str,
        shards: int,
        width: int | None,
        classes: int | None,
        percentile: float,
        sources: tuple[Source, ...],
        extras: tuple[str, ...] = (),
        **others: Any,
    ) -> Self:
        """The published dataset, with what checksums are known of its files."""
        unlisted = cls(name, {}, sources, stem, shards, width, classes, percentile, extras)
        return unlisted._listing(PUBLISHED, **others)

    def shard(self, axis: str, index: int) -> str:
        return f"{self.stem}-{axis}-{index}.npy"

    def read(self, paths: Mapping[str, Path]) -> Rows:
        """Every row, in file order."""
        token = np.min_scalar_type(self.classes) if self.classes else np.float32
        xs, ys = [], []
        for index in range(self.shards):
            x_path, y_path = (paths[self.shard(axis, index)] for axis in "xy")
            xs.append(np.load(x_path).astype(token, copy=False))
            ys.append(np.load(y_path).astype(np.float32, copy=False)[:, 0])
            if len(xs[-1]) != len(ys[-1]):
                raise UsageError(
                    f"{x_path} has {len(xs[-1])} rows and {y_path} has {len(ys[-1])}. "
                    f"Delete both, then run `optarena data fetch {self.name}`."
                )
        return Rows(np.concatenate(xs), np.concatenate(ys))

    def _listing(self, known: Mapping[str, str], **changes: Any) -> Self:
        count = changes.get("shards", self.shards)
        names = [*(self.shard(axis, i) for i in range(count) for axis in "xy"), *self.extras]
        checksums = {name: known.get(name) for name in names}
        return dataclasses.replace(self, checksums=checksums, **changes)

    def replaced_by(self, listed: Mapping[str, str]) -> Self | None:
        own = [name for name in listed if name.startswith(f"{self.stem}-")]
        if all(listed[name] == PUBLISHED.get(name) for name in own):
            return None
        shards = sum(name.startswith(f"{self.stem}-x-") for name in own)
        return self._listing(listed, shards=max(shards, 1), totals=())

    def provenance(self, paths: Mapping[str, Path]) -> str:
        if not self.reported:
            return super().provenance(paths)
        if tuple(map(sha256, paths.values())) == self.reported:
            return "the published files, by their reported checksums"
        return "checked by shape; differs from the reported checksums"

    def check_contents(self, name: str, path: Path) -> None:
        if name.endswith(".pkl"):
            read_policy(path)
        elif name.endswith(".npy"):
            _check_shard(self, name, path)

    def claim(self, path: PurePosixPath) -> str | None:
        if path.name == _UCI_TABLE and self.totals:
            return _UCI_TABLE
        if path.name in (package.file for package in self.packages):
            return f"packages/{path.name}"
        if (oracle := FILE_NAME.fullmatch(path.name)) and oracle["task"] == self.name:
            return f"oracles/{path.name}"
        # Other assays and transcription factors use the same file names, in sibling folders.
        proper, actual = self.stem.partition("/")[0], path.parent.name
        family, dash, _ = proper.partition("-")
        if dash and actual != proper and actual.startswith(family + dash):
            return None
        return super().claim(path)

    def stage(self, place: str, copy: Path) -> dict[str, Path]:
        if place == _UCI_TABLE:
            return self._from_uci_table(copy)
        if place.startswith("oracles/"):
            read_oracle(copy)
        elif not place.startswith("packages/"):
            return super().stage(place, copy)
        elif sha256(copy) not in (package.sha256 for package in self.packages):
            raise ValueError("is truncated or corrupt: its checksum is wrong")
        return {place: copy}

    def _from_uci_table(self, table: Path) -> dict[str, Path]:
        """Design-Bench's recipe: x is the 86 amounts and y the next column, in float32."""
        staged: dict[str, Path] = {}
        try:
            values = np.loadtxt(table, delimiter=",", skiprows=1, usecols=range(87), ndmin=2)
            ends = np.cumsum([rows for rows, _, _ in self.totals])
            for index, shard in enumerate(np.split(values.astype(np.float32), ends[:-1])):
                for axis, columns in (("x", shard[:, :-1]), ("y", shard[:, -1:])):
                    name = self.shard(axis, index)
                    path = table.with_name(PurePosixPath(name).name)
                    np.save(path, columns)
                    staged |= self.stage(f"data/{name}", path)
        except ValueError as error:
            raise ValueError("is not the whole of UCI's Superconductivity table") from error
        return staged


def _check_shard(dataset: Shards, name: str, path: Path) -> None:
    try:
        shard = np.lib.format.open_memmap(path, mode="r")
    except OSError:
        raise
    except Exception as error:  # NumPy parses the header as Python, with errors to match
        raise ValueError("is truncated, or is not a NumPy array of numbers") from error
    axis, index = name.removesuffix(".npy").rsplit("-", 2)[1:]
    rows, *totals = dataset.totals[int(index)] if dataset.totals else (None,)
    expected = (rows, dataset.width if axis == "x" else 1)
    if (
        shard.ndim != 2
        or not shard.size
        or any(
            size not in (None, actual) for size, actual in zip(expected, shard.shape, strict=True)
        )
    ):
        wanted = ", ".join(str(size or "any") for size in expected)
        raise ValueError(f"has shape {shard.shape}, not ({wanted})")
    if axis == "x" and dataset.classes:
        if shard.dtype.kind not in "iu" or shard.min() < 0 or shard.max() >= dataset.classes:
            raise ValueError(f"holds values that are not tokens from 0 to {dataset.classes - 1}")
    elif shard.dtype.kind not in "fiu" or not np.isfinite(shard).all():
        raise ValueError("holds values that are not finite numbers")
    if totals and abs(shard.sum(dtype=float) - totals[axis == "y"]) > 0.02:
        raise ValueError("is corrupt: its values do not add up to the known total")

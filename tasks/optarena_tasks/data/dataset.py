"""What a task says about the files that it needs: their names, checksums and sources."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self


@dataclass(frozen=True)
class Archive:
    """A zip that holds a dataset, or the table that one is made from."""

    url: str
    sha256: str


@dataclass(frozen=True)
class SingleFile:
    """The address of a dataset's only file."""

    url: str


#: Text is the address of a folder, below which each file lies at its own path.
Source = Archive | SingleFile | str


@dataclass(frozen=True)
class Dataset:
    """Files that are downloaded once into the cache, and checked whenever they are loaded.

    Attributes:
        checksums: each file's SHA-256, or None if none is known, by its relative path.
        sources: in the order in which they are tried.
    """

    name: str
    checksums: Mapping[str, str | None]
    sources: tuple[Source, ...]

    @property
    def files(self) -> list[str]:
        return list(self.checksums)

    def fault(self, name: str, path: Path) -> str:
        """What is wrong with `path` as the file `name`, or "" if nothing is."""
        try:
            if (checksum := self.checksums[name]) and sha256(path) != checksum:
                return "is truncated or corrupt: its checksum is wrong"
            self.check_contents(name, path)
        except OSError as error:
            return f"cannot be read: {error.strerror}"
        except ValueError as error:
            return str(error)
        return ""

    def check_contents(self, name: str, path: Path) -> None:
        """Raise ValueError, with the reason, for a fault that no checksum would show."""

    def provenance(self, paths: Mapping[str, Path]) -> str:
        """How far whole files are known to be the published ones."""
        if all(self.checksums.values()):
            return "the published files, by checksum"
        return "checked by shape and content; no published checksum"

    def replaced_by(self, listed: Mapping[str, str]) -> Self | None:
        """The dataset that a user's own list of checksums declares in place of this one, if any."""
        return None

    def claim(self, path: PurePosixPath) -> str | None:
        """Where in the cache an imported file belongs, or None if it is none of this dataset's."""
        names = (name for name in self.files if name.rpartition("/")[2] == path.name)
        return next((f"data/{name}" for name in names), None)

    def stage(self, place: str, copy: Path) -> dict[str, Path]:
        """Check a claimed file; give what to cache, by place. Raises ValueError with the reason."""
        if reason := self.fault(place.removeprefix("data/"), copy):
            raise ValueError(reason)
        return {place: copy}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

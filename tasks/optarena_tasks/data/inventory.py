"""Finds a dataset's files and judges whether they are whole."""

from dataclasses import dataclass
from pathlib import Path

from optarena import UsageError
from optarena_tasks.data.dataset import Dataset
from optarena_tasks.data.folders import cache_folder, own_folder

#: In the user's own folder, checksums that declare other data in the published layout.
MANIFEST = "SHA256SUMS"


@dataclass(frozen=True)
class Inventory:
    """What this machine has of a dataset, by each file's path within the layout.

    Attributes:
        whole: where a good copy is.
        damaged: what is wrong, for a file that has only bad copies.
        declared: whether the files are the user's own, listed in a manifest.
    """

    dataset: Dataset
    whole: dict[str, Path]
    damaged: dict[str, str]
    declared: bool

    @property
    def wanted(self) -> list[str]:
        """The files that are absent or damaged."""
        return [name for name in self.dataset.files if name not in self.whole]

    @property
    def provenance(self) -> str:
        """How far the files are known to be the published ones."""
        if self.declared:
            return f"not the published files: listed in {MANIFEST}"
        return self.dataset.provenance(self.whole)


def take_inventory(dataset: Dataset) -> Inventory:
    """Look in the user's own folder, then in the cache."""
    own = own_folder()
    folders = [*([own] if own else []), cache_folder() / "data"]
    listed = read_checksums(own / MANIFEST) if own and (own / MANIFEST).is_file() else {}
    if declared := dataset.replaced_by(listed):
        dataset, folders = declared, folders[:1]
    whole, damaged = {}, dict[str, str]()
    for name in dataset.files:
        for path in filter(Path.exists, (folder / name for folder in folders)):
            if reason := dataset.fault(name, path):
                damaged.setdefault(name, f"{path} {reason}")
            else:
                whole[name] = path
                damaged.pop(name, None)
                break
    return Inventory(dataset, whole, damaged, declared is not None)


def read_checksums(path: Path) -> dict[str, str]:
    """Read what `sha256sum` prints."""
    try:
        lines = [line.split(maxsplit=1) for line in path.read_text().splitlines() if line.strip()]
        return {name.lstrip("*").removeprefix("./"): checksum for checksum, name in lines}
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} must be readable, a checksum and a path on each line.") from error

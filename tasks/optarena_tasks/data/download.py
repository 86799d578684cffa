"""Downloads what is missing of a dataset, trying each source in turn."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from optarena import UsageError
from optarena_tasks.data.dataset import Archive, Dataset, SingleFile, Source, sha256
from optarena_tasks.data.folders import cache_folder, publish, staging
from optarena_tasks.data.importer import unpack
from optarena_tasks.data.inventory import MANIFEST, Inventory, take_inventory
from optarena_tasks.data.progress import progress_bars

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

#: Seconds to wait before each further try, after a failure that may pass.
_PAUSES = (0.5, 2.0)


def obtain(dataset: Dataset) -> Inventory:
    """The dataset's files. Absent ones are downloaded; a damaged one is the user's to know of."""
    inventory = take_inventory(dataset)
    if inventory.damaged:
        raise incomplete(inventory)
    return fetch(dataset) if inventory.wanted else inventory


def fetch(dataset: Dataset) -> Inventory:
    """Download the files that are absent or damaged. Each enters the cache once it is checked."""
    failures = []
    with staging(dataset.name) as scratch:
        inventory = take_inventory(dataset)
        if inventory.wanted and inventory.declared:
            raise incomplete(inventory)
        for source in sources(dataset):
            if not inventory.wanted:
                break
            host = urlsplit(source if isinstance(source, str) else source.url).netloc
            with progress_bars(f"Downloading {dataset.name} from {host}") as bars:
                if isinstance(source, Archive):
                    failure = _from_archive(source, inventory, scratch, bars)
                else:
                    failure = _from_files(source, inventory, scratch, bars)
            failures.append(f"{host}: {failure}")
            inventory = take_inventory(dataset)
    if inventory.wanted:
        reasons = "; ".join(failures) or "OPTARENA_MIRRORS=none switches downloads off"
        raise UsageError(
            f"{dataset.name} lacks {_listed(inventory.wanted)}, which could not be downloaded "
            f"({reasons}). Try again with `optarena data fetch {dataset.name}`, or give a copy "
            "with `optarena data import ZIP_OR_FOLDER`."
        )
    return inventory


def incomplete(inventory: Inventory) -> UsageError:
    """The error for a dataset that has absent or damaged files, with what mends it."""
    name = inventory.dataset.name
    cause = next(iter(inventory.damaged.values()), f"{name} lacks {_listed(inventory.wanted)}")
    if inventory.declared:
        return UsageError(f"{cause}. Mend the file, or the {MANIFEST} in OPTARENA_DATA.")
    return UsageError(
        f"{cause}. Run `optarena data fetch {name}` to download a good copy, "
        "or give one with `optarena data import ZIP_OR_FOLDER`."
    )


def sources(dataset: Dataset) -> tuple[Source, ...]:
    """The dataset's own sources, unless OPTARENA_MIRRORS replaces them."""
    mirrors = os.environ.get("OPTARENA_MIRRORS", "").split()
    if mirrors == ["none"]:
        return ()
    if stray := [url for url in mirrors if not url.startswith(("http://", "https://"))]:
        raise UsageError(f"OPTARENA_MIRRORS takes web addresses, or none; got {stray[0]!r}.")
    return tuple(mirrors) or dataset.sources


def _from_files(
    source: SingleFile | str, inventory: Inventory, scratch: Path, bars: "Progress"
) -> str:
    """Take each wanted file that the source has whole. Gives the first failure."""
    failures, path = [], scratch / "download"
    for name in bars.track(inventory.wanted, description="files"):
        url = source.url if isinstance(source, SingleFile) else f"{source.rstrip('/')}/{name}"
        try:
            _download(url, path, bars)
        except OSError as error:
            failures.append(_reason(error))
            if failures[-1] == "HTTP 404":  # a source may hold only some of the files
                continue
            break
        if reason := inventory.dataset.fault(name, path):
            failures.append(f"{name} {reason}")
        else:
            publish(path, cache_folder() / "data" / name)
    return next(iter(failures), "")


def _from_archive(archive: Archive, inventory: Inventory, scratch: Path, bars: "Progress") -> str:
    path = scratch / "download"
    try:
        _download(archive.url, path, bars)
        if sha256(path) != archive.sha256:
            return "the archive's checksum is wrong"
        staged = unpack(path, scratch, [inventory.dataset])
    except (OSError, ValueError) as error:
        return _reason(error)
    for name in staged.keys() & {f"data/{name}" for name in inventory.wanted}:
        publish(staged[name], cache_folder() / name)
    return "the archive does not hold every file"


@dataclass
class _Bar:
    """A Rich bar with the interface that pooch drives."""

    bars: "Progress"
    task: "TaskID"
    total: int = 0

    def update(self, size: int) -> None:
        self.bars.update(self.task, total=self.total or None, advance=size)

    def reset(self) -> None:
        self.bars.reset(self.task)

    def close(self) -> None:
        self.bars.remove_task(self.task)


def _download(url: str, path: Path, bars: "Progress") -> None:
    import pooch

    for pause in (*_PAUSES, None):
        bar = _Bar(bars, bars.add_task(url.rpartition("/")[2]))
        try:
            pooch.HTTPDownloader(bar, chunk_size=2**16, timeout=(10, 60))(url, path, None)
            return
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", 500)
            passing = hasattr(error, "request") and (status >= 500 or status == 429)
            if pause is None or not passing:
                raise
            time.sleep(pause)


def _reason(error: Exception) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code}"
    # The text of a network error is a paragraph about connection pools.
    return (
        f"the connection failed, {type(error).__name__}"
        if hasattr(error, "request")
        else str(error)
    )


def _listed(names: list[str]) -> str:
    return names[0] + (f" and {len(names) - 1} more" if len(names) > 1 else "")

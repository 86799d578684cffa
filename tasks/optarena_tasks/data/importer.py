"""Brings the files that optarena knows into the cache, out of a zip, a folder or a single file.

A file's place in the cache comes from its dataset, never from its path in the zip.
"""

import functools
import io
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from optarena import UsageError
from optarena_tasks.data.dataset import Dataset, sha256
from optarena_tasks.data.folders import cache_folder, publish, staging

#: The largest published file has 66 MB.
MAX_FILE_BYTES = 2**30


@dataclass(frozen=True)
class _Member:
    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]


def import_files(source: Path, datasets: Sequence[Dataset]) -> list[str]:
    """Import all that `source` holds or, if any of it is damaged, nothing. Gives the new paths."""
    if not source.exists():
        raise UsageError(f"{source} does not exist.")
    with staging("import") as scratch:
        try:
            staged = unpack(source, scratch, datasets)
        except ValueError as error:
            raise UsageError(
                f"Nothing was imported from {source}: {error}. Get another copy, "
                "or download the data with `optarena data fetch TASK`."
            ) from error
        for name, path in staged.items():
            if name.startswith("oracles/"):
                _set_aside(cache_folder() / name, path)
            publish(path, cache_folder() / name)
    return list(staged)


def unpack(source: Path, scratch: Path, datasets: Sequence[Dataset]) -> dict[str, Path]:
    """Checked copies in `scratch`, by their paths in the cache. Raises ValueError on any fault."""
    staged: dict[str, Path] = {}
    try:
        with ExitStack() as stack:
            claimed = _claimed(_members(source, stack, datasets), datasets)
            for place, (dataset, member) in claimed.items():
                if member.size > MAX_FILE_BYTES:
                    raise ValueError(f"{member.path} is over the limit of 1 GiB for one file")
                copy = scratch / place
                copy.parent.mkdir(parents=True, exist_ok=True)
                with member.open() as original, copy.open("wb") as file:
                    shutil.copyfileobj(original, file)
                try:
                    staged |= dataset.stage(place, copy)
                except ValueError as error:
                    raise ValueError(f"{member.path} {error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ValueError("it is truncated or corrupt, or is not a zip") from error
    except (OSError, RuntimeError) as error:  # the second: a password, or unknown compression
        raise ValueError(f"it cannot be copied ({error})") from error
    if not staged:
        raise ValueError("it holds no file that optarena uses, such as utr/utr-x-0.npy")
    return staged


def _members(source: Path, stack: ExitStack, datasets: Sequence[Dataset]) -> Iterator[_Member]:
    if source.is_dir() or any(dataset.claim(PurePosixPath(source.name)) for dataset in datasets):
        for path in filter(Path.is_file, source.rglob("*") if source.is_dir() else [source]):
            place = PurePosixPath(path.absolute().as_posix())
            yield _Member(place, path.stat().st_size, functools.partial(io.FileIO, path))
    else:
        archive = stack.enter_context(zipfile.ZipFile(source))
        for info in archive.infolist():
            place = PurePosixPath(info.filename.replace("\\", "/"))
            yield _Member(place, info.file_size, functools.partial(archive.open, info))


def _claimed(
    members: Iterator[_Member], datasets: Sequence[Dataset]
) -> dict[str, tuple[Dataset, _Member]]:
    """One member for each place in the cache: the one in its proper folder, or the least deep."""
    ranked = []
    for member in members:
        claims = {place: each for each in datasets if (place := each.claim(member.path))}
        for place, dataset in claims.items():
            strayed = member.path.parent.name != PurePosixPath(place).parent.name
            if not strayed or len(claims) == 1:  # a name that datasets share needs its folder
                ranked.append(
                    ((strayed, len(member.path.parts), member.path), place, dataset, member)
                )
    chosen: dict[str, tuple[Dataset, _Member]] = {}
    for _, place, dataset, member in sorted(ranked, key=lambda item: item[0]):
        chosen.setdefault(place, (dataset, member))
    return chosen


def _set_aside(old: Path, new: Path) -> None:
    """Keep an oracle that another replaces: results made with it can be extended only with it."""
    if old.exists() and (checksum := sha256(old)) != sha256(new):
        kept = old.parent / f"replaced-{checksum[:8]}" / old.name
        publish(old, kept)
        print(f"The oracle that this one replaces is kept as {kept}", file=sys.stderr)

"""The two places that hold data: the user's own folder, which is only read, and the cache."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import platformdirs

from optarena import UsageError


def cache_folder() -> Path:
    """Where downloads and fitted oracles go."""
    moved = os.environ.get("OPTARENA_CACHE")
    return Path(os.path.expanduser(moved or platformdirs.user_cache_path("optarena"))).absolute()


def own_folder() -> Path | None:
    """The folder that OPTARENA_DATA names. A mistyped one must not start a download."""
    if not (name := os.environ.get("OPTARENA_DATA")):
        return None
    folder = Path(os.path.expanduser(name))
    if not folder.is_dir():
        raise UsageError(
            f"OPTARENA_DATA names {folder}, which is not a folder. Correct or unset it; "
            "for a zip, run `optarena data import ZIP`."
        )
    return folder


@contextmanager
def staging(lock: str) -> Iterator[Path]:
    """Hold a lock on part of the cache, and give a scratch folder to prepare its files in.

    The folder is on the cache's own disk, so `publish` moves a file whole or not at all.
    """
    locks = cache_folder() / "locks"
    scratch = locks / f"{lock}.partial"
    try:
        locks.mkdir(parents=True, exist_ok=True)
        held = filelock.FileLock(locks / f"{lock}.lock")
        try:
            held.acquire(blocking=False)
        except filelock.Timeout:
            print(f"Waiting for another process that is preparing {lock}…", file=sys.stderr)
            held.acquire()
        try:
            shutil.rmtree(scratch, ignore_errors=True)  # what a killed process left
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            held.release()
    except OSError as error:
        raise UsageError(
            f"Cannot prepare {lock} in the cache {cache_folder()}: {error}. "
            "OPTARENA_CACHE moves the cache."
        ) from error


def publish(staged: Path, destination: Path) -> None:
    """Move a finished file or folder into the cache."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    staged.replace(destination)


def oracle_folder() -> Path:
    """Where fitted oracles are kept."""
    return cache_folder() / "oracles"

"""The makers' packages that hold the robots' models. They are read as archives, never installed."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from optarena import UsageError
from optarena_tasks.data.dataset import sha256
from optarena_tasks.data.folders import cache_folder, publish, staging


@dataclass(frozen=True)
class Package:
    """One release, as one file. `pip` is the pip to download it with, if not the installed one."""

    requirement: str
    file: str
    sha256: str
    pip: "Package | None" = None

    @property
    def path(self) -> Path:
        return cache_folder() / "packages" / self.file

    @property
    def is_cached(self) -> bool:
        return self.path.is_file() and sha256(self.path) == self.sha256


MORPHING_AGENTS = Package(
    "morphing-agents==1.5.1",
    "morphing-agents-1.5.1.tar.gz",
    "01b619ede831af9c6f3389b025eee5a8d6a456c7d0e8b33b3dec5e00c0eb7a6c",
)
ROBEL = Package(
    "robel==0.1.2",
    "robel-0.1.2-py3-none-any.whl",
    "6f14db7ce37e00e2b9a6ea792fcd5af23e857dea905033531699edb03a86edcc",
    # robel's metadata lacks a comma, which pip tolerates only up to 24.0. pip runs from its wheel.
    pip=Package(
        "pip==24.0",
        "pip-24.0-py3-none-any.whl",
        "ba0d021a166865d2265246961bec0152ff124de910c5cc39f1156ce3fa7c69dc",
    ),
)
PACKAGES = (MORPHING_AGENTS, ROBEL)


def obtain_package(package: Package) -> Path:
    """The package's archive in the cache, downloaded with pip if no whole copy is there."""
    if not package.is_cached:
        with staging(package.file) as scratch:
            if not package.is_cached:
                publish(_download(package, scratch), package.path)
    return package.path


def _download(package: Package, scratch: Path) -> Path:
    pip = [str(_download(package.pip, scratch) / "pip")] if package.pip else ["-m", "pip"]
    print(f"Downloading {package.requirement} with pip…", file=sys.stderr)
    # Given the checksum, pip verifies a source archive before it runs its setup.py for metadata.
    wanted = scratch / "requirements.txt"
    wanted.write_text(f"{package.requirement} --hash=sha256:{package.sha256}\n")
    result = subprocess.run(
        [sys.executable, *pip, "download", "--no-deps", "--no-input", "-r", wanted.name],
        cwd=scratch,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        lines = result.stderr.strip().splitlines() or ["no message"]
        reason = next((line for line in lines if line.startswith("ERROR")), lines[-1])
        raise UsageError(
            f"pip could not download {package.requirement}: {reason}\nTry again with a network, or "
            "take the cache's packages folder from another machine: `optarena data import FOLDER`."
        )
    return scratch / package.file

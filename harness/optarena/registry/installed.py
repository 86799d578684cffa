"""Tells other people's installed code from the user's own, and says which release it is."""

import functools
import os
import re
import site
import sys
import sysconfig
from importlib import metadata

_ALWAYS_INSTALLED = {
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("platstdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
}
_TOP_OF_A_RECORD = re.compile(r"^\w+(?=/|\.py,|\.[\w.-]*(?:so|pyd),)", re.MULTILINE)


def below(path: str, folder: str) -> str | None:
    """`path` relative to `folder`, with forward slashes, or None if it lies elsewhere."""
    prefix = os.path.join(folder, "")
    return path.removeprefix(prefix).replace(os.sep, "/") if path.startswith(prefix) else None


def import_roots() -> list[str]:
    """The folders that modules are imported from, in order."""
    return [os.path.abspath(entry) for entry in sys.path]


def library_of(path: str) -> str | None:
    """The top-level name under which a file was installed, or None if it is the user's own.

    A folder that a `.pth` file or PYTHONPATH names may hold both kinds, so there the installers'
    records decide.
    """
    for root in sorted({*_ALWAYS_INSTALLED, *import_roots()}, key=len, reverse=True):
        if relative := below(path, root):
            top = re.split(r"[/.]", relative, maxsplit=1)[0]
            if root in _ALWAYS_INSTALLED or top in _distributions(root):
                return top
    return None


def distribution_of(module: str) -> str | None:
    """The name of the installed distribution that holds a module."""
    top = module.partition(".")[0]
    return next((found[top] for found in map(_distributions, import_roots()) if top in found), None)


def packages_of(distribution: str) -> set[str]:
    """The top-level names that a distribution installed."""
    found = map(_distributions, import_roots())
    return {top for tops in found for top, name in tops.items() if name == distribution}


def version_of(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def canonical(distribution: str) -> str:
    """A distribution's name as PEP 503 spells it."""
    return re.sub(r"[-_.]+", "-", distribution).lower()


@functools.cache
def _distributions(root: str) -> dict[str, str]:
    """The distribution behind each top-level name that was installed into a folder."""
    found: dict[str, str] = {}
    for distribution in metadata.distributions(path=[root]):
        if tops := set(_TOP_OF_A_RECORD.findall(distribution.read_text("RECORD") or "")):
            found |= dict.fromkeys(tops, canonical(distribution.name or ""))
    return found

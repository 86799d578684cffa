"""The user's files that a trial depended on: their names in a record, and their state now.

A name says how the file was found, so that it still means something once a project has moved:

    beside:utils.py     in the folder of the `file.py` that holds the method or task
    import:pkg/sub.py   in a folder of the import path
    cwd:weights.json    opened by a relative path
    path:~/data/x.npy   anywhere else
"""

import hashlib
import os
from collections.abc import Mapping
from urllib.parse import quote, unquote_to_bytes

from optarena.registry.installed import below
from optarena.registry.scope import own_path

ABSENT = "absent"
#: The name of a method's own `file.py`, whose text is fixed when the run is planned.
OWN_FILE = "file"
_LENGTH = 12


def file_digest(path: str) -> str:
    """Of a file's contents, or of the names in a folder."""
    try:
        if os.path.isdir(path):
            names = sorted(set(os.listdir(os.fsencode(path))) - {b"__pycache__"})
            return hashlib.sha256(b"/".join(names)).hexdigest()[:_LENGTH]
        if not os.path.isfile(path):
            return ABSENT
        with open(path, "rb") as file:
            if path.endswith(".py"):
                return text_digest(file.read())
            return hashlib.file_digest(file, "sha256").hexdigest()[:_LENGTH]
    except (OSError, ValueError):
        return ABSENT


def text_digest(source: bytes) -> str:
    """Of source code, whichever line endings a checkout gave it."""
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:_LENGTH]


def name_file(path: str, folder: str | None, cwd: str | None) -> str:
    """The name of an absolute path. `cwd` is given if the path was opened relative to it."""
    roots = sorted(own_path(), key=len, reverse=True)
    for kind, root in [("cwd", cwd), ("beside", folder), *(("import", root) for root in roots)]:
        if root and (relative := below(path, root)):
            name = f"{kind}:{quote(os.fsencode(relative), safe='/ ')}"
            if kind != "import" or locate(name, folder) == path:
                return name
    at_home = below(path, os.path.expanduser("~"))
    return "path:" + quote(os.fsencode(f"~/{at_home}" if at_home else path), safe="/ ")


def locate(name: str, folder: str | None) -> str:
    """Where the file of that name is on this machine."""
    kind, _, quoted = name.partition(":")
    relative = os.fsdecode(unquote_to_bytes(quoted))
    if kind == "path":
        return os.path.normpath(os.path.expanduser(relative))
    roots = own_path() if kind == "import" else [folder if kind == "beside" and folder else "."]
    paths = [os.path.abspath(os.path.join(root, relative)) for root in roots]
    return next(filter(os.path.exists, paths), paths[0])


class Snapshot:
    """The one version of each file that a run's trials must all have used."""

    def __init__(self) -> None:
        self._digests: dict[tuple[str, str | None], str] = {}

    def changed(self, files: Mapping[str, str], folder: str | None) -> dict[str, str]:
        """Those of a stored trial's files that differ now, with their digests now."""
        found = {}
        for name, digest in files.items():
            if name == OWN_FILE:
                continue
            if (key := self._key(name, folder)) not in self._digests:
                self._digests[key] = file_digest(locate(name, folder))
            if self._digests[key] != digest:
                found[name] = self._digests[key]
        return found

    def admit(self, files: Mapping[str, str], folder: str | None, remote: bool) -> list[str]:
        """Take in a new trial's files, and give the paths of those that the run knows otherwise.

        A `remote` worker has its own copies, which have to match those here, if there are any.
        """
        for name, digest in files.items():
            key = self._key(name, folder)
            if key not in self._digests and not (remote and os.path.exists(locate(name, folder))):
                self._digests[key] = digest
        return [locate(name, folder) for name in self.changed(files, folder)]

    @staticmethod
    def _key(name: str, folder: str | None) -> tuple[str, str | None]:
        return name, folder if name.startswith("beside:") else None

"""Starts the upstream interpreter, calls it, and finds the files that it asks for."""

import contextlib
import os
import subprocess
import tempfile
import weakref
from pathlib import Path
from typing import IO, Any, cast

from optarena import UsageError
from optarena_tasks.data.download import obtain
from optarena_tasks.data.folders import own_folder
from optarena_tasks.design_bench.bridge import server
from optarena_tasks.design_bench.catalog import DATASETS, SMILES

INTERPRETER = "OPTARENA_DESIGN_BENCH_PYTHON"
_HOW = (
    f"Set {INTERPRETER} to a Python that has the design-bench package; "
    "`tox -e design-bench` builds one."
)


class Connection:
    """A running server, which exits when this object is collected or its process ends."""

    def __init__(self) -> None:
        if not (python := os.environ.get(INTERPRETER)):
            raise UsageError(f"design-bench[id=…] runs in an interpreter of its own. {_HOW}")
        self.python, self._obtained = python, dict[str, Path]()
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                [os.path.expanduser(python), server.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                text=True,
            )
        except OSError as error:
            raise UsageError(f"Cannot start {python}: {error.strerror}. {_HOW}") from error
        weakref.finalize(self, _stop, self._process, self._log)

    def call(self, name: str, **arguments: Any) -> dict[str, Any]:
        """Call a method of `server.Upstream`."""
        requests, replies = (cast(IO[str], s) for s in (self._process.stdin, self._process.stdout))
        try:
            server.send(requests, {"call": name, **arguments})
            while "wants" in (reply := server.receive(replies)):
                path = self._find(reply["wants"], Path(reply["installed"]))
                server.send(requests, {"path": str(path.resolve()) if path else None})
        except (EOFError, BrokenPipeError) as error:
            self._log.seek(0)
            last = self._log.read().strip().rpartition("\n")[2] or "no message"
            raise UsageError(f"{self.python} stopped ({last}). {_HOW}") from error
        if "error" in reply:
            advice = f" {_HOW}" if reply["error"].startswith(("Import", "ModuleNotFound")) else ""
            raise UsageError(f"design-bench failed in {self.python}: {reply['error']}.{advice}")
        return dict(reply)

    def _find(self, name: str, installed: Path) -> Path | None:
        """The copy that upstream's environment has, else ours, checked and downloaded as usual."""
        if installed.exists():
            return installed
        for dataset in (SMILES, *DATASETS.values()):
            if name in dataset.files and name not in self._obtained:
                self._obtained |= obtain(dataset).whole
        if name in self._obtained:
            return self._obtained[name]
        if (own := own_folder()) and (own / name).exists():
            return own / name
        if name.endswith(".zip"):  # a fitted oracle, which upstream then fits
            return None
        raise UsageError(
            f"This task needs {name}, which optarena has no source for. Put its folder from a "
            "copy of design_bench_data into the folder that OPTARENA_DATA names."
        )


def _stop(process: "subprocess.Popen[str]", log: IO[str]) -> None:
    """Closing its stdin lets the server clean up; one that is busy fitting has to be killed."""
    with log, contextlib.suppress(BrokenPipeError):
        try:
            process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()

"""`optarena new-plugin`."""

import importlib.util
import json
import keyword
import re
import shlex
from importlib import metadata, resources
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from optarena.errors import UsageError
from optarena.registry.plugins import Registry

_FILES = {
    "pyproject": "pyproject.toml",
    "readme": "README.md",
    "plugin": "src/$package/__init__.py",
    "method": "src/$package/method.py",
    "task": "src/$package/task.py",
    "test": "tests/test_contract.py",
    "suite": "suite.toml",
    "requirements": "requirements.txt",
    "compare": "compare.sh",
    "workflow": ".github/workflows/regression.yml",
    "asv": "asv.conf.json",
    "benchmarks": "benchmarks/trials.py",
    "empty": "benchmarks/__init__.py",
    "gitignore": ".gitignore",
}


def new_plugin(
    folder: Annotated[Path, typer.Argument(help="A new folder; the method is named after it.")],
) -> None:
    """Write an installable package with a working method, a task, a test and regression checks."""
    words = re.findall(r"[a-z0-9]+", folder.resolve().name.lower())
    name, package = "-".join(words), "_".join(words)
    if not package.isidentifier() or not folder.resolve().name.isascii():
        raise UsageError(f"Start the folder's name with a letter, and keep to ASCII: {folder}.")
    if name in Registry.installed().methods:
        raise UsageError(f"A method named {name!r} is already installed. Choose another name.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists and is not empty.")
    taken = importlib.util.find_spec(package)
    if keyword.iskeyword(package) or (taken and taken.origin):
        package += "_plugin"
    values = {"name": name, "package": package, "Class": "".join(map(str.title, words))}
    if values["Class"] in ("Array", "Method", "Options", "None", "True", "False"):
        values["Class"] += "Search"
    values |= {"optarena": _own_source(), "torch": metadata.version("torch").partition("+")[0]}
    for template, destination in _FILES.items():
        text = (resources.files("optarena.cli") / "template" / f"{template}.txt").read_text("utf-8")
        path = folder / Template(destination).substitute(values)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(text).substitute(values), "utf-8")
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
    print(
        f"Wrote the method {name} and the task {name}-task to {folder}. Next:\n"
        f"  pip install -e {shlex.quote(str(folder.resolve()))}\n"
        f"  optarena check {name}\n"
        f"  optarena run -m {name} -t double-peak"
    )


def _own_source() -> str:
    """Where this optarena was installed from, as pip takes it. Its name on PyPI is not ours."""
    origin = json.loads(metadata.distribution("optarena").read_text("direct_url.json") or "{}")
    # An address may hold a password, which has no place in a file that will be committed.
    url = re.sub(r"^(https?://)[^/@]*@", r"\1", origin.get("url", "https://ADDRESS-OF-OPTARENA"))
    if "vcs_info" in origin:
        return f"{origin['vcs_info']['vcs']}+{url}@{origin['vcs_info']['commit_id']}"
    return url

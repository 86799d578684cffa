"""Finds, without importing it, the source that a module's behaviour depends on."""

import ast
import functools
import hashlib
import importlib.machinery
import importlib.metadata
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import cloudpickle

_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
)
_CODE = (".py", *importlib.machinery.EXTENSION_SUFFIXES)
#: Files beside a package's code that are taken for its settings or weights.
_RESOURCES = (".json", ".toml", ".yaml", ".yml", ".npy", ".npz", ".pt", ".safetensors")


def is_library(module: str) -> bool:
    """Whether a module is someone else's installed code, which is known by its name alone."""
    top = module.partition(".")[0]
    if top == "optarena":
        # The toolkit is part of the methods that use it; the rest is covered by PROTOCOL.
        return not module.startswith("optarena.toolkit")
    if top in sys.stdlib_module_names:
        return True
    files = _locate(top)
    return not files or any(files[0].is_relative_to(folder) for folder in _LIBRARY_FOLDERS)


def is_hidden(module: str) -> bool:
    """Whether a module is Python source that no worker could import.

    Test runners and asv load such modules by path, or through import hooks that workers lack. The
    hooks of an installed package, such as an editable one, are in every interpreter.
    """
    if module in cloudpickle.list_registry_pickle_by_value():
        return True  # known already, which spares a search of every installed package
    top, file = module.partition(".")[0], getattr(sys.modules.get(module), "__file__", None)
    if top == "__main__" or not str(file).endswith(".py"):
        return False
    return not importlib.machinery.PathFinder.find_spec(top) and top not in _installed_packages()


_installed_packages = functools.cache(importlib.metadata.packages_distributions)


@functools.cache
def source_digest(*modules: str) -> str:
    """Digest these modules, and all that they import from their own package or from local code.

    A grid asks for the same modules many times, so answers are kept until the next plan is made.
    """
    pending = [module for module in modules if not _is_harness(module)]
    own = {module.partition(".")[0] for module in pending} - {"optarena"}
    contents: dict[str, bytes] = {}
    seen = set(pending)
    while pending:
        module = pending.pop()
        for path in filter(Path.is_file, _locate(module)):
            text = contents[module] = path.read_bytes().replace(b"\r\n", b"\n")
            for resource in _resources(path):
                contents[f"{module}/{resource.name}"] = resource.read_bytes()
            for name in {module.rpartition(".")[0], *_imports(module, path, text)} - seen - {""}:
                seen.add(name)
                if name.partition(".")[0] in own or not is_library(name):
                    pending.append(name)
    digest = hashlib.sha256()
    for name, content in sorted(contents.items()):
        digest.update(name.encode() + hashlib.sha256(content).digest())
    return digest.hexdigest()


def _is_harness(module: str) -> bool:
    return module.partition(".")[0] == "optarena" and is_library(module)


def _locate(module: str) -> list[Path]:
    """The module's file, or the folders of a package that has no __init__."""
    top, *rest = module.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # a module made at run time, such as __main__
        return []
    if spec is None:
        return []
    if not rest and spec.has_location and spec.origin:
        return [Path(spec.origin)]
    stems = [Path(folder, *rest) for folder in spec.submodule_search_locations or ()]
    files = (Path(f"{stem}{end}") for stem in stems for end in ("/__init__.py", *_CODE))
    return [path for path in files if path.is_file()][:1] or stems


def _resources(path: Path) -> list[Path]:
    if path.name != "__init__.py":
        return []
    return [each for each in path.parent.iterdir() if each.suffix in _RESOURCES and each.is_file()]


def _imports(module: str, path: Path, text: bytes) -> Iterator[str]:
    """Every module that the file may import, at its top or inside a function."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # compiled code, or a mistake that its import will report
        return
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= package.count(".") + bool(package):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
    if package and (b"import_module" in text or b"__import__" in text):
        yield from (f"{package}.{sibling.stem}" for sibling in path.parent.glob("*.py"))

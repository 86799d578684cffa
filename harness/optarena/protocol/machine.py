"""The hardware and software that a trial runs on."""

import contextlib
import functools
import platform
import re
import sys
from importlib import metadata
from pathlib import Path

_PACKAGES = ("optarena", "numpy", "scipy", "torch", "gpytorch", "botorch", "scikit-learn", "cma")


def reset_peak_memory(device: str) -> None:
    """Start the GPU, off the method's clock, and forget what earlier trials used."""
    if device != "cpu":
        import torch

        torch.cuda.set_device(device)
        torch.cuda.synchronize(device)
        torch.cuda.reset_peak_memory_stats(device)


def peak_memory(device: str) -> int | None:
    """The most bytes that tensors have held on a GPU since `reset_peak_memory`."""
    return None if device == "cpu" else int(sys.modules["torch"].cuda.max_memory_allocated(device))


@functools.cache
def hardware(device: str) -> str:
    """The model of the processor or GPU."""
    if device != "cpu":
        import torch

        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


@functools.cache
def versions(*packages: str) -> dict[str, str]:
    """Of Python, the libraries that results depend on, and any of `packages` that is installed."""
    found = {"python": platform.python_version()}
    for name in (*_PACKAGES, *packages):
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found

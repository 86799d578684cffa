"""The devices that this machine offers."""

import re
import subprocess
import sys
from importlib import metadata

from optarena.errors import UsageError


def device_kind(device: str) -> str:
    """Check the spelling of a device, and give "auto", "cpu" or "cuda"."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise UsageError(f"Unknown device {device!r}. Choose from: auto, cpu, cuda, cuda:N.")
    return device.partition(":")[0]


def find_devices(wanted: str) -> list[str]:
    """The devices of this machine that `wanted` stands for. A missing GPU is an error."""
    if device_kind(wanted) == "cpu":
        return ["cpu"]
    gpus = [f"cuda:{index}" for index in range(gpu_count())]
    if wanted == "auto":
        return gpus or ["cpu"]
    if chosen := [gpu for gpu in gpus if wanted in ("cuda", gpu)]:
        return chosen
    found = f"only {', '.join(gpus)}" if gpus else "no CUDA device"
    raise UsageError(
        f"Device {wanted!r} is not available: torch {metadata.version('torch')} finds {found}. "
        "Use --device cpu, or install a CUDA build of torch on a machine with a GPU."
    )


def gpu_count() -> int:
    """Asks torch in another process, which keeps torch and CUDA out of the one that plans."""
    if metadata.version("torch").endswith("+cpu") or sys.platform == "darwin":
        return 0
    command = [sys.executable, "-c", "import torch; print(torch.cuda.device_count())"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise UsageError(f"torch cannot look for GPUs: {answer.stderr.strip().splitlines()[-1:]}")
    return int(answer.stdout.split()[-1])

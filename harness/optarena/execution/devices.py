"""The GPUs that this machine offers, and which trials get one."""

import functools
import re
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata

import orjson

from optarena.core.messages import gist, say
from optarena.errors import UsageError
from optarena.registry.specs import MethodSpec

# A GPU that is counted may still have too old a driver or chip for this build of torch.
_PROBE = """
import json, torch
found = []
for index in range(torch.cuda.device_count()):
    try:
        square = torch.eye(8, device=f"cuda:{index}") * 2
        float(torch.linalg.cholesky(square @ square).sum())
        found.append([torch.cuda.get_device_properties(index).total_memory, ""])
    except Exception as error:
        found.append([0, str(error) or type(error).__name__])
print(json.dumps(found))
"""
_PROBE_SECONDS = 120


@dataclass(frozen=True)
class Gpu:
    """`fault` says why it cannot run a kernel, and is empty if it can."""

    name: str
    memory: int
    fault: str = ""


class Survey:
    """Runs a kernel on each GPU, in another process and while the caller goes on."""

    def __init__(self) -> None:
        self._process = None
        if has_cuda_build():
            command, pipe = [sys.executable, "-c", _PROBE], subprocess.PIPE
            self._process = subprocess.Popen(command, stdout=pipe, stderr=pipe)

    @functools.cached_property
    def gpus(self) -> list[Gpu]:
        if self._process is None:
            return []
        try:
            out, errors = self._process.communicate(timeout=_PROBE_SECONDS)
        except subprocess.TimeoutExpired:
            self.stop()
            return [Gpu("cuda", 0, f"it did not answer in {_PROBE_SECONDS} s")]
        if self._process.returncode:
            last = errors.decode(errors="replace").strip().splitlines()[-1:]
            return [Gpu("cuda", 0, last[0] if last else "torch crashed")]
        return [
            Gpu(f"cuda:{k}", *each) for k, each in enumerate(orjson.loads(out.splitlines()[-1]))
        ]

    def usable(self, wanted: str) -> list[Gpu]:
        """The working GPUs that `wanted` stands for. Under "auto" there need be none."""
        asked = [gpu for gpu in self.gpus if wanted in ("auto", "cuda", gpu.name)]
        working = [gpu for gpu in asked if not gpu.fault]
        torch = f"torch {metadata.version('torch')}"
        faults = [f"{torch} cannot run on {g.name}: {gist(g.fault)}" for g in asked if g.fault]
        if not working and wanted != "auto":
            found = ", ".join(gpu.name for gpu in self.gpus)
            absent = f"{torch} finds {f'only {found}' if found else 'no CUDA device'}"
            raise UsageError(
                f"Device {wanted!r} is not available: {(faults or [absent])[0]}. "
                "Use --device cpu, or install a build of torch that suits the GPU and its driver."
            )
        instead = "It is left out." if working else "The CPU is used instead."
        say(*(f"{fault.rstrip('.')}. {instead}" for fault in faults))
        return working

    def stop(self) -> None:
        if self._process is not None and self._process.returncode is None:
            self._process.kill()
            self._process.communicate()


def has_cuda_build() -> bool:
    return not metadata.version("torch").endswith("+cpu") and sys.platform != "darwin"


def device_kind(device: str) -> str:
    """Check the spelling of a device, and give "auto", "cpu" or "cuda"."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise UsageError(f"Unknown device {device!r}. Choose from: auto, cpu, cuda, cuda:N.")
    return device.partition(":")[0]


def wants_gpu(device: str, spec: MethodSpec | None) -> bool:
    """Under "auto", only a method that gains from a GPU does: most work is too small for one."""
    if (kind := device_kind(device)) != "auto":
        return kind == "cuda"
    gains = spec is not None and spec.entry.supports.gpu
    return bool(gains(spec.options) if spec and callable(gains) else gains)


def one_device(wanted: str, spec: MethodSpec | None = None) -> str:
    """The device on which a method is to run in this process."""
    gpus = Survey().usable(wanted) if wants_gpu(wanted, spec) else []
    return gpus[0].name if gpus else "cpu"

"""The hardware that a trial runs on."""

import functools
import platform
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def reset_peak_memory(device: str) -> None:
    """Start the GPU, off the method's clock, and forget what earlier trials used."""
    if device != "cpu":
        import torch

        torch.cuda.set_device(device)
        # The first product and the first factorisation load cuBLAS and cuSOLVER.
        for dtype in (torch.float32, torch.float64):
            square = torch.eye(8, dtype=dtype, device=device)
            torch.linalg.cholesky(square @ square)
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
    if sys.platform == "darwin":  # where `platform` calls every chip "arm" or "i386"
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        if brand := subprocess.run(command, capture_output=True, text=True).stdout.strip():
            return brand
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


def steady_clock() -> float:
    """Seconds that pass, less those that this thread spends waiting for a core.

    Only Linux says how long that was. Elsewhere this is the thread's processor time.
    """
    try:
        with open("/proc/thread-self/schedstat", "rb", buffering=0) as file:
            return time.perf_counter() - int(file.read().split()[1]) / 1e9
    except (OSError, IndexError):
        return time.thread_time()


def pace() -> float:
    """The processor time of a fixed piece of work, which rises on a hot or shared core."""
    values, times = np.linspace(1, 2, 4096), []
    for _ in range(3):
        start = time.thread_time()
        sum(float(np.sqrt(values).sum()) + sum(range(400)) for _ in range(20))
        times.append(time.thread_time() - start)
    return min(times)

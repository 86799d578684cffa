"""Which trials get a GPU. The GPUs here are made up."""

import sys
import threading
from types import SimpleNamespace

import pytest

import optarena
from optarena.execution import devices, local
from optarena.execution.devices import Gpu
from optarena.protocol import machine
from optarena.registry.plugins import Registry

OLD_CARD = """
import torch
torch.cuda.device_count = lambda: 1
def eye(*sizes, device):
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
torch.eye = eye
"""


@pytest.fixture
def old_card(monkeypatch):
    monkeypatch.setattr(devices, "has_cuda_build", lambda: True)
    monkeypatch.setattr(devices, "_PROBE", OLD_CARD + devices._PROBE)


def test_a_gpu_that_cannot_run_a_kernel_leaves_the_run_to_the_cpu_and_says_why(old_card, cli):
    run = ["run", "-m", "random", "-t", "sin-linear", "--seeds", 1, "--jobs", 1]
    code, _, err = cli(*run)
    assert code == 0
    assert "cannot run on cuda:0: CUDA error: no kernel image" in err
    assert set(optarena.load_results("results").to_frame().device) == {"cpu"}
    code, _, err = cli(*run, "--device", "cuda")
    assert code == 2
    assert "no kernel image" in err


@pytest.fixture
def two_cards(monkeypatch):
    monkeypatch.setattr(devices.Survey, "gpus", [Gpu("cuda:0", 2**36), Gpu("cuda:1", 2**33)])


def test_auto_gives_a_gpu_only_to_work_that_gains_from_it(two_cards):
    executor, method = local.LocalExecutor("auto", 1, None), Registry.installed().method
    names = ["arcoo", "arcoo[preset=paper]", "coms[preset=paper]", "airbo[preset=paper]"]
    assert [executor.device_for(method(name)) for name in names] == ["cpu", "cuda", "cuda", "cpu"]
    assert local.LocalExecutor("cuda", 1, None).device_for(method("random")) == "cuda"


@pytest.mark.parametrize(
    ("device", "kinds", "places"),
    [
        ("auto", ["cpu", "cuda"], ["cpu"] * 3 + ["cuda:0"] * 4 + ["cuda:1"]),
        ("cuda:1", ["cuda"], ["cuda:1"] * 8),
    ],
)
def test_trials_share_a_card_while_the_other_cores_work(
    two_cards, monkeypatch, device, kinds, places
):
    together, used = threading.Barrier(8, timeout=30), []

    class Fake:
        def __init__(self, device, threads):
            self.device = device

        def run(self, job, timeout):
            assert self.device.startswith(job.planned.device)
            if len(used) < 8:
                used.append(self.device)
                together.wait()
            return job

        def close(self):
            pass

    monkeypatch.setattr(local, "Sandbox", Fake)
    jobs = [SimpleNamespace(planned=SimpleNamespace(device=kind)) for kind in kinds * 12]
    assert len(list(local.LocalExecutor(device, 1, 8).run(jobs, None))) == len(jobs)
    assert sorted(used) == places


def test_an_apple_chip_is_named(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    answer = SimpleNamespace(stdout="Apple M4 Pro\n")
    monkeypatch.setattr(machine.subprocess, "run", lambda *arguments, **settings: answer)
    assert machine.hardware.__wrapped__("cpu") == "Apple M4 Pro"

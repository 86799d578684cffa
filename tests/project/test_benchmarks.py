"""asv's defaults would build torch, fork under its threads, and drop history on any edit."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_asv_builds_this_package_alone_and_never_forks():
    config = pytest.importorskip("asv.config").Config.load(ROOT / "asv.conf.json")
    assert (config.environment_type, config.launch_method) == ("virtualenv", "spawn")
    assert all("--no-deps" in command for command in config.build_command)
    assert f"torch=={config.matrix['req']['torch']}" in (ROOT / "pyproject.toml").read_text()


def test_every_benchmark_has_a_fixed_version(monkeypatch):
    discovery = pytest.importorskip("asv_runner.discovery")
    monkeypatch.syspath_prepend(ROOT)
    versions = {
        each.name: each.version for each in discovery.disc_benchmarks(str(ROOT / "benchmarks"))
    }
    assert "inference.Posterior.time_posterior" in versions
    assert not [name for name, version in versions.items() if not version.isdigit()]

import dataclasses
import errno
import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import optarena
from optarena import Categorical, Continuous, Space, UsageError
from optarena.results import store
from optarena.results.record import Designs, Record

SPACE = Space([Continuous("score"), Categorical("letter", ["=1+1", "b"])])
DESIGNS = Designs.of(SPACE, np.array([[0.1 + 0.2, 0.0], [1e-300, 1.0]]), np.array([1.0, 2.0]))


def record(method="m", task="t", seed=0, method_digest="aaaaaaaa", task_digest="tttttttt", **more):
    key = f"{method_digest}{task_digest}{seed}{method.encode().hex()}{task}"
    terms = (key, method, task, seed, {}, {}, method_digest, task_digest)
    more = {"metrics": {"best": 2.0}, "curve": {"step": [0, 1], "best": [None, 2.0]}} | more
    return Record(*terms, "offline", "maximize", [0, 1], **more)


@given(arrays(float, (3, 2), elements=st.floats(allow_nan=False, allow_infinity=False)))
def test_a_trial_comes_back_exactly(tmp_path_factory, x):
    folder = tmp_path_factory.mktemp("store")
    saved = store.save(folder, record(method="../<m>"), dataclasses.replace(DESIGNS, x=x))
    results = optarena.load_results(folder)
    assert results.records == [saved]
    assert saved.path.parent == folder
    assert results.designs(saved).tobytes() == x.tobytes()


def test_results_of_format_1_open_whole():
    results = optarena.load_results(Path(__file__).with_name("format-1"))
    assert not results.messages
    failed, finished = results.records
    assert (failed.status, failed.message) == ("failed", "RuntimeError: bad luck")
    assert finished.curve["evaluations"] == [0, 1, 2, 3]
    assert finished.task_options["budget"] == 3
    assert finished.metrics["regret"] == pytest.approx(6.4143 - finished.metrics["best"], abs=1e-3)
    assert results.designs(finished).shape == (1, 1)


def test_an_offline_trial_of_format_1_gains_its_top_score():
    results = optarena.load_results(Path(__file__).with_name("format-1-offline"))
    best_eighth = results.designs_frame().score.nlargest(16).mean()
    assert results.records[0].metrics["top"] == pytest.approx(best_eighth)


def test_results_of_format_2_open_whole():
    results = optarena.load_results(Path(__file__).with_name("format-2"))
    (record,) = results.records
    assert (record.terms, record.ignored, record.split) == ("noisy, cvar=0.5", ["cvar"], "dev")
    assert record.curve["evaluations"] == [0, 1, 2]
    assert results.designs(record).shape == (1, 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: b"",
        lambda text: text[:-5],
        lambda text: text.replace(b'"best":2.0', b'"best":9.0'),
        lambda text: text.replace(b"1e-300", b"1e-200"),
        lambda text: b"\x80\x04pickle",
        lambda text: b"[1]\n",
    ],
)
def test_a_damaged_file_is_named_and_the_rest_load(tmp_path, damage):
    path = store.save(tmp_path, record(seed=0), DESIGNS).path
    store.save(tmp_path, record(seed=1), DESIGNS)
    path.write_bytes(damage(path.read_bytes()))
    results = optarena.load_results(tmp_path)
    assert [each.seed for each in results.records] == [1]
    assert f"{path}: it is damaged" in results.messages[0]


def test_a_newer_format_asks_for_a_newer_optarena(tmp_path):
    (tmp_path / f"a{store.SUFFIX}").write_text('{"format": 99}\n')
    with pytest.raises(UsageError, match="needs a newer optarena"):
        optarena.load_results(tmp_path)


def test_a_full_disk_leaves_the_stored_trial_and_no_fragment(tmp_path, monkeypatch):
    saved = store.save(tmp_path, record(), DESIGNS)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        store.save(tmp_path, record(stamp=5), DESIGNS)
    assert list(tmp_path.iterdir()) == [saved.path]
    assert optarena.load_results(tmp_path).records == [saved]


def test_folders_merge_by_copying_and_a_failure_never_hides_a_success(tmp_path):
    for seed in (0, 1):
        store.save(tmp_path / "a", record(seed=seed), DESIGNS)
    store.save(tmp_path / "b", record(seed=1, status="failed", stamp=9))
    store.save(tmp_path / "b", record(seed=2), DESIGNS)
    side_by_side = optarena.load_results(tmp_path / "a", tmp_path / "b")
    shutil.copytree(tmp_path / "b", tmp_path / "a", dirs_exist_ok=True)
    for results in (side_by_side, optarena.load_results(tmp_path / "a")):
        assert [(r.seed, r.status) for r in results.records] == [(0, "ok"), (1, "ok"), (2, "ok")]


def test_versions_of_a_method_or_an_oracle_are_never_pooled(tmp_path):
    for each in (
        record(seed=0),
        record(seed=1),
        record(task="u"),
        record(method="n"),
        record(seed=0, method_digest="bbbbbbbb", task_digest="ssssssss", stamp=1),
    ):
        store.save(tmp_path, each, DESIGNS)
    results = optarena.load_results(tmp_path)
    shown = {(r.method, r.task, r.seed) for r in results.records}
    assert shown == {("m", "t", 0), ("m@aaaaaa", "u", 0), ("n", "t@tttttt", 0)}
    assert "Left out 2" in results.messages[0]
    assert len(optarena.load_results(tmp_path, superseded=True)) == 5


def test_exports_agree_in_every_format(tmp_path, cli):
    store.save(tmp_path / "r", record(), DESIGNS)
    store.save(tmp_path / "r", record(seed=1, status="failed", metrics={}, curve={}, traceback="T"))
    rows = json.loads(cli("export", "r", "--format", "json")[1])
    assert [(row["status"], row["best"], row["traceback"]) for row in rows] == [
        ("ok", 2.0, ""),
        ("failed", None, "T"),
    ]
    table = pd.read_csv(io.StringIO(cli("export", "r")[1]))
    assert list(table)[:6] == ["method", "task", "seed", "status", "seconds", "device"]
    assert len(pd.read_csv(io.StringIO(cli("export", "r", "--curves")[1]))) == 2
    assert "'=1+1" in cli("export", "r", "--designs")[1]
    assert cli("export", "r", "--designs", "--out", "d.parquet")[0] == 0
    as_json = pd.DataFrame(json.loads(cli("export", "r", "--designs", "--format", "json")[1]))
    for frame in (pd.read_parquet("d.parquet"), as_json):
        assert frame["x_score"].tolist() == [0.1 + 0.2, 1e-300]
        assert frame["letter"].tolist() == ["=1+1", "b"]

import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optarena
from optarena import UsageError
from optarena_tasks.design_bench import catalog
from optarena_tasks.design_bench.rows import Rows


def raw(folder, dataset):
    x, y = (
        np.concatenate([np.load(folder / dataset.shard(axis, i)) for i in range(dataset.shards)])
        for axis in "xy"
    )
    return x, y[:, 0]


def test_tfbind8_has_design_benchs_visible_rows(design_bench_data):
    task = optarena.load_task("tfbind8")
    problem = task.problem(np.random.default_rng(0))
    assert problem.data.x.shape == (32898, 8)
    assert problem.data.y.max() == pytest.approx(0.43930, abs=1e-5)
    assert (task.reference, task.optimum.value) == ((0, 1), 1)
    assert task.details()["data"] == "the published files, by checksum"


def test_tfbind8_scores_every_row_with_its_label_after_pickling(design_bench_data):
    x, y = raw(design_bench_data, catalog.TFBIND8)
    task = pickle.loads(pickle.dumps(optarena.load_task("tfbind8")))
    np.testing.assert_array_equal(task.evaluate(x), y)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.zeros((2, 7)), "shape"),
        (np.zeros(8), "shape"),
        (np.full((1, 8), np.nan), "finite"),
        (np.full((1, 8), 4), "from 0 to 3"),
        (np.full((1, 8), -1), "from 0 to 3"),
        (np.full((1, 8), 0.5), "whole"),
    ],
)
def test_malformed_designs_are_refused_rather_than_misread(design_bench_data, x, cause):
    with pytest.raises(UsageError, match=cause):
        optarena.load_task("tfbind8").evaluate(x)


def test_superconductor_follows_the_registered_recipe(design_bench_data):
    task = optarena.load_task("superconductor")
    assert (len(task.visible), task.visible.y.max()) == (17014, 74)
    assert task.reference == pytest.approx((0.00021, 185))
    assert task.details()["held_out_spearman"] == pytest.approx(0.9155, abs=0.015)
    assert task.space.names[:2] == ("H", "He")
    assert (set(task.space.lower), set(task.space.upper)) == ({0}, {np.inf})
    # The oracle takes amounts and gives kelvin, and a score does not depend on its batch.
    assert task.agreement()["label_mean_error"] < 9
    x = task.sample.x[:600]
    np.testing.assert_array_equal(task.evaluate(x)[-3:], task.evaluate(x[-3:]))
    assert task.evaluate(x[:0]).shape == (0,)

    script = "import optarena, sys; optarena.load_task('superconductor').evaluate([[1] * 86]);"
    script += "print({'torch', 'sklearn', 'scipy', 'mujoco', 'rdkit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_utr_learns_from_a_small_part_of_the_real_data(shared_data, own, made_up, tmp_path):
    zipfile.ZipFile(shared_data / "utr.zip").extractall(tmp_path)
    x, y = raw(tmp_path, catalog.UTR)
    visible = Rows(x, y).visible(catalog.UTR.percentile)
    assert (len(visible), visible.y.max()) == (140000, pytest.approx(7.12314))

    made_up.write_shards(own, catalog.UTR, x[:14000], y[:14000])
    task = pickle.loads(pickle.dumps(optarena.load_task("utr")))
    assert task.details()["held_out_spearman"] > 0.55
    assert task.evaluate(x[:14000:7]).mean() == pytest.approx(y[:14000:7].mean(), abs=0.2)


def test_tfbind10_reads_shards_in_order_and_the_last_replicate_counts(own, made_up):
    rng = np.random.default_rng(0)
    x, y = rng.integers(2, size=(24000, 10)), rng.normal(size=24000).astype(np.float32)
    made_up.write_shards(own, catalog.TFBIND10, x, y, shard_rows=2000)  # 10 sorts before 2
    task = optarena.load_task("tfbind10")
    last = {tuple(row): label for row, label in zip(x, y, strict=True)}
    np.testing.assert_array_equal(task.evaluate(list(last)), list(last.values()))
    assert task.evaluate([[3] * 10]) == y.min()
    assert task.optimum.value == max(last.values())
    assert task.details()["data"].startswith("not the published files")

    first, again, other = (task.starting_data(np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert len(first) == 10000
    assert first.y.max() <= np.median(y)
    assert np.array_equal(first.y, again.y)
    assert not np.array_equal(first.y, other.y)
    assert len(optarena.load_task("tfbind10[rows=none]").starting_data(rng)) == 12000


@given(st.lists(st.integers(0, 5), min_size=1), st.sampled_from([40, 50, 80, 100]))
def test_visible_rows_are_the_low_ones_with_ties_and_in_file_order(labels, percentile):
    cut = sorted(labels)[(len(labels) - 1) * percentile // 100]
    visible = Rows(np.arange(len(labels)), np.array(labels, dtype=np.float32)).visible(percentile)
    assert list(visible.x) == [row for row, label in enumerate(labels) if label <= cut]

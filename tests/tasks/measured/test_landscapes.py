import csv

import numpy as np
import pytest

import optarena
from optarena.protocol import run_trial
from optarena_tasks.measured.catalog import landscapes

NAMES = [each.name for each in landscapes()]


@pytest.fixture
def manifest(shared_data, monkeypatch):
    monkeypatch.setenv("OPTARENA_DATA", str(shared_data / "landscapes"))
    with (shared_data / "landscapes/manifest.csv").open() as file:
        return {row["task"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize("landscape", landscapes(), ids=NAMES)
def test_a_task_is_as_the_manifest_says(manifest, landscape):
    facts, task = manifest[landscape.name], optarena.load_task(landscape.name)
    assert landscape.dataset.sources[0].url == facts["url"]
    assert (landscape.family, landscape.split) == (facts["family"], facts["split"])
    sizes = task.measured, task.space.size, task.n_designs
    assert sizes == tuple(int(facts[name]) for name in ("measured", "space", "designs"))
    assert task.reference == pytest.approx((float(facts["median"]), float(facts["max"])), 1e-5)

    rng = np.random.default_rng(0)
    data = task.starting_data(rng)
    assert len(np.unique(data.x, axis=0)) == min(1000, task.measured // 10)
    np.testing.assert_array_equal(task.evaluate(data.x), data.y)
    assert data.y.max() < task.optimum.value
    batches = task.evaluate(task.space.sample(2000 * task.n_designs, rng)).reshape(2000, -1)
    scores = np.sort((batches - task.reference[0]) / np.ptp(task.reference))
    assert scores[:, -1].mean() == pytest.approx(float(facts["random_best"]), abs=0.04)
    assert scores[:, -task.n_designs // 8 :].mean() == pytest.approx(
        float(facts["random_top"]), abs=0.02
    )


def test_both_strands_score_alike_and_levels_are_in_the_tables_units(manifest):
    binding = optarena.load_task("tf-six6")
    assert binding.evaluate([[0] * 7 + [1], [2] + [3] * 7]).tolist() == [65293.23] * 2
    assert optarena.load_task("arylation").space.variables[-1] == optarena.Ordinal(
        "Temp_C", (90, 105, 120)
    )


def test_with_a_budget_it_is_a_campaign(manifest):
    record, designs = run_trial("random", optarena.load_task("suzuki[budget=12,batch=4]"))
    assert (record.terms, len(designs), record.metrics["evaluations"]) == (
        "campaign, batch=4",
        1,
        12,
    )
    assert record.metrics["regret"] == 100 - record.metrics["best"]


def test_a_whole_set_is_imported_verified_and_run(cli, shared_data):
    assert cli("data", "verify", "chemistry")[0] == 2
    assert cli("data", "import", shared_data / "landscapes")[1].count(" ready ") == 30
    assert cli("data", "verify", "chemistry")[1].count("by checksum") == 5
    results = optarena.run("random", "chemistry[rows=20]", 1, controls=False)
    assert [(r.family, r.task_options["rows"]) for r in results.records] == [("chemistry", 20)] * 5


def test_a_download_is_tried_again_after_a_passing_failure(cli, shared_data, serve, monkeypatch):
    mirror = serve(shared_data / "landscapes", busy=2)
    monkeypatch.setenv("OPTARENA_MIRRORS", mirror.url)
    assert cli("data", "fetch", "pard2", "suzuki")[:2] == (0, "pard2 is ready.\nsuzuki is ready.\n")
    assert len(mirror.asked) == 4


def test_no_study_but_the_binding_tables_is_in_both_splits():
    dev, test = ({each.study for each in landscapes() if each.split == s} for s in ("dev", "test"))
    assert dev & test == {"barrera-2016"}

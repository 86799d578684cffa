import threading

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import optarena
from optarena import UsageError
from optarena.planning.identity import task_digest
from optarena_tasks.data.importer import import_files
from optarena_tasks.design_bench.catalog import DATASETS
from optarena_tasks.design_bench.oracles import forest, learned
from optarena_tasks.design_bench.rows import Rows

RECIPE = learned.Recipe("forest", "a small forest", 20)


@pytest.fixture
def rows():
    x = np.random.default_rng(0).random((40, 3), dtype=np.float32)
    return Rows(x, x.sum(axis=1))


def test_the_forest_scores_as_scikit_learn_does():
    rng = np.random.default_rng(1)
    x, y = rng.integers(5, size=(120, 6)) / 10, rng.normal(size=120)
    seed = int(np.random.default_rng(0).integers(2**32))
    reference = RandomForestRegressor(100, max_depth=100, random_state=seed).fit(x, y)
    designs = rng.integers(-2, 12, size=(700, 6)) / 20  # many fall exactly on a threshold
    ours = forest.predict(forest.fit(x, y, np.random.default_rng(0)), designs)
    np.testing.assert_allclose(ours, reference.predict(designs), atol=1e-12)


@pytest.mark.parametrize("model", ["forest", "resnet"])
def test_a_fit_repeats_exactly(model, monkeypatch):
    x = np.random.default_rng(0).integers(4, size=(300, 9), dtype=np.uint8)
    rows, ids = Rows(x, x.sum(axis=1, dtype=np.float32)), set()
    for folder in ("a", "b"):
        monkeypatch.setenv("OPTARENA_CACHE", folder)
        oracle = learned.learned_oracle("toy", learned.Recipe(model, "", 200), rows)
        ids.add(oracle.details()["oracle_id"])
    assert len(ids) == 1


def test_an_oracle_is_fitted_once_however_many_ask(rows, monkeypatch):
    fits, fit = [], forest.fit
    monkeypatch.setattr(forest, "fit", lambda *args: fits.append(1) or fit(*args))
    threads = [
        threading.Thread(target=learned.learned_oracle, args=("toy", RECIPE, rows))
        for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(fits) == 1
    learned.learned_oracle("toy", RECIPE, Rows(rows.x, -rows.y))
    assert len(fits) == 2


def test_an_interrupted_fit_leaves_nothing(rows, cache, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(forest, "fit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        learned.learned_oracle("toy", RECIPE, rows)
    assert not list(cache.rglob("*.npz"))


def test_a_damaged_oracle_is_named_and_not_silently_refitted(rows, cache):
    learned.learned_oracle("toy", RECIPE, rows)
    (path,) = cache.rglob("*.npz")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(UsageError, match=r"truncated or corrupt.*optarena data fetch toy"):
        learned.learned_oracle("toy", RECIPE, rows)


def test_an_oracle_that_holds_a_pickle_is_not_imported(tmp_path):
    path = tmp_path / "utr-oracle-0123456789ab.npz"
    np.savez(path, held_out_spearman=np.array([{}], dtype=object))
    with pytest.raises(UsageError, match="Nothing was imported"):
        import_files(path, list(DATASETS.values()))


def test_a_colleagues_oracle_replaces_ours_which_is_kept(own, made_up, cache, monkeypatch):
    made_up.generate(own, "chembl", 60)
    ours = task_digest(optarena.load_task("chembl"))
    with monkeypatch.context() as colleague:
        colleague.setenv("OPTARENA_CACHE", str(own.parent / "theirs"))
        colleague.setattr(learned, "SEED", 1)
        theirs = task_digest(optarena.load_task("chembl"))
    assert theirs != ours

    import_files(next((own.parent / "theirs").rglob("*.npz")), list(DATASETS.values()))
    assert task_digest(optarena.load_task("chembl")) == theirs
    import_files(next(cache.glob("oracles/replaced-*/*.npz")), list(DATASETS.values()))
    assert task_digest(optarena.load_task("chembl")) == ours

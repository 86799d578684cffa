import dataclasses
import shutil
import socket
import zipfile

import numpy as np
import pytest

import optarena
from optarena import UsageError
from optarena_tasks.data import download
from optarena_tasks.data.dataset import sha256
from optarena_tasks.design_bench import catalog, packages
from optarena_tasks.design_bench.shards import PUBLISHED

X, Y = catalog.TFBIND8.files


@pytest.fixture
def real(shared_data):
    return shared_data / "design_bench_data"


@pytest.fixture
def dead_url():
    """A port that this test holds and does not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def cached(cache):
    return sorted(p.name for p in cache.rglob("*") if p.is_file() and p.suffix != ".lock")


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[-1] ^= 1
    path.write_bytes(data)


def test_a_task_downloads_on_first_use_only(real, serve, monkeypatch, capsys):
    mirror = serve(real)
    monkeypatch.setenv("OPTARENA_MIRRORS", mirror.url)
    for _ in range(2):
        assert len(optarena.load_task("tfbind8").visible) == 32898
    assert mirror.asked == [f"/{X}", f"/{Y}"]
    out, err = capsys.readouterr()
    assert not out
    assert "Downloading tfbind8" in err


def test_each_failing_source_gives_way_to_the_next(real, serve, dead_url, tmp_path, monkeypatch):
    (tmp_path / "corrupt" / X).parent.mkdir(parents=True)
    for name in (X, Y):
        shutil.copyfile(real / name, tmp_path / "corrupt" / name)
    flip_a_bit(tmp_path / "corrupt" / Y)
    mirrors = serve(tmp_path), serve(real, cut_short=True), serve(tmp_path / "corrupt"), serve(real)
    monkeypatch.setenv("OPTARENA_MIRRORS", " ".join([dead_url, *(m.url for m in mirrors)]))
    inventory = download.obtain(catalog.TFBIND8)
    assert sha256(inventory.whole[Y]) == PUBLISHED[Y]
    assert mirrors[-1].asked == [f"/{Y}"]


def test_no_source_means_one_message_and_an_empty_cache(real, serve, dead_url, cache, monkeypatch):
    monkeypatch.setenv("OPTARENA_MIRRORS", f"{dead_url} {serve(real, cut_short=True).url}")
    with pytest.raises(UsageError) as error:
        optarena.load_task("tfbind8")
    assert "\n" not in str(error.value)
    assert error.match(r"connection failed.*`optarena data fetch tfbind8`.*`optarena data import")
    assert not cached(cache)


def test_superconductor_is_made_from_ucis_archive(shared_data, real, serve, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "uci.zip", "w") as archive:
        archive.write(shared_data / "unique_m.csv", "unique_m.csv")
    url = f"{serve(tmp_path).url}/uci.zip"
    sources = catalog.Archive(url, "0" * 64), catalog.Archive(url, sha256(tmp_path / "uci.zip"))
    monkeypatch.delenv("OPTARENA_MIRRORS")
    with pytest.raises(UsageError, match="checksum is wrong"):
        download.obtain(dataclasses.replace(catalog.SUPERCONDUCTOR, sources=sources[:1]))
    inventory = download.obtain(dataclasses.replace(catalog.SUPERCONDUCTOR, sources=sources))
    for name in catalog.SUPERCONDUCTOR.files:
        np.testing.assert_array_equal(np.load(inventory.whole[name]), np.load(real / name))


@pytest.mark.parametrize("dataset", [catalog.TFBIND8, catalog.SUPERCONDUCTOR], ids=lambda d: d.name)
@pytest.mark.parametrize(
    "damage",
    [flip_a_bit, lambda p: p.write_bytes(p.read_bytes()[:500]), lambda p: p.write_bytes(b"")],
    ids=["corrupt", "truncated", "empty"],
)
def test_a_damaged_file_is_named_and_fetch_mends_it_without_touching_it(
    own_copy, real, serve, monkeypatch, dataset, damage
):
    path = own_copy / dataset.shard("y", 0)
    damage(path)
    before = path.read_bytes()
    with pytest.raises(UsageError, match=f"{path} is .*`optarena data fetch {dataset.name}`"):
        optarena.load_task(dataset.name)
    monkeypatch.setenv("OPTARENA_MIRRORS", serve(real).url)
    download.fetch(dataset)
    assert not download.obtain(dataset).wanted
    assert path.read_bytes() == before


def test_a_mistyped_data_folder_starts_no_download(real, serve, monkeypatch):
    mirror = serve(real)
    monkeypatch.setenv("OPTARENA_MIRRORS", mirror.url)
    monkeypatch.setenv("OPTARENA_DATA", "no-such-folder")
    with pytest.raises(UsageError, match="no-such-folder, which is not a folder"):
        optarena.load_task("tfbind8")
    assert not mirror.asked


def test_declared_data_is_never_completed_with_published_files(own, made_up):
    made_up.generate(own, "tfbind10", 50)
    (own / catalog.TFBIND10.shard("y", 0)).unlink()
    with pytest.raises(UsageError, match=r"lacks .*y-0\.npy.*SHA256SUMS"):
        optarena.load_task("tfbind10")


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("OPTARENA_CACHE", str(tmp_path / "file"))
    with pytest.raises(UsageError, match="OPTARENA_CACHE moves"):
        optarena.load_task("tfbind8")


def test_every_file_of_the_dna_datasets_has_a_checksum():
    datasets = catalog.TFBIND8, catalog.TFBIND10, catalog.UTR, catalog.SMILES
    assert {name for dataset in datasets for name in dataset.files} == set(PUBLISHED)


def test_a_package_with_the_wrong_checksum_is_not_kept(tmp_path, cache, monkeypatch):
    (tmp_path / "morphing-agents-1.5.1.tar.gz").write_bytes(b"something else")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(UsageError, match=r"(?s)could not download.*HASHES.*optarena data import"):
        packages.obtain_package(packages.MORPHING_AGENTS)
    assert not cached(cache)

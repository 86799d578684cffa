import zipfile

import pytest

from optarena_tasks.data import importer
from optarena_tasks.design_bench import catalog

X, Y = catalog.TFBIND8.files


def states(cli):
    code, out, _ = cli("data", "status")
    assert code == 0
    return {line.split()[0]: line.split()[1] for line in out.splitlines() if line}


@pytest.fixture
def zipped(shared_data, tmp_path):
    """zipped({name in the zip: a real file's name, or bytes}) writes a zip."""

    def write(members):
        with zipfile.ZipFile(tmp_path / "copy.zip", "w") as archive:
            for name, content in members.items():
                if isinstance(content, str):
                    content = (shared_data / "design_bench_data" / content).read_bytes()
                archive.writestr(name, content)
        return tmp_path / "copy.zip"

    return write


def test_a_zip_a_folder_and_ucis_table_are_imported(cli, shared_data):
    assert states(cli)["utr"] == "absent"
    for source, task in (
        ("utr.zip", "utr"),
        ("unique_m.csv", "superconductor"),
        ("design_bench_data", "tfbind8"),
    ):
        assert cli("data", "import", shared_data / source)[0] == 0
        assert states(cli)[task] == "ready"
    assert states(cli)["chembl"] == "absent"


@pytest.mark.parametrize(
    "prefix", ["", "backup/design_bench_data/tf_bind_8-SIX6_REF_R1/", "a\\b\\"]
)
def test_files_are_found_at_any_depth_and_other_factors_are_left(cli, zipped, prefix):
    members = {f"{prefix}tf_bind_8-x-0.npy": X, f"{prefix}tf_bind_8-y-0.npy": Y}
    others = {
        "tf_bind_8-ARX_REF_R1/tf_bind_8-y-0.npy": b"?",
        "tf_bind_10-cbf1/tf_bind_10-x-0.npy": b"?",
    }
    assert cli("data", "import", zipped(others | members))[0] == 0
    assert states(cli)["tfbind8"] == "ready"


def test_a_zip_cannot_write_outside_the_cache(cli, zipped, tmp_path, cache):
    source = zipped({f"../../{X}": X, f"{tmp_path}/out/{Y}": Y, "../../stray.txt": b"stray"})
    assert cli("data", "import", source)[0] == 0
    written = {path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".lock"}
    assert written == {source, cache / "data" / X, cache / "data" / Y}


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({X: X, Y: X}, "tf_bind_8-y-0.npy is truncated or corrupt"),
        ({"notes.txt": b"nothing"}, "no file that optarena uses"),
        ({"unique_m.csv": b"a,b\n1,2\n"}, "not the whole of UCI's"),
        ({catalog.ANT.files[0]: X}, "has shape (65792, 8), not (any, 60)"),
        ({catalog.ANT.extras[0]: b"<html>"}, "not a pickle of arrays"),
        ({"robel-0.1.2-py3-none-any.whl": b"?"}, "checksum is wrong"),
    ],
)
def test_a_bad_copy_imports_nothing(cli, zipped, cache, members, cause):
    code, out, err = cli("data", "import", zipped(members))
    assert (code, out) == (2, "")
    assert cause in err
    assert not (cache / "data").exists()


def test_a_truncated_absent_or_oversized_zip_is_refused(cli, zipped, monkeypatch):
    source = zipped({X: X})
    monkeypatch.setattr(importer, "MAX_FILE_BYTES", 1000)
    assert "over the limit" in cli("data", "import", source)[2]
    source.write_bytes(source.read_bytes()[:5000])
    assert "truncated or corrupt" in cli("data", "import", source)[2]
    assert "does not exist" in cli("data", "import", "missing.zip")[2]


def test_fetch_completes_a_partial_import(cli, zipped, serve, shared_data, monkeypatch):
    cli("data", "import", zipped({X: X}))
    assert states(cli)["tfbind8"] == "partial"
    mirror = serve(shared_data / "design_bench_data")
    monkeypatch.setenv("OPTARENA_MIRRORS", mirror.url)
    code, _, err = cli("data", "verify", "tfbind8")
    assert (code, mirror.asked) == (2, [])
    assert "optarena data fetch tfbind8" in err
    assert cli("data", "fetch", "tfbind8")[:2] == (0, "tfbind8 is ready.\n")
    assert mirror.asked == [f"/{Y}"]


def test_verify_describes_the_task_and_finds_damage(cli, own_copy):
    code, out, _ = cli("data", "verify", "tfbind8")
    facts = dict(line.split(maxsplit=1) for line in out.strip().splitlines())
    assert (code, facts["visible_rows"], facts["oracle"]) == (0, "32898", "table of measurements")
    assert "label_spearman" not in facts  # a table has no error to measure
    (own_copy / Y).write_bytes(b"")
    assert cli("data", "verify", "tfbind8")[0] == 2
    assert states(cli)["tfbind8"] == "damaged"


def test_an_unknown_task_gets_the_nearest_name(cli):
    code, _, err = cli("data", "fetch", "tfbind")
    assert code == 2
    assert "Did you mean 'tfbind8'" in err

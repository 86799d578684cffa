import json
import subprocess
import sys

import pytest

from optarena.registry.plugins import Registry

PLUGIN = """
    import optarena

    class {}(optarena.Method):
        '''Does little.'''

    @optarena.hookimpl
    def optarena_methods():
        return [{}]
"""


def plugin(name):
    return PLUGIN.format(name, name)


def test_the_built_ins_all_load():
    registry = Registry.installed()
    assert not registry.failures
    assert {"arcoo", "airbo", "random", "best-known"} <= set(registry.methods)


def test_a_registered_class_is_listed_by_its_name_and_docstring(install, cli):
    install("good", {"good.py": plugin("HillClimb")}, "good")
    listed = {item["name"]: item for item in json.loads(cli("list", "--json")[1])}
    assert listed["hill-climb"]["summary"] == "Does little."
    assert listed["double-peak"]["kind"] == "task"


@pytest.mark.parametrize(
    "source",
    [
        "import no_such_module",
        "raise SystemExit(1)",
        "def (",
        "nothing = 'is registered'",
        "import optarena\n@optarena.hookimpl\ndef optarena_methods(): return [3]",
        "import optarena\n@optarena.hookimpl\ndef optarena_metods(): return []",
    ],
)
def test_a_broken_plugin_is_named_and_the_others_load(install, cli, source):
    install("broken", {"broken.py": source}, "broken")
    code, out, err = cli("list")
    assert (code, "arcoo" in out, "Plugin 'broken'" in err) == (0, True, True)


def test_two_claims_to_a_name_are_an_error_that_names_both(install, cli):
    install("first", {"first.py": plugin("Twin")}, "first")
    install("second", {"second.py": plugin("Twin")}, "second")
    for arguments in (["run", "-m", "twin", "-t", "double-peak"], ["list"]):
        code, _, err = cli(*arguments)
        assert (code, "'first'" in err, "'second'" in err) == (2, True, True)
    assert Registry.installed().method("random").label == "random"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "-m", "arco"], "Did you mean 'arcoo'"),
        (["run", "-t", "Double_Peak"], "Did you mean 'double-peak'"),
        (["run", "-t", "double-peak[budgt=3]"], "Did you mean 'budget'"),
        (["run", "-m", "absent.py:Mine"], "no file absent.py"),
        (["run", "--device", "gpu"], "Unknown device"),
        (["run", "--device", "cuda:99"], "not available"),
        (["run", "--timeout", "0"], "greater than 0"),
        (["run", "--jobs", "0"], "at least 1"),
        (["leaderbord"], "Did you mean 'leaderboard'"),
        (["export", "nowhere"], "no results folder"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(cli, tmp_path, arguments, cause):
    code, out, err = cli(*arguments)
    assert (code, out) == (2, "")
    assert cause in err
    assert not (tmp_path / "results").exists()


def test_listing_planning_and_reporting_import_no_torch():
    script = """
import sys
from optarena.cli.main import main
for command in ("list", "run --dry-run", "run -m random -t double-peak --seeds 2 --device cpu",
                "leaderboard results", "export results", "report results"):
    try:
        main(command.split())
    except SystemExit as stop:
        assert not stop.code, command
    assert "torch" not in sys.modules, command
    assert command != "list" or not {"scipy", "pandas", "sklearn"} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

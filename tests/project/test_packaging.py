import re
import subprocess
import sys
import tomllib
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def test_nothing_that_users_install_has_an_upper_pin():
    extras = (each for name, each in PROJECT["optional-dependencies"].items() if name != "dev")
    for requirements in (PROJECT["dependencies"], *extras):
        assert not [each for each in requirements if re.match("[^;]*(<|==|~=)", each)]


def test_no_task_needs_another_tasks_extra():
    script = """
import sys
sys.modules.update(dict.fromkeys(["mujoco", "gymnasium", "rdkit", "distributed", "Box2D"]))
import optarena
from optarena.registry.plugins import Registry
registry = Registry.installed()
assert not registry.failures
for name in ("tfbind8", "superconductor", "table"):
    registry.tasks[name].load()
print(optarena.load_task("double-peak").evaluate([[0.35]]).round(3))
try:
    optarena.load_task("robot-push")
except optarena.UsageError as error:
    print(error)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.startswith("[8.985]\nrobot-push needs Box2D")

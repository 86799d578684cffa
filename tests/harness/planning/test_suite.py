import pytest

SUITE = """
seeds = "100-101"
controls = false
methods = [{name = "toys.py:Toy", options = {fault = "chatter"}, grid = {sleep = [0, 0.01]}}]

[[groups]]
tasks = ["toys.py:Line"]

[[groups]]
methods = ["random"]
tasks = [{name = "double-peak", grid = {budget = [2, 3]}}]
seeds = 1
"""


def test_a_suite_runs_its_grids_with_paths_relative_to_itself(toys, tmp_path, cli, monkeypatch):
    (tmp_path / "suite.toml").write_text(SUITE, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    code, out, _ = cli("run", "../suite.toml", "-m", "best-known", "--dry-run")
    assert (code, "Trials: 6" in out, "Trials: 4" in out) == (0, True, True)
    assert not list((tmp_path / "elsewhere").iterdir())
    assert cli("run", "../suite.toml", "--jobs", 1)[0] == 0
    rows = cli("export", "results")[1]
    assert len(rows.splitlines()) == 1 + 6
    assert '"toys.py:Toy[fault=chatter,sleep=0.01]",toys.py:Line,101,ok' in rows
    assert "random,double-peak[budget=3],0,ok" in rows


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("metods = []", "Unknown key 'metods'. Did you mean 'methods'?"),
        ("methods = ['random']", "tasks: this key is missing"),
        ("tasks = ['rkhs']", "methods: this key is missing"),
        ("methods = ['random', 'arco']", "methods[1]: Unknown method 'arco'"),
        ("methods = [3]", "methods[0]: it must be a table"),
        ("tasks = [{name = 'rkhs', grid = {budget = [1, -1]}}]", "tasks[0]: Option 'budget'"),
        ("tasks = [{name = 'rkhs', grid = {budget = []}}]", "grid.budget"),
        ("[[groups]]\ntasks = ['rkhs']\nseeds = 'many'", "groups[0].seeds: Cannot read"),
        ("timeout = 'soon'", "'timeout'"),
        ("methods = [", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_key(tmp_path, cli, text, cause):
    (tmp_path / "suite.toml").write_text(text)
    code, _, err = cli("run", "suite.toml")
    assert code == 2
    assert "suite.toml" in err
    assert cause in err

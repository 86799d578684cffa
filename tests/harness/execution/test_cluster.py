import socket
import threading

import psutil
import pytest

import optarena

distributed = pytest.importorskip("distributed")

LINE = "toys.py:Line"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """A scheduler and two worker processes on loopback."""
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def outcomes(results):
    return [
        (r.method, r.task, r.seed, r.status, r.metrics, results.designs(r).tolist())
        for r in results.records
    ]


def test_one_worker_two_workers_and_a_cluster_give_the_same_designs(toys, client, cli):
    names = (["toys.py:Toy", "random"], LINE, 4)
    one, two = (optarena.run(*names, f"jobs-{jobs}", jobs=jobs) for jobs in (1, 2))
    remote = ["-m", "toys.py:Toy", "-t", LINE, "--seeds", 4]
    assert cli("run", *remote, "--scheduler", client.scheduler.address)[0] == 0
    assert outcomes(one) == outcomes(two) == outcomes(optarena.load_results("results"))


def test_crashes_and_hangs_cost_no_dask_worker(toys, client):
    workers = set(client.nthreads())
    methods = ["toys.py:Toy", "toys.py:Toy[fault=segfault]", "toys.py:Toy[sleep=600]"]
    results = optarena.run(methods, LINE, 1, scheduler=client, timeout=2, controls=False)
    assert [record.status for record in results.records] == ["ok", "failed", "timeout"]
    assert set(client.nthreads()) == workers


def test_killing_a_dask_worker_mid_trial_loses_no_trial(
    toys, client, tmp_path, eventually, survivors
):
    killed = []

    def kill_one():
        eventually(lambda: list(tmp_path.glob("*.pids")))
        sandbox = int(next(tmp_path.glob("*.pids")).stem.split("-")[0])
        killed.append(psutil.Process(sandbox).parents()[3])  # above the task, method and worker
        killed[0].kill()

    killer = threading.Thread(target=kill_one)
    killer.start()
    method = ("toys.py:Toy", {"sleep": 0.5, "folder": str(tmp_path)})
    results = optarena.run(method, LINE, 4, scheduler=client, controls=False)
    killer.join()
    assert killed
    assert [record.status for record in results.records] == ["ok"] * 4
    assert len(list(tmp_path.glob("*.pids"))) > 4
    eventually(lambda: not survivors())


def test_asking_a_cluster_for_a_gpu_that_it_lacks_is_an_error(toys, client):
    with pytest.raises(optarena.UsageError, match="--resources GPU=1"):
        optarena.run("random", LINE, scheduler=client, device="cuda")


def test_a_scheduler_that_does_not_answer_is_an_error(toys, monkeypatch):
    monkeypatch.setattr("optarena.execution.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(optarena.UsageError, match="No Dask scheduler answers"):
            optarena.run("random", LINE, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")

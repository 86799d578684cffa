import functools
import http.server
import os
import runpy
import shutil
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from optarena import UsageError
from optarena_tasks.design_bench.packages import PACKAGES, obtain_package


@pytest.fixture(autouse=True)
def _no_downloads(monkeypatch):
    monkeypatch.setenv("OPTARENA_MIRRORS", "none")
    monkeypatch.setattr("optarena_tasks.data.download._PAUSES", (0, 0))


@pytest.fixture
def cache():
    return Path(os.environ["OPTARENA_CACHE"])


@pytest.fixture
def own(tmp_path, monkeypatch):
    """An empty folder that OPTARENA_DATA names."""
    (tmp_path / "own").mkdir()
    monkeypatch.setenv("OPTARENA_DATA", str(tmp_path / "own"))
    return tmp_path / "own"


@pytest.fixture
def own_copy(own, shared_data):
    """A writable copy of the real TFBind8 and Superconductor files, as OPTARENA_DATA."""
    for path in filter(Path.is_file, (shared_data / "design_bench_data").rglob("*")):
        copy = own / path.relative_to(shared_data / "design_bench_data")
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, copy)
    return own


@pytest.fixture(scope="session")
def made_up():
    """The script that writes made-up data in the published layout."""
    script = Path(__file__).parents[2] / "benchmarks/generated_data.py"
    return SimpleNamespace(**runpy.run_path(str(script)))


@pytest.fixture(scope="session")
def _packages(request):
    """The robots' packages, downloaded with pip once and kept in pytest's cache."""
    folder = request.config.cache.mkdir("robots")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPTARENA_CACHE", str(folder))
        try:
            for package in PACKAGES:
                obtain_package(package)
        except UsageError as error:
            pytest.skip(f"needs the robots' models: {error}")
    return folder / "packages"


@pytest.fixture
def robot_packages(_packages, cache):
    return shutil.copytree(_packages, cache / "packages")


@pytest.fixture
def serve():
    """serve(folder) starts a web server on loopback, which lists what it was `asked` for."""
    servers = []

    def start(folder, cut_short=False, busy=0):
        asked = []

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *args):
                pass

            def do_GET(self):
                asked.append(self.path)
                return self.send_error(503) if len(asked) <= busy else super().do_GET()

            def copyfile(self, source, target):
                target.write(source.read(1000 if cut_short else -1))

        handler = functools.partial(Handler, directory=folder)
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", asked=asked)

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()

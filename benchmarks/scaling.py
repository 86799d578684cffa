"""Times every method and command at a usual size and at ten times that, on Linux.

    python -m benchmarks.scaling [PATTERN] [--limit SECONDS]

Each case runs in a new process. Seconds leave out what a case sets up and, except on the command
line, imports. Memory is the peak of the largest process.
"""

import argparse
import contextlib
import importlib
import io
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial

import optarena
from optarena.protocol import run_trial
from optarena.registry.plugins import Registry

from . import made_up_tasks, reporting


def trial(method, task, scale):
    if (entry := Registry.installed().methods[method]).supports.torch:
        entry.load()
    return lambda: run_trial(method, made_up_tasks.TASKS[task](scale), 500)[0].metrics["best_norm"]


def shell(*arguments):
    command = [sys.executable, "-m", "optarena", *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


def run(resume, through, scale):
    task, seeds = "double-peak[budget=5]", 500 * scale
    call = partial(optarena.run, "random", task, seeds, jobs=1)
    if resume:
        call()
    if through == "python":
        return call
    return shell("run", "-m", "random", "-t", task, "--seeds", seeds, "--jobs", 1)


def _frame(name, **options):
    return getattr(optarena.load_results("results", **options), name)()


READERS = {
    "leaderboard": lambda: str(optarena.load_results("results").leaderboard()),
    "compare results": lambda: str(optarena.compare("results", "results")),
    "report": lambda: optarena.load_results("results").report("report.html"),
    "export": partial(_frame, "to_frame"),
    "export --curves": partial(_frame, "curves_frame"),
    "export --designs": partial(_frame, "designs_frame"),
    "export --designs --format json": None,
    "export --designs --format parquet": None,
}


def read(command, through, scale):
    reporting.fill("results", tasks=4, seeds=10 * scale)
    if through == "cli":
        return shell(*command.split(), "results")
    for module in ("pandas", "optarena.analysis.comparison"):
        importlib.import_module(module)
    return READERS[command]


def suggest(axis, through, scale):
    from .tables import experiments, suggest

    sizes = {"rows": 2000, "columns": 8, "designs": 20}
    sizes["designs" if axis == "tolerant-designs" else axis] *= scale
    experiments(sizes["rows"], sizes["columns"]).to_csv("table.csv", index=False)
    tolerances = {"a": 0.05} if axis == "tolerant-designs" else {}
    if through == "python":
        return partial(suggest, "table.csv", "result", sizes["designs"], tolerances=tolerances)
    flags = [f"--tolerance={name}={std}" for name, std in tolerances.items()]
    return shell("suggest", "table.csv", "--target", "result", "-n", sizes["designs"], *flags)


def cases():
    """(name, set-up), where the set-up takes a scale and gives the call to time."""
    for through in ("cli", "python"):
        yield f"{through}: run, trials", partial(run, False, through)
        yield f"{through}: resume, trials", partial(run, True, through)
        for command, call in READERS.items():
            if through == "cli" or call:
                yield f"{through}: {command}, trials", partial(read, command, through)
        for axis in ("rows", "columns", "designs", "tolerant-designs"):
            yield f"{through}: suggest, {axis}", partial(suggest, axis, through)
    for task in made_up_tasks.TASKS:
        for method in Registry.installed().methods:
            yield f"trial: {method}, {task}", partial(trial, method, task)


def _measure(set_up, scale, folder, pipe):
    import resource  # absent on Windows, where asv still imports this module

    os.chdir(folder)
    with contextlib.redirect_stderr(io.StringIO()):
        call = set_up(scale)
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
    peak = max(resource.getrusage(who).ru_maxrss for who in (0, resource.RUSAGE_CHILDREN))
    score = f"{result:6.2f}" if isinstance(result, float) else ""
    pipe.send(f"{seconds:7.2f} s {peak / 1e3:5.0f} MB {score}")


def measure(set_up, scale, limit):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        process = context.Process(target=_measure, args=(set_up, scale, folder, theirs))
        process.start()
        process.join(limit)
        ending = f"over {limit:g} s" if process.is_alive() else "failed"
        process.kill()
        return ours.recv() if ours.poll() else ending


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression on the names")
    parser.add_argument("--limit", type=float, default=120, help="seconds for one measurement")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    print(f"{'':48}{'usual size (and best_norm)':28}ten times that")
    for name, set_up in cases():
        if re.search(arguments.pattern, name):
            usual, large = (measure(set_up, scale, arguments.limit) for scale in (1, 10))
            print(f"{name:48}{usual:28}{large}", flush=True)

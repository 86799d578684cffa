"""Writes made-up data of the real sizes in Design-Bench's layout, to time methods and tasks on.

    python benchmarks/generated_data.py FOLDER [TASK ...]
    OPTARENA_DATA=FOLDER optarena run -m arcoo -t hopper

The folder's SHA256SUMS marks the files as not the published ones. Scores on them mean nothing.
"""

import hashlib
import pickle
import pkgutil
import sys
from math import pi
from pathlib import Path

import numpy as np

from optarena_tasks.design_bench.catalog import DATASETS, VOCABULARY
from optarena_tasks.design_bench.policy import read_policy
from optarena_tasks.design_bench.rows import Rows

ROWS = {"tfbind10": 8_321_066, "chembl": 1093, "hopper": 3200, "dkitty": 25_009, "ant": 25_009}
#: The bodies that the real datasets start from, a row a leg.
STANDARD = {
    "ant": [[0, 0, 0, 0, 0, c, 0, 5, 0, 30, 50, 20, 0.2, 0.2, 0.4] for c in (0, 90, 180, -90)],
    "dkitty": [
        [x * 0.09, y * 0.122, 0, 0, x * -3.14, 0, x * -0.11, 0.39, pi / 4, pi / 4, -1, 1, 0.1, 0.1]
        for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))
    ],
}


def generate(folder, task, rows=None):
    """Write one task's files, of `rows` rows or the real number, and list them in SHA256SUMS."""
    dataset, rng = DATASETS[task], np.random.default_rng(0)
    (folder / dataset.stem).parent.mkdir(parents=True, exist_ok=True)
    make = {"tfbind10": _dna, "chembl": _molecules, "hopper": _policies}.get(task, _bodies)
    write_shards(folder, dataset, *make(folder, dataset, rows or ROWS[task], rng))


def write_shards(folder, dataset, x, y, shard_rows=100_000):
    (folder / dataset.stem).parent.mkdir(parents=True, exist_ok=True)
    kind, names = np.int32 if dataset.classes else np.float32, list(dataset.extras)
    for index, start in enumerate(range(0, len(y), shard_rows)):
        part = slice(start, start + shard_rows)
        for axis, values in (("x", x[part].astype(kind)), ("y", y[part, None].astype(np.float32))):
            names.append(dataset.shard(axis, index))
            np.save(folder / names[-1], values)
    with (folder / "SHA256SUMS").open("a") as manifest:
        for name in names:
            print(hashlib.sha256((folder / name).read_bytes()).hexdigest(), name, file=manifest)


def standing_hopper():
    """A policy that balances on its pitch and pitch rate, and so lasts a whole episode."""
    w1, w2, w3 = np.zeros((11, 64)), np.eye(64), np.zeros((64, 3))
    w1[1, 0] = w1[7, 1] = 1
    w3[:2] = [[-4, -2, 0], [-0.25, -0.25, -1]]
    biases = np.zeros(64), np.zeros(64), np.zeros(6)
    return np.concatenate(
        [a.ravel() for pair in zip((w1, w2, w3), biases, strict=True) for a in pair]
    )


def _dna(folder, dataset, rows, rng):
    x = rng.integers(4, size=(rows, dataset.width), dtype=np.uint8)
    effects = rng.normal(0, 0.1, size=(dataset.width, 4))
    y = sum(effect[column] for effect, column in zip(effects, x.T, strict=True))
    return x, y + rng.normal(0, 0.1, rows)


def _molecules(folder, dataset, rows, rng):
    """Chains of C, N, O and S, in a vocabulary that has the real one's size and marks."""
    tokens = ["[PAD]", *(f"[unused{i}]" for i in range(1, 11)), "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens += ["C", "N", "O", "S", "(", ")", "=", "1"]
    tokens += [f"[{mass}C]" for mass in range(1, dataset.classes - len(tokens) + 1)]
    (folder / VOCABULARY).write_text("\n".join(tokens))
    x = np.zeros((rows, 31), dtype=int)
    for row, atoms in zip(x, rng.integers(4, 30, rows), strict=True):
        row[: atoms + 2] = [12, *rng.choice([15, 16, 17, 18], atoms, p=[0.7, 0.1, 0.1, 0.1]), 13]
    return x, 330_000 + 5000 * ((x == 16).sum(1) - (x == 17).sum(1) + rng.normal(size=rows))


def _policies(folder, dataset, rows, rng):
    """Small weights, strung along 32 lines as the checkpoints of 32 training runs would be."""
    run, age = rng.integers(32, size=rows), rng.random(rows)
    starts, drifts = rng.normal(0, 0.03, size=(2, 32, dataset.width)).astype(np.float32)
    x = starts[run] + age[:, None].astype(np.float32) * drifts[run]
    return x, 100 + 1000 * age + rng.normal(0, 100, rows)


def _bodies(folder, dataset, rows, rng):
    """Bodies near the standard one, and a gentle random policy, under which most stay upright.

    Only the rows that the task checks its oracle on are simulated. A line fitted to those, plus
    noise, labels the rest.
    """
    name = {"ant": "ant:Ant", "dkitty": "dkitty:DKitty"}[dataset.name]
    robot = pkgutil.resolve_name(f"optarena_tasks.design_bench.simulators.{name}")
    sizes, arrays = (robot.observed, 256, 256, 24), {}
    for i in range(3):
        weight = rng.normal(0, 0.5 / sizes[i] ** 0.5, (sizes[i + 1], sizes[i]))
        arrays[f"base_network.network.{2 * i}.weight"] = weight.astype(np.float32)
        arrays[f"base_network.network.{2 * i}.bias"] = np.zeros(sizes[i + 1], np.float32)
    (folder / dataset.extras[0]).write_bytes(pickle.dumps(arrays))

    space, standard = robot.body_space(), np.ravel(STANDARD[dataset.name])
    steps = rng.normal(size=(rows, space.dim))
    x = (standard + 0.02 * steps * (space.upper - space.lower)).astype(np.float32)
    checked = Rows(x, np.arange(rows)).draw(robot.sample_size, np.random.default_rng(0)).y
    blueprint, policy = robot.read_blueprint(), read_policy(folder / dataset.extras[0])
    scores = np.array([robot.walk(blueprint, policy, row.astype(float)) for row in x[checked]])
    slope = np.linalg.lstsq(steps[checked], scores - scores.mean())[0]
    y = scores.mean() + steps @ slope + rng.normal(0, 0.3 * scores.std(), rows)
    y[checked] = scores
    return x, y


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(ROWS):
        sys.exit(f"{__doc__}\nTasks: {', '.join(ROWS)}")
    target = Path(sys.argv[1])
    if target.exists() and any(target.iterdir()):
        sys.exit(f"{target} is not empty. Name a new folder, so that no real data is overwritten.")
    for each in sys.argv[2:] or ROWS:
        generate(target, each)

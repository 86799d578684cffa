"""Design-Bench's random forest, kept as plain arrays so that scoring needs no scikit-learn.

Upstream standardises x and y first, which moves no split of a tree and is left out.
"""

from collections.abc import Mapping

import numpy as np

from optarena import Array
from optarena_tasks.data.progress import track

TREES, DEPTH, _TREES_A_STEP, _CHUNK = 100, 100, 10, 512


def fit(x: Array, y: Array, rng: np.random.Generator) -> dict[str, Array]:
    """Fit the forest, and lay the nodes of its trees end to end."""
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(
        max_depth=DEPTH, max_features=1.0, warm_start=True, random_state=int(rng.integers(2**32))
    )
    for grown in track(range(_TREES_A_STEP, TREES + 1, _TREES_A_STEP), "Fitting the forest, once"):
        forest.set_params(n_estimators=grown).fit(x, y)
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = [
        np.stack([tree.children_left, tree.children_right], axis=1) + root
        for tree, root in zip(trees, roots, strict=True)
    ]
    return {
        "roots": roots,
        "children": np.concatenate(children).astype(np.int32),
        "features": np.concatenate([tree.feature for tree in trees]).astype(np.int32),
        "thresholds": np.concatenate([tree.threshold for tree in trees]),
        "values": np.concatenate([tree.value[:, 0, 0] for tree in trees]),
    }


def predict(forest: Mapping[str, Array], x: Array) -> Array:
    """(n, d) -> (n,): the mean of the leaves that each design reaches."""
    with np.errstate(over="ignore"):
        x = x.astype(np.float32)  # as scikit-learn compares them
    chunks = np.split(x, range(_CHUNK, len(x), _CHUNK))
    return np.concatenate([forest["values"][_leaves(forest, each)].mean(axis=1) for each in chunks])


def _leaves(forest: Mapping[str, Array], x: Array) -> Array:
    """Walk every design down every tree at once: (n, trees) nodes. A leaf's feature is negative."""
    trees, values, children = len(forest["roots"]), x.ravel(), forest["children"].ravel()
    leaves = np.tile(forest["roots"], len(x))
    walkers, nodes = np.arange(len(leaves)), leaves
    for _ in range(DEPTH):
        features = forest["features"].take(nodes)
        inner = np.flatnonzero(features >= 0)
        if not len(inner):
            break
        walkers, nodes = walkers.take(inner), nodes.take(inner)
        asked = values.take(walkers // trees * x.shape[1] + features.take(inner))
        nodes = children.take(2 * nodes + (asked > forest["thresholds"].take(nodes)))
        leaves[walkers] = nodes
    return leaves.reshape(len(x), trees)

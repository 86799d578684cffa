"""Scores a solution against the oracle, after the method has finished."""

import math
from collections.abc import Sequence

import numpy as np

from optarena.core.designs import design_keys, distinct_rows
from optarena.core.space import Array
from optarena.core.task import Task
from optarena.errors import ContractError
from optarena.protocol.driver import Solution
from optarena.protocol.session import Step
from optarena.results.metrics import normalised, top_score

Curve = dict[str, list[float | None]]


def checked_values(given: Array, n: int, source: str) -> Array:
    """`n` finite values from a task, or an error that says what `source` got wrong."""
    y = np.asarray(given, dtype=float)
    if y.shape != (n,):
        raise ContractError(f"The task's {source} gave shape {y.shape}; expected ({n},).")
    if not np.isfinite(y).all():
        raise ContractError(f"The task's {source} gave NaN or an infinite value.")
    return y


def score(
    task: Task, solution: Solution, best_start: float | None
) -> tuple[dict[str, float], Curve, Array]:
    """The trial's metrics and curve, and the true score of each design that it returned."""
    known: dict[bytes, float] = {}
    (values,) = _true_values(task, [solution.designs], known)
    metrics = _summarise(task, values)
    if not task.budget:
        metrics["top"] = top_score(solution.designs, values, task.reference)
    metrics |= {
        f"{n}_norm": normalised(metrics[n], task.reference) for n in metrics.keys() - {"regret"}
    }
    metrics["clipped"] = solution.clipped
    if best_start is not None:
        metrics["best_start"] = best_start
    if task.constraints:
        metrics["infeasible"] = int((~task.feasible(solution.designs)).sum())
    curve = _curve(task, solution, known) if solution.steps else {}
    if task.budget:
        metrics["evaluations"] = solution.evaluations
    else:
        metrics["distinct"] = len(distinct_rows(solution.designs))
        if curve:
            metrics |= _degradation(task, curve["best"], best_start)
    return dict(sorted(metrics.items())), curve, values


def _true_values(task: Task, batches: Sequence[Array], known: dict[bytes, float]) -> list[Array]:
    """Score batches of designs, asking the oracle once for each design that is not `known`."""
    keys = [design_keys(batch).tolist() for batch in batches]
    new = list(dict.fromkeys(key for batch in keys for key in batch if key not in known))
    if new:
        x = np.frombuffer(bytearray().join(new)).reshape(len(new), -1)
        y = checked_values(task.score(x), len(x), "score()")
        if task.constraints:
            worst = task.sign * np.minimum(task.sign * y, task.sign * task.reference[0])
            y = np.where(task.feasible(x), y, worst)
        known.update(zip(new, y.tolist(), strict=True))
    return [np.array([known[key] for key in batch]) for batch in keys]


def _summarise(task: Task, values: Array) -> dict[str, float]:
    ranked = np.sort(task.sign * values)
    summary = {"best": task.sign * float(ranked[-1])}
    if not task.budget:
        # Design-Bench's nearest rank: one of the two middle scores, not their mean.
        summary["median"] = task.sign * float(ranked[round((len(ranked) - 1) / 2)])
    elif task.optimum is not None:
        summary["regret"] = task.sign * (task.optimum.value - summary["best"])
    return summary


def _curve(task: Task, solution: Solution, known: dict[bytes, float]) -> Curve:
    steps, last = list(solution.steps), solution.steps[-1]
    if last.evaluations != solution.evaluations or not np.array_equal(
        last.designs if last.designs is not None else (), solution.designs
    ):
        steps.append(Step(solution.evaluations, {}, solution.designs))
    scored = iter(_true_values(task, [s.designs for s in steps if s.designs is not None], known))
    rows = [
        {"step": index, "evaluations": step.evaluations}
        | (_summarise(task, next(scored)) if step.designs is not None else {})
        for index, step in enumerate(steps)
    ]
    curve: Curve = {name: [row.get(name) for row in rows] for name in rows[-1]}
    for name in dict.fromkeys(name for step in steps for name in step.diagnostics):
        column = (step.diagnostics.get(name, math.nan) for step in steps)
        reserved = name in ("step", "evaluations", "best", "median", "regret")
        curve[f"own_{name}" if reserved else name] = [
            value if math.isfinite(value) else None for value in column
        ]
    return curve


def _degradation(
    task: Task, column: list[float | None], best_start: float | None
) -> dict[str, float]:
    best = np.array([normalised(value, task.reference) for value in column if value is not None])
    drop = float(best.max() - best[-1])
    metrics = {"drop": drop * abs(task.reference[1] - task.reference[0]), "drop_norm": drop}
    if (
        best_start is not None
        and min(start := normalised(best_start, task.reference), best.mean()) > 0
    ):
        # SOO-Bench: the harmonic mean of mean/start and mean/peak. Ratios need positive scores.
        metrics["stability"] = float(2 * best.mean() / (start + best.max()))
    return metrics

"""Trials, their curves and their designs as DataFrames."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any

import numpy as np
import orjson
import pandas as pd

from optarena.results.record import Designs, Record

_CELLS_AT_ONCE = 2**18
_TRIAL = ("method", "task", "seed")
_FIRST = (*_TRIAL, "status", "seconds", "device")
_METRICS = (
    "best",
    "best_norm",
    "top",
    "top_norm",
    "median",
    "median_norm",
    "regret",
    "distinct",
    "drop",
)
_LAST = (
    "bridge",
    "ignored",
    "threads",
    "hardware",
    "peak_gpu_bytes",
    "family",
    "split",
    "method_digest",
    "task_digest",
)


def trials_frame(records: Sequence[Record]) -> pd.DataFrame:
    metrics = sorted({name for record in records for name in record.metrics}.difference(_METRICS))
    rows = [
        {name: getattr(record, name) for name in (*_FIRST, *_LAST, "message")}
        | record.metrics
        | {"notes": "; ".join(record.notes), "setting": record.terms}
        | {"ignored": " ".join(record.ignored)}
        | {f"method.{name}": _cell(value) for name, value in record.method_options.items()}
        | {f"task.{name}": _cell(value) for name, value in record.task_options.items()}
        for record in records
    ]
    options = sorted({name for row in rows for name in row if "." in name}.difference(metrics))
    columns = [*_FIRST, *_METRICS, *metrics, *_LAST, "notes", "message", "setting", *options]
    return pd.DataFrame(rows, columns=columns)


def _cell(option: Any) -> Any:
    return orjson.dumps(option).decode() if isinstance(option, list | dict) else option


def curves_frame(records: Iterable[Record]) -> pd.DataFrame:
    return _stack(((record, record.curve) for record in records if record.curve), "step")


def designs_frame(trials: Iterable[tuple[Record, Designs]]) -> pd.DataFrame:
    return _stack(((record, _design_columns(designs)) for record, designs in trials), "design")


def design_chunks(trials: Iterable[tuple[Record, Designs]]) -> Iterator[pd.DataFrame]:
    """The rows of `designs_frame`, in frames of bounded size that each hold one task."""
    for _, of_task in groupby(trials, lambda trial: trial[0].task):
        chunk, cells = [], 0
        for trial in of_task:
            chunk.append(trial)
            if (cells := cells + trial[1].x.size) > _CELLS_AT_ONCE:
                yield designs_frame(chunk)
                chunk, cells = [], 0
        if chunk:
            yield designs_frame(chunk)


def _design_columns(designs: Designs) -> dict[str, Any]:
    columns = {"design": np.arange(len(designs.x)), "score": designs.scores}
    for name, values in zip(designs.names, designs.x.T, strict=True):
        if categories := designs.categories.get(name):
            values = np.array(categories, dtype=object)[values.astype(int)]
        columns[f"x_{name}" if name in ("design", "score") else name] = values
    return columns


def _stack(parts: Iterable[tuple[Record, dict[str, Any]]], index: str) -> pd.DataFrame:
    """A frame costs a millisecond to make, so trials with the same columns share one."""
    frames = []
    for (_, names), alike in groupby(parts, lambda part: (part[0].task, tuple(part[1]))):
        records, tables = zip(*alike, strict=True)
        trials = pd.DataFrame({name: [getattr(r, name) for r in records] for name in _TRIAL})
        rows = trials.index.repeat([len(table[names[0]]) for table in tables])
        columns = {name: trials[name].array[rows] for name in _TRIAL}
        for name in names:
            pieces = [table[name] for table in tables]
            joined = [*chain(*pieces)] if isinstance(pieces[0], list) else np.concatenate(pieces)
            columns[f"x_{name}" if name in _TRIAL else name] = joined
        frames.append(pd.DataFrame(columns))
    if not frames:
        return pd.DataFrame(columns=[*_TRIAL, index])
    return pd.concat(frames, ignore_index=True)

"""A set of trials: opened from folders, merged, and with older versions set aside."""

import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from optarena.core.messages import natural_order
from optarena.core.space import Array
from optarena.errors import UsageError
from optarena.results import store
from optarena.results.record import Designs, Record
from optarena.results.versions import current, marked, precedence

if TYPE_CHECKING:
    import pandas as pd


class Trials:
    """Trials, with `messages` about any that were left out.

    Attributes:
        unloaded: after a run, why each task that could not be loaded could not.
    """

    def __init__(
        self,
        records: Iterable[Record],
        messages: Iterable[str] = (),
        unloaded: Mapping[str, str] | None = None,
    ) -> None:
        order = functools.cache(natural_order)
        self.records = sorted(records, key=lambda r: (order(r.task), order(r.method), r.seed))
        self.messages, self.unloaded = list(messages), dict(unloaded or {})

    @property
    def failures(self) -> list[Record]:
        """The trials that failed or ran out of time."""
        return [record for record in self.records if record.status in ("failed", "timeout")]

    def designs(self, record: Record) -> Array:
        """The designs that a finished trial returned, as (n, d)."""
        return _stored_designs(record).x

    def to_frame(self) -> "pd.DataFrame":
        """One row a trial."""
        from optarena.results import frames  # pandas is slow to import

        return frames.trials_frame(self.records)

    def curves_frame(self) -> "pd.DataFrame":
        """One row a step of each trial's curve."""
        from optarena.results import frames

        return frames.curves_frame(self.records)

    def designs_frame(self) -> "pd.DataFrame":
        """One row a returned design: its true `score`, and a column for each variable."""
        from optarena.results import frames

        finished = (record for record in self.records if record.status == "ok")
        return frames.designs_frame((record, _stored_designs(record)) for record in finished)

    def designs_frames(self) -> Iterator["pd.DataFrame"]:
        """`designs_frame` a few trials at a time, each with its own task's columns alone."""
        from optarena.results import frames

        finished = (record for record in self.records if record.status == "ok")
        return frames.design_chunks((record, _stored_designs(record)) for record in finished)

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} trials, {len(self.failures)} failed>"


def open_folders(
    folders: Iterable[str | os.PathLike[str]], superseded: bool, curves: bool
) -> Trials:
    """Read and merge results folders."""
    records: list[Record] = []
    messages: list[str] = []
    for folder in (Path(os.path.expanduser(each)) for each in folders):
        if not os.path.isdir(folder):
            raise UsageError(f"There is no results folder {folder}.")
        found, damaged = store.load(folder, curves=curves)
        if not found:
            raise UsageError(" ".join([f"There are no trials in {folder}.", *damaged]))
        records += found
        messages += damaged
    unique = {record.key: record for record in sorted(records, key=precedence)}.values()
    kept = marked(unique) if superseded else current(unique)
    if replaced := len(unique) - len(kept):
        messages.append(
            f"Left out {replaced} trial(s) replaced by a later run with other source, data, oracle "
            "or device. `optarena export --superseded` includes them."
        )
    return Trials(kept, messages)


def _stored_designs(record: Record) -> Designs:
    designs = store.load_trial(record.path)[1] if record.path else None
    if designs is None:
        raise UsageError(f"{record.method} on {record.task}, seed {record.seed}, has no designs.")
    return designs

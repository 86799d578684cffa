"""Stored trials, with their leaderboard, report and comparison.

The analysis is imported on first use: SciPy would double the start-up of every command and worker.
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from optarena.api.selection import Patterns, renamed, select
from optarena.planning.trials import Seeds
from optarena.results import reference as board
from optarena.results.collection import Trials, open_folders
from optarena.results.record import Metric

if TYPE_CHECKING:
    from optarena.report.comparison import ComparisonReport
    from optarena.report.leaderboard import Leaderboard

Folder = str | os.PathLike[str]

#: By default, time counts as changed only when it is significantly past this factor.
SLOWDOWN = 1.5


class Results(Trials):
    """Trials, with `messages` about any that were left out."""

    def select(
        self,
        methods: Patterns = (),
        tasks: Patterns = (),
        seeds: Seeds | None = None,
        names: Mapping[str, str] | None = None,
    ) -> "Results":
        """Some of the trials. Ranks and tests are then worked out among those alone.

        Args:
            methods, tasks: labels, patterns with * and ?, or for tasks the names of sets.
            seeds: as for `run`.
            names: a display name for each label that is to have one.
        """
        return Results(
            renamed(select(self.records, methods, tasks, seeds), names or {}), self.messages
        )

    def leaderboard(
        self, published: bool = False, metric: Metric | None = None, summary: bool | None = None
    ) -> "Leaderboard":
        """The statistics of these trials, which print as a table and render in notebooks."""
        from optarena.report.leaderboard import Leaderboard

        return Leaderboard(self.records, published, metric, summary)

    def report(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Write one self-contained HTML file; `options` are those of `write_report`."""
        from optarena.report.page import write_report

        write_report(self, path, **options)

    def _repr_html_(self) -> str:
        return self.leaderboard()._repr_html_()


def load_results(
    *folders: Folder, superseded: bool = False, curves: bool = True, reference: bool = False
) -> Results:
    """Open and merge results folders.

    Args:
        superseded: also keep the trials that a newer version has replaced.
        curves: False leaves the curves unread, which is faster.
        reference: add the reference board's trials on the same tasks; with no folder, all of them.
    """
    if reference and not folders:
        return Results(board.load())
    trials = open_folders(folders, superseded, curves)
    added, messages = board.joined(trials.records) if reference else ([], [])
    return Results([*trials.records, *added], [*trials.messages, *messages])


def compare(
    old: Results | Folder, new: Results | Folder, slowdown: float = SLOWDOWN
) -> "ComparisonReport":
    """Compare two runs, each given as results or as a results folder."""
    from optarena.report.comparison import ComparisonReport

    old, new = (run if isinstance(run, Results) else load_results(run) for run in (old, new))
    return ComparisonReport(old.records, new.records, slowdown)

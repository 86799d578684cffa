"""The sets that a group of tasks makes."""

from collections.abc import Sequence

from optarena import TaskEntry, TaskSet


def with_splits(name: str, summary: str, entries: Sequence[TaskEntry]) -> list[TaskSet]:
    """The set of all the entries, and its `-dev` and `-test` halves."""
    uses = {"dev": "for choosing defaults", "test": "held out, for reporting"}
    halves = [
        TaskSet(
            f"{name}-{split}",
            f"The half that is {use}",
            [e.name for e in entries if e.split == split],
        )
        for split, use in uses.items()
    ]
    return [TaskSet(name, summary, [entry.name for entry in entries]), *halves]

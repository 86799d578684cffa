"""Methods that were run with several values of one option."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from optarena.analysis.overall import OverallStandings
from optarena.results.versions import plain_name, unversioned


@dataclass(frozen=True)
class Sweep:
    """One option of one method.

    Attributes:
        lines: for each setting of its other swept options, each value's row of the ranking.
    """

    method: str
    option: str
    lines: dict[str, list[tuple[Any, int]]]


def sweeps(overall: OverallStandings) -> list[Sweep]:
    """Every option in which some of a method's variants differ, all else being equal."""
    variants: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    for index, row in enumerate(overall.rows):
        record = unversioned(overall.standing(overall.tasks[0], row.method).records[0])
        variants[plain_name(record.method)][index] = record.method_options
    found = []
    for method, rows in variants.items():
        names = dict.fromkeys(name for options in rows.values() for name in options)
        varied = [
            name for name in names if len({repr(each.get(name)) for each in rows.values()}) > 1
        ]
        for option in varied:
            lines = defaultdict(list)
            for index, options in rows.items():
                others = ", ".join(
                    f"{name}={options.get(name)}" for name in varied if name != option
                )
                lines[others].append((options.get(option), index))
            if swept := {others: points for others, points in lines.items() if len(points) > 1}:
                found.append(Sweep(method, option, swept))
    return found

"""The options of the tasks with input noise."""

from dataclasses import dataclass

from optarena import option


def _budget(default: int) -> int:
    return option(default, "Evaluations after the starting data; 0 is offline", ge=0, le=100_000)


@dataclass(frozen=True)
class RobustOptions:
    """What a method gets to see, and what it is to optimize."""

    budget: int = _budget(50)
    initial: int | None = option(
        None, "Uniformly drawn starting rows: 3 to 10, or 4096 when offline", ge=1, le=1_000_000
    )
    measurement_noise: float = option(0.0, "Standard deviation added to each observation", ge=0)
    perturbed: bool = option(True, "Evaluations run at x + δ; false runs them exactly at x")
    cvar: float = option(1.0, "Optimize the mean of this worst share of outcomes", gt=0, le=1)
    batch: int = option(1, "Designs that are chosen before their results are seen", ge=1)


@dataclass(frozen=True)
class ShortOptions(RobustOptions):
    budget: int = _budget(20)


@dataclass(frozen=True)
class LongOptions(RobustOptions):
    budget: int = _budget(100)


@dataclass(frozen=True)
class HillsOptions(RobustOptions):
    budget: int | None = option(  # type: ignore[assignment]
        None, "Evaluations: 30 to 70, by the number of variables; 0 is offline", ge=0, le=100_000
    )
    instance: int = option(0, "Each number draws another problem of the same kind", ge=0)

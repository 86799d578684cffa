"""Optuna's samplers, through its ask-and-tell interface."""

from typing import Any, ClassVar

from optarena import Array, Context, Data, Problem
from optarena.errors import require_extra
from optarena_baselines.outside.base import Outside

require_extra("optuna", "optuna")

import optuna  # noqa: E402
from optuna import distributions  # noqa: E402
from optuna.trial import TrialState, create_trial  # noqa: E402


class Tpe(Outside):
    """Optuna's default sampler."""

    sampler: ClassVar[Any] = optuna.samplers.TPESampler

    def __init__(self, problem: Problem, options: Any, context: Context) -> None:
        super().__init__(problem, options, context)
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = self.sampler(seed=int(self.rng.integers(2**31)))
        self._study = optuna.create_study(direction="maximize", sampler=sampler)
        self._space = {f"x{k}": _distribution(*each) for k, each in self.ranges.items()}

    def tell(self, data: Data) -> None:
        # What was run may differ from what was asked for, so it enters as a trial of its own.
        super().tell(data)
        for trial in self._running():
            self._study.tell(trial.number, state=TrialState.FAIL)
        for values, y in zip(self.values(data.x), data.y.tolist(), strict=True):
            self._add(values, value=y)

    def ask(self, limit: int) -> Array:
        if not self._running():  # then any pending designs were not chosen by this study
            for values in self.values(self.pending):
                self._add(values, state=TrialState.RUNNING)
        chosen = self._study.ask(self._space).params
        return self.designs([[chosen[name] for name in self._space]])

    def _add(self, values: list[Any], **outcome: Any) -> None:
        params = dict(zip(self._space, values, strict=True))
        self._study.add_trial(create_trial(params=params, distributions=self._space, **outcome))

    def _running(self) -> Any:
        return self._study.get_trials(deepcopy=False, states=[TrialState.RUNNING])


class Gp(Tpe):
    """Optuna's Gaussian process, with log expected improvement."""

    sampler = optuna.samplers.GPSampler


def _distribution(lower: float, upper: float, kind: str) -> Any:
    if kind == "categorical":
        return distributions.CategoricalDistribution(range(int(upper) + 1))
    if kind == "integer":
        return distributions.IntDistribution(int(lower), int(upper))
    return distributions.FloatDistribution(lower, upper)

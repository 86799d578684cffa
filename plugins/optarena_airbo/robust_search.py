"""`robust-search`: the model that suits the evaluations, and a step of look-ahead."""

from dataclasses import replace

import numpy as np

from optarena import Array, Context, Data, Problem
from optarena.core.noise import run_once
from optarena.toolkit import Candidates, Prior
from optarena_airbo import kernels
from optarena_airbo.belief import Belief
from optarena_airbo.inputs import Inputs
from optarena_airbo.loop import Airbo
from optarena_airbo.options import LoopOptions, RobustSearchOptions
from optarena_airbo.simulator import Plain, Simulator
from optarena_airbo.tempering import Tempering

#: A result's surprise, in standard deviations, and its chance.
_SURPRISES = np.linspace(-4, 4, 17)
_CHANCES = np.exp(-(_SURPRISES**2) / 2) / np.exp(-(_SURPRISES**2) / 2).sum()
#: About how many designs of each kind contend to be the best, and how many runs are weighed.
_CONTENDERS, _PROBES = 12, 64
#: Without input noise, a space of up to this many designs is ranked whole.
_WHOLE_SPACE = 4096
_FINAL_DRAWS, _FINAL_STEPS = 128, np.geomspace(0.05, 0.003, 8)


class RobustSearch(Airbo):
    """Bayesian optimization of the mean or the CVaR of f(x + δ), or of f if there is no noise.

    Evaluations that run exactly at x teach f itself, which is then averaged over the known noise
    (see `Simulator`). Those that run at x + δ are draws about the mean, which is modelled by a
    kernel between the distributions of the inputs.

    The next run is the one with the highest knowledge gradient (Frazier, Powell and Dayanik, 2009):
    the expected rise of the best predicted objective, once its result is known. A simulator is thus
    run where the noise will take the best designs, and a noisy process is run again where that
    settles a close contest. One noisy result moves little, so looking a step ahead explores too
    little there, and an upper confidence bound spends the first part of that budget. Noisy results
    at poor designs are also tempered (see `Tempering`).
    """

    thrift = 0.4

    def __init__(self, problem: Problem, options: RobustSearchOptions, context: Context) -> None:
        self._exact = problem.noise is None or not problem.perturbed
        self._explore = 0.0 if self._exact else options.explore
        self._kernel = options.kernel
        self._tempering: Tempering | None = None
        loop = LoopOptions(
            caution=options.caution,
            candidates=options.candidates,
            draws=options.draws or (32 if self._exact else LoopOptions.draws),
        )
        if self._exact:
            loop = replace(loop, heteroscedastic=problem.environment is not None)
        super().__init__(problem, loop, context)

    def _make_belief(self, inputs: Inputs, length: float) -> Belief:
        problem = self.problem
        if self._exact:
            exact = not problem.perturbed and problem.environment is None
            return Simulator(problem, Plain(inputs, self.options, length, exact), self.device)
        kind = kernels.Mmd if self._kernel == "mmd" else kernels.MeanEmbedding
        kernel = kind(inputs, self.options, self.space.sample(16, self.rng, problem.data.x), length)
        # AIRBO holds the signal high, and so takes scatter for structure.
        kernel.priors = [Prior(0.5, 0.7), *kernel.priors[1:]]
        return Belief(problem, kernel, self.device)

    def ask(self, limit: int) -> Array:
        if not len(self.data) or self._spent() < self._explore:
            return super().ask(limit)
        belief, found = self._outlook()
        contenders = self._contenders(found)
        targets = probes = found.x[contenders]
        if self.problem.noise is not None:
            near = targets[self.rng.integers(len(targets), size=_PROBES)]
            if self._exact:
                near = self.space.clip(run_once(near, self.space, self.problem.noise, self.rng))
            else:
                near = self._search.children(near, self.data.x, 0.05)
            probes = np.concatenate([targets, near])
        moves = belief.lessons(targets, probes)[..., None] * _SURPRISES
        behind = found.mean[contenders] - found.mean[contenders].max()
        gain = (behind[:, None, None] + moves).max(axis=0) @ _CHANCES
        # Where no result could change the choice, the upper bound decides.
        ranked = probes[np.argsort(-gain)[: (gain > 1e-9 * belief.gp.scale).sum()]]
        return self._choose(np.concatenate([ranked, found.ranked(self._acquisition)]))

    def recommend(self) -> Array:
        if len(self.data) and self._spent() >= 1:
            self._polish()
        return super().recommend()

    def predict(self, x: Array) -> tuple[Array, Array]:
        mean, std = self.belief.predict(x)
        return self._tempering.restored(mean, std) if self._tempering else (mean, std)

    def held_out(self) -> tuple[Array, Array] | None:
        if (found := super().held_out()) is None or self._tempering is None:
            return found
        return found[0], self._tempering.restored(found[1], found[1])[0]

    def _modelled(self, latest: Data) -> Data:
        scattered = not self._exact or self.problem.environment is not None
        if not scattered or self.problem.cvar < 1:  # a CVaR is all about the bad results
            return self.data
        if self._tempering is None:
            self._tempering, expected = Tempering(latest.y), np.full(len(latest), -np.inf)
        else:
            mean, std = self.belief.predict(latest.x)
            expected = mean - 2 * std
        return Data(self.data.x, self._tempering.tempered(self.data.y, expected))

    def _contenders(self, found: Candidates) -> Array:
        """Rows of the feasible designs that lead under one degree of optimism or another."""
        n, hopeful = _CONTENDERS, found.order(self._acquisition)
        leading = [hopeful[:3], hopeful[: 8 * n : 8], found.order(self._lower_bound)[: 4 * n : 4]]
        leading += [np.argsort(-found.mean - z * found.std)[:n:2] for z in (0, 1, 3)]
        rows = np.unique(np.concatenate(leading))
        return np.asarray(rows[found.violation[rows] <= found.violation.min()])

    def _searched(self, belief: Belief, start: Candidates) -> Candidates:
        if self.problem.noise is None and self.space.size <= _WHOLE_SPACE:
            return Candidates.judge(self.problem, belief.predict, self.space.everything())
        return super()._searched(belief, start)

    def _polish(self) -> None:
        """Search once more near the best designs, on more draws and in finer steps."""
        leaders = [self._candidates().ranked(self._lower_bound)[:32]]
        leaders.append(self._observed.ranked(self._lower_bound)[:16])
        if isinstance(self.belief, Simulator):
            self.belief.draws = max(self.belief.draws, _FINAL_DRAWS)
        found = Candidates.judge(self.problem, self.belief.predict, np.concatenate(leaders))
        for step in _FINAL_STEPS:
            parents = found.ranked(self._lower_bound)[:4].repeat(12, axis=0)
            children = self._search.children(parents, self.data.x, step)
            found += Candidates.judge(self.problem, self.belief.predict, children)
        self._found = found

"""AIRBO's loop (Yang, Lyu, Lyu and Chen, 2023), and the surrogates that it is compared on."""

import math
from typing import ClassVar

import numpy as np
from scipy.special import erfcx

from optarena import Array, Context, Data, Method, Problem
from optarena.core.designs import key_set
from optarena.toolkit import Candidates, MutationSearch
from optarena.toolkit.search import Criterion, violation
from optarena_airbo import kernels
from optarena_airbo.belief import Belief
from optarena_airbo.embedding import spacing
from optarena_airbo.inputs import FULL_EFFORT_ROWS, MAX_ROWS, Inputs
from optarena_airbo.options import LoopOptions


class Airbo(Method):
    """Bayesian optimization of E[f(x + δ)] with a GP on the distributions of the inputs.

    Environment variables have the same distribution at every design and are never observed, so the
    GP models the expectation over them, and their effect joins the fitted observation noise.
    Designs are evaluated and recommended only if they meet the constraints, once any does.

    Departures from the paper, which `preset=paper` undoes:

    - Lengthscales are fitted per variable, under a prior at the finest scale that the budget can
      resolve. At the paper's l = 1 the kernel hardly sees the noise.
    - Observation noise differs between designs, as input noise makes it do.
    - The acquisition is an upper confidence bound, as wide as the budget can afford in that many
      dimensions. Expected improvement stalls on a lucky result, or before it finds a narrow peak.
    - The recommendation is the best lower bound, and need not have been evaluated.

    Under any preset the acquisition is maximised without gradients (see `MutationSearch`).
    """

    options: LoopOptions
    kernel: ClassVar[type[kernels.InputKernel]] = kernels.Mmd
    #: How fast exploration falls as the budget thins out over more variables. Chosen on noisy-dev.
    thrift: ClassVar[float] = 1.3

    def __init__(self, problem: Problem, options: LoopOptions, context: Context) -> None:
        super().__init__(problem, options, context)
        inputs = Inputs(problem, int(self.rng.integers(2**63)), self.device)
        rows = min(max(len(problem.data) + problem.budget, 1), MAX_ROWS)
        self._cell = rows ** (-1 / self.space.dim)  # of a grid of all the evaluations
        self.belief = self._make_belief(
            inputs, options.lengthscale or spacing(rows, self.space.dim)
        )
        self._search = MutationSearch(problem, self.rng)
        self._violations = np.empty(0)
        self._found: Candidates | None = None
        self._leaders = self.data.x

    def _make_belief(self, inputs: Inputs, length: float) -> Belief:
        probes = self.space.sample(16, self.rng, self.problem.data.x)
        return Belief(self.problem, self.kernel(inputs, self.options, probes, length), self.device)

    def tell(self, data: Data) -> None:
        if not len(data):
            return
        super().tell(data)
        self._violations = np.append(self._violations, violation(self.problem, data.x))
        self.belief.update(self._modelled(data))
        if self.belief.failure:
            self.note(self.belief.failure)
        self._observed = self._at_data(self.belief)
        self._found = None

    def ask(self, limit: int) -> Array:
        if not len(self.data):
            return self.problem.pick(self.space.sample(64, self.rng), 1)
        return self._choose(self._outlook()[1].ranked(self._acquisition))

    def recommend(self) -> Array:
        if not len(self.data):
            return self.space.sample(self.problem.n_designs, self.rng)
        ranked = self._candidates().ranked(self._lower_bound)
        evaluated = self._observed.ranked(self._lower_bound)
        # The search's runners-up are all but copies of its winner, so evaluated designs go first.
        order = [evaluated, ranked]
        if self.options.recommend == "searched":
            order.insert(0, self.problem.pick(ranked, 1))
        return self.problem.pick(np.concatenate(order), distinct=True, skip=key_set(self.failed))

    def predict(self, x: Array) -> tuple[Array, Array]:
        return self.belief.predict(x)

    def held_out(self) -> tuple[Array, Array] | None:
        if len(self.data) < 2 or not np.ptp(self.data.x, axis=0).any():
            return None
        return self.data.y[self.belief.rows], self.belief.left_out()

    def _modelled(self, latest: Data) -> Data:
        """All the data as the belief is to see it."""
        return self.data

    def _spent(self) -> float:
        """The share of the budget that is gone."""
        return min((len(self.data) - len(self.problem.data)) / max(self.problem.budget, 1), 1)

    def _choose(self, ranked: Array) -> Array:
        """The first design that is worth a run."""
        taken = [self.pending, self.failed]
        if not self.problem.environment and not (self.problem.noise and self.problem.perturbed):
            # A design that runs exactly as chosen teaches less a second time than a new one would.
            taken.append(self.data.x)
        spare = self.space.sample(16, self.rng, self.problem.data.x)
        return self.problem.pick(np.concatenate([ranked, spare]), 1, skip=key_set(*taken))

    def _outlook(self) -> tuple[Belief, Candidates]:
        """The belief once the designs that have no result are discounted, and a search under it."""
        if not len(self.pending) and not len(self.failed):
            return self.belief, self._candidates()
        belief = self.belief.awaiting(self.pending[-FULL_EFFORT_ROWS:], self.failed[-MAX_ROWS:])
        return belief, self._searched(belief, self._at_data(belief))

    def _at_data(self, belief: Belief) -> Candidates:
        if not np.array_equal(inside := self.space.clip(belief.x), belief.x):
            # Rows outside the bounds teach the model, and the nearest valid designs stand for them.
            return Candidates.judge(self.problem, belief.predict, inside)
        return Candidates(belief.x, *belief.predict(), self._violations[belief.rows])

    def _candidates(self) -> Candidates:
        """One search after each observation serves both `ask` and `recommend`."""
        if self._found is None:
            self._found = self._searched(self.belief, self._observed)
        return self._found

    def _searched(self, belief: Belief, start: Candidates) -> Candidates:
        criteria: list[Criterion] = [self._acquisition, self._lower_bound]
        if len(x := self._leaders):
            start += Candidates.judge(self.problem, belief.predict, x)
        effort = min(FULL_EFFORT_ROWS / len(belief.rows), 1)
        size = math.ceil(effort * self.options.candidates)
        found = self._search.run(belief.predict, start, criteria, size)
        self._leaders = found.x[[found.order(each)[0] for each in criteria]]
        return found

    def _lower_bound(self, mean: Array, std: Array) -> Array:
        return np.asarray(mean - self.options.caution * std)

    def _acquisition(self, mean: Array, std: Array) -> Array:
        if self.options.acquisition == "ei":
            best = self._observed.mean[self._observed.order(lambda mean, std: mean)[0]]
            return np.asarray(_log_expected_improvement((mean - best) / std) + np.log(std))
        return np.asarray(mean + self._exploration() * std)

    def _exploration(self) -> float:
        """The upper bound's width: less where the budget is thin, and less as it is spent."""
        affordable = max(1 - self._cell, 0.1) ** self.thrift
        return float(self.options.exploration * affordable * (1 - 0.3 * self._spent()))


def _log_expected_improvement(z: Array) -> Array:
    """log(φ(z) + z·Φ(z)), by way of h(z) = h(−z) + z and a form that does not underflow."""
    far = np.minimum(np.abs(z), 1e4)
    mills = math.sqrt(math.pi / 2) * erfcx(far / math.sqrt(2))
    below = np.log1p(-far * mills) - (far**2 + math.log(2 * math.pi)) / 2
    return np.asarray(np.where(z > 0, np.log(np.exp(below) + np.abs(z)), below))


class Gp(Airbo):
    """The loop on a Matérn GP."""

    kernel = kernels.Matern


class Ugp(Airbo):
    """The loop on uGP (Oliveira, Ott and Ramos, 2019)."""

    kernel = kernels.MeanEmbedding


class Skl(Airbo):
    """The loop on the symmetrised Kullback–Leibler kernel (Moreno, Ho and Vasconcelos, 2003)."""

    kernel = kernels.SymmetrisedKl


class Erbf(Airbo):
    """The loop on the expected RBF kernel (Dallaire, Besse and Chaib-draa, 2009)."""

    kernel = kernels.ExpectedRbf

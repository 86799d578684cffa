"""AIRBO's loop (Yang, Lyu, Lyu and Chen, 2023), and the surrogates that it is compared on."""

import math
from typing import ClassVar

import numpy as np
from scipy.special import erfcx

from optarena import Array, Context, Data, Method, Problem
from optarena.core.designs import design_keys
from optarena.toolkit import Candidates, FitError, GaussianProcess, MutationSearch
from optarena.toolkit.search import Criterion, violation
from optarena_airbo import kernels
from optarena_airbo.embedding import spacing
from optarena_airbo.inputs import FULL_EFFORT_ROWS, MAX_ROWS, Inputs, training_rows
from optarena_airbo.options import LoopOptions

_SURPRISE = 4.0  # standard deviations by which a result must miss to force a refit
# Exploring pays while a grid of all the evaluations would have four or more points a side.
_CELLS, _AFFORDABLE = (0.25, 0.6, 1.0), (1.0, 0.25, 0.1)
_FINAL_EXPLORATION = 0.7  # as a share of the first step's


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

    def __init__(self, problem: Problem, options: LoopOptions, context: Context) -> None:
        super().__init__(problem, options, context)
        inputs = Inputs(problem, int(self.rng.integers(2**63)), self.device)
        rows = min(max(len(problem.data) + problem.budget, 1), MAX_ROWS)
        length = options.lengthscale or spacing(rows, self.space.dim)
        cell = rows ** (-1 / self.space.dim)  # of a grid of all the evaluations
        self._exploration = options.exploration * np.interp(cell, _CELLS, _AFFORDABLE)
        probes = self.space.sample(16, self.rng, problem.data.x)
        self._kernel = self.kernel(inputs, options, probes, length)
        self._gp = GaussianProcess(
            self._kernel, self.device, block=FULL_EFFORT_ROWS, priors=options.priors
        )
        self._search = MutationSearch(problem, self.rng)
        self._rows = np.empty(0, dtype=int)  # of the data, which the GP holds
        self._levels = self._violations = np.empty(0)
        self._settled: set[bytes] = set()
        self._fitted_rows = 0
        self._found: Candidates | None = None
        self._leaders = probes[:0]

    def tell(self, data: Data) -> None:
        if not len(data):
            return
        super().tell(data)
        if self.problem.noise is None and self.problem.environment is None:
            # A design that runs exactly as chosen teaches less a second time than a new one would.
            self._settled.update(design_keys(data.x).tolist())
        levels = data.y
        refit = len(self.data) >= self._fitted_rows * (1 + self.options.refit_growth)
        if self._fitted_rows:
            levels, std = self.predict(data.x)
            misses = np.abs(data.y - levels) / np.hypot(std, self._gp.typical_noise())
            refit |= bool(misses.max() > _SURPRISE)
        self._levels = np.concatenate([self._levels, levels])
        rows = training_rows(self.data.y)
        x, kept = self.data.x[rows], np.flatnonzero(np.isin(self._rows, rows))
        self._rows, added = rows, x[len(kept) :]
        self._gp.observe(self._kernel.embed(added), self.data.y[rows], kept, self._levels[rows])
        self._violations = np.append(self._violations[kept], violation(self.problem, added))
        if refit:
            self._fitted_rows = len(self.data)
            try:
                (self._gp.fit_by_adam if self.options.optimizer == "adam" else self._gp.fit)()
            except FitError as error:
                self.note(f"The GP fit on {len(x)} rows failed ({error}); kept the last good one.")
        self._gp.condition()
        self._observed = Candidates(x, *self._gp.predict(), self._violations)
        self._levels[rows] = self._gp.left_out()
        self._found = None

    def ask(self, limit: int) -> Array:
        if not len(self.data):
            return self.space.sample(1, self.rng)
        ranked = self._candidates().ranked(self._acquisition)
        return self.problem.pick(ranked, 1, distinct=True, skip=self._settled)

    def recommend(self) -> Array:
        if not len(self.data):
            return self.space.sample(self.problem.n_designs, self.rng)
        ranked = self._candidates().ranked(self._lower_bound)
        evaluated = self._observed.ranked(self._lower_bound)
        # The search's runners-up are all but copies of its winner, so evaluated designs go first.
        order = [evaluated, ranked]
        if self.options.recommend == "searched":
            order.insert(0, self.problem.pick(ranked, 1))
        return self.problem.pick(np.concatenate(order), distinct=True)

    def predict(self, x: Array) -> tuple[Array, Array]:
        return self._gp.predict(self._kernel.embed(x))

    def _candidates(self) -> Candidates:
        """One search after each observation serves both `ask` and `recommend`."""
        if self._found is None:
            criteria: list[Criterion] = [self._acquisition, self._lower_bound]
            start = self._observed
            if len(x := self._leaders):
                start += Candidates.judge(self.problem, self.predict, x)
            effort = min(FULL_EFFORT_ROWS / len(self._rows), 1)
            size = math.ceil(effort * self.options.candidates)
            self._found = self._search.run(self.predict, start, criteria, size)
            self._leaders = self._found.x[[self._found.order(each)[0] for each in criteria]]
        return self._found

    def _lower_bound(self, mean: Array, std: Array) -> Array:
        return np.asarray(mean - self.options.caution * std)

    def _acquisition(self, mean: Array, std: Array) -> Array:
        if self.options.acquisition == "ei":
            best = self._observed.mean[self._observed.order(lambda mean, std: mean)[0]]
            return np.asarray(_log_expected_improvement((mean - best) / std) + np.log(std))
        spent = (len(self.data) - len(self.problem.data)) / max(self.problem.budget, 1)
        return np.asarray(mean + self._exploration * (1 - (1 - _FINAL_EXPLORATION) * spent) * std)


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

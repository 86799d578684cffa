"""BoTorch as its tutorials use it, which is what one would run instead of AIRBO."""

import warnings

import numpy as np
import torch
from botorch.acquisition import (
    AcquisitionFunction,
    LogExpectedImprovement,
    qLogExpectedImprovement,
    qLogNoisyExpectedImprovement,
)
from botorch.acquisition.risk_measures import CVaR, Expectation, RiskMeasureMCObjective
from botorch.exceptions import BotorchWarning, ModelFittingError
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.models.transforms.input import InputPerturbation
from botorch.optim import optimize_acqf
from botorch.sampling import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood
from linear_operator.utils.errors import NanError, NotPSDError
from torch import Tensor

from optarena import Array, Context, Data, Method, Problem
from optarena.toolkit import Candidates, MutationSearch
from optarena.toolkit.search import violation
from optarena_airbo.inputs import Inputs, training_rows
from optarena_airbo.options import BotorchOptions, BotorchRobustOptions

_CONSTRAINED_CANDIDATES = 64
_BASELINE, _PREDICTION_DRAWS = 16, 128


class BotorchEi(Method):
    """`SingleTaskGP` refitted at every step, `LogExpectedImprovement` and `optimize_acqf`.

    It recommends the evaluated design with the best posterior mean. Discrete variables are relaxed
    and rounded. Chance constraints have no gradient, so under them a random search carries on from
    the designs that `optimize_acqf` found.
    """

    options: BotorchOptions
    #: Designs that BoTorch is given at once. By default it takes all, whatever memory that needs.
    _batch = 512

    def __init__(self, problem: Problem, options: BotorchOptions, context: Context) -> None:
        super().__init__(problem, options, context)
        self._inputs = Inputs(problem, int(self.rng.integers(2**63)), self.device)
        self._last_good: dict[str, Tensor] = {}

    def tell(self, data: Data) -> None:
        if not len(data):
            return
        super().tell(data)
        rows = training_rows(self.data.y)
        self._x, self._u = self.data.x[rows], self._inputs.encode(self.data.x[rows])
        self._y = torch.as_tensor(self.data.y[rows, None], device=self.device)
        with warnings.catch_warnings(action="ignore", category=BotorchWarning):
            self._model = model = SingleTaskGP(self._u, self._y)
        try:
            fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
            self._last_good = dict(model.named_parameters())
        except (ModelFittingError, NotPSDError, NanError) as error:
            self.note(f"The GP fit on {len(rows)} rows failed ({error}); kept the last good one.")
            with torch.no_grad():
                for name, value in self._last_good.items():
                    model.get_parameter(name).copy_(value)
            model.eval()

    def ask(self, limit: int) -> Array:
        if not len(self.data):
            return self.space.sample(1, self.rng)
        # BoTorch warns of jitter and retries, which it deals with itself.
        with warnings.catch_warnings(action="ignore"):
            return self._maximise(self._acquisition())

    def _maximise(self, acquisition: AcquisitionFunction) -> Array:
        ends, values = optimize_acqf(
            acquisition,
            bounds=torch.stack([torch.zeros_like(self._u[0]), torch.ones_like(self._u[0])]),
            q=1,
            num_restarts=self.options.restarts,
            raw_samples=max(self.options.raw_samples, self.options.restarts),
            options={"init_batch_limit": self._batch},
            return_best_only=False,
        )
        x = self._inputs.decode(ends[:, 0])
        if not self.problem.constraints:
            return x[[int(values.argmax())]]

        @torch.no_grad()
        def worth(x: Array) -> tuple[Array, Array]:
            values = [acquisition(u) for u in self._batches(x)]
            return torch.cat(values).cpu().numpy(), np.zeros(len(x))

        search = MutationSearch(self.problem, self.rng)
        start = Candidates.judge(self.problem, worth, np.concatenate([x, self._x]))
        found = search.run(worth, start, [_by_mean], _CONSTRAINED_CANDIDATES)
        return self.problem.pick(found.ranked(_by_mean), 1)

    def recommend(self) -> Array:
        if not len(self.data):
            return self.space.sample(self.problem.n_designs, self.rng)
        observed = Candidates.judge(self.problem, self.predict, self._x)
        return self.problem.pick(observed.ranked(_by_mean), distinct=True)

    @torch.no_grad()
    def predict(self, x: Array) -> tuple[Array, Array]:
        # A batch entry holds one design's perturbations, or the design alone if there are none.
        joints = (self._model.posterior(u).distribution for u in self._batches(x))
        moments = [torch.stack([j.mean.mean(1), j.covariance_matrix.mean((1, 2))]) for j in joints]
        mean, variance = torch.hstack(moments).cpu().numpy()
        return mean, np.sqrt(variance.clip(0))

    def _batches(self, x: Array) -> tuple[Tensor, ...]:
        return torch.split(self._inputs.encode(x)[:, None], self._batch)

    def _acquisition(self) -> AcquisitionFunction:
        best = self._y[self._allowed()].max()
        if (pending := self._pending()) is not None:
            return qLogExpectedImprovement(self._model, best, X_pending=pending)
        return LogExpectedImprovement(self._model, best)

    def _pending(self) -> Tensor | None:
        return self._inputs.encode(self.pending) if len(self.pending) else None

    def _allowed(self) -> Tensor:
        """The observations that there is to improve on: those that violate the least."""
        violations = violation(self.problem, self._x)
        return torch.as_tensor(violations == violations.min(), device=self.device)


class BotorchRobust(BotorchEi):
    """The same GP, under the noise of `InputPerturbation`, with `Expectation` or `CVaR`; qLogNEI.

    As in BoTorch's tutorial on input perturbations, each step takes new draws, and designs are
    ranked on more draws than are searched with. Unlike there, improvement is measured from the 16
    best observations alone: its time and memory grow with the square of their perturbations.
    """

    options: BotorchRobustOptions
    _batch = 16

    def predict(self, x: Array) -> tuple[Array, Array]:
        draws = self._perturb(_PREDICTION_DRAWS, self._inputs.seed)
        if self.problem.cvar == 1:
            return super().predict(x)
        sampler = SobolQMCNormalSampler(torch.Size([self.options.mc_samples]), seed=0)
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            risks = [self._risk(draws)(sampler(self._model.posterior(u))) for u in self._batches(x)]
        samples = torch.cat(risks, dim=1)[..., 0].cpu().numpy()
        return samples.mean(axis=0), samples.std(axis=0)

    def _risk(self, draws: int) -> RiskMeasureMCObjective:
        share = self.problem.cvar
        # BoTorch's α is the share of outcomes that is left out.
        return Expectation(n_w=draws) if share == 1 else CVaR(alpha=1 - share, n_w=draws)

    def _perturb(self, count: int, seed: int) -> int:
        """Make the model take that many draws of each design, or one if there is no noise."""

        def deviations(u: Tensor) -> Tensor:
            draws = self._inputs.deviations(self._inputs.decode(u.flatten(end_dim=-2)), count, seed)
            return torch.unflatten(draws, 0, u.shape[:-1])

        first, varies = deviations(self._u[:1])[0], self._inputs.varies
        self._model.input_transform = InputPerturbation(deviations if varies else first).eval()
        return len(first)

    def _acquisition(self) -> AcquisitionFunction:
        allowed = self._x[self._allowed().cpu().numpy()]
        baseline = Data(allowed, self.predict(allowed)[0]).top(min(len(allowed), _BASELINE)).x
        draws = self._perturb(self.options.perturbations, int(self.rng.integers(2**63)))
        return qLogNoisyExpectedImprovement(
            self._model,
            X_baseline=self._inputs.encode(baseline),
            sampler=SobolQMCNormalSampler(torch.Size([self.options.mc_samples])),
            objective=self._risk(draws),
            X_pending=self._pending(),
            prune_baseline=True,
        )


def _by_mean(mean: Array, std: Array) -> Array:
    return mean

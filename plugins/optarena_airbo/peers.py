"""BoTorch as its tutorials use it, which is what one would run instead of AIRBO."""

import warnings

import numpy as np
import torch
from botorch.acquisition import (
    AcquisitionFunction,
    LogExpectedImprovement,
    qLogNoisyExpectedImprovement,
)
from botorch.acquisition.risk_measures import Expectation
from botorch.exceptions import BotorchWarning, ModelFittingError
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.models.transforms.input import InputPerturbation, InputTransform
from botorch.optim import optimize_acqf
from botorch.sampling import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood
from linear_operator.utils.errors import NanError, NotPSDError
from torch import Tensor

from optarena import Array, Context, Data, Method, Problem
from optarena_airbo.feasibility import first_feasible, violation
from optarena_airbo.inputs import Inputs, training_rows
from optarena_airbo.options import BotorchOptions, BotorchRobustOptions
from optarena_airbo.search import Candidates, Search

_CONSTRAINED_CANDIDATES = 64


class BotorchEi(Method):
    """`SingleTaskGP` refitted at every step, `LogExpectedImprovement` and `optimize_acqf`.

    It recommends the evaluated design with the best posterior mean. Discrete variables are relaxed
    and rounded. Chance constraints have no gradient, so under them a random search carries on from
    the designs that `optimize_acqf` found.
    """

    options: BotorchOptions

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
            self._model = model = SingleTaskGP(self._u, self._y, input_transform=self._transform())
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
            return_best_only=False,
        )
        x = self._inputs.decode(ends[:, 0])
        if not self.problem.constraints:
            return x[[int(values.argmax())]]

        @torch.no_grad()
        def worth(x: Array) -> tuple[Array, Array]:
            return acquisition(self._inputs.encode(x)[:, None]).cpu().numpy(), np.zeros(len(x))

        search = Search(self.problem, self._inputs, self.rng)
        start = Candidates.judge(self.problem, worth, np.concatenate([x, self._x]))
        found = search.run(worth, start, [_by_mean], _CONSTRAINED_CANDIDATES)
        return first_feasible(self.problem, found.x[found.order(_by_mean)], 1)

    def recommend(self) -> Array:
        if not len(self.data):
            return self.space.sample(self.problem.n_designs, self.rng)
        observed = Candidates.judge(self.problem, self.predict, self._x)
        ranked = observed.x[observed.order(_by_mean)]
        return first_feasible(self.problem, ranked, self.problem.n_designs)

    @torch.no_grad()
    def predict(self, x: Array) -> tuple[Array, Array]:
        # A batch entry holds one design's perturbations, or the design alone if there are none.
        joint = self._model.posterior(self._inputs.encode(x)[:, None]).distribution
        variance = joint.covariance_matrix.mean(dim=(1, 2)).clamp_min(0)
        return joint.mean.mean(dim=1).cpu().numpy(), variance.sqrt().cpu().numpy()

    def _transform(self) -> InputTransform | None:
        return None

    def _acquisition(self) -> AcquisitionFunction:
        return LogExpectedImprovement(self._model, best_f=self._y[self._allowed()].max())

    def _allowed(self) -> Tensor:
        """The observations that there is to improve on: those that violate the least."""
        violations = violation(self.problem, self._x)
        return torch.as_tensor(violations == violations.min(), device=self.device)


class BotorchRobust(BotorchEi):
    """The same GP, averaged over fixed draws by `InputPerturbation` and `Expectation`; qLogNEI."""

    options: BotorchRobustOptions

    def _transform(self) -> InputTransform:
        noise = self.problem.noise
        if noise is not None and noise.depends_on_x:
            return InputPerturbation(self._deviations)
        return InputPerturbation(self._deviations(self._u[:1])[0])

    def _deviations(self, u: Tensor) -> Tensor:
        x = self._inputs.decode(u.flatten(end_dim=-2))
        draws = self._inputs.deviations(x, self.options.perturbations)
        return torch.unflatten(draws, 0, u.shape[:-1])

    def _acquisition(self) -> AcquisitionFunction:
        return qLogNoisyExpectedImprovement(
            self._model,
            X_baseline=self._u[self._allowed()],
            sampler=SobolQMCNormalSampler(torch.Size([self.options.mc_samples])),
            objective=Expectation(n_w=self._deviations(self._u[:1]).shape[1]),
            prune_baseline=True,
        )


def _by_mean(mean: Array, std: Array) -> Array:
    return mean

"""The hand-derived gradient, the dropout, the chains and the losses."""

import numpy as np
import pytest
import torch

from optarena import Categorical, Continuous, Space
from optarena.core.options import build_options
from optarena.toolkit import Encoding, Motifs
from optarena_arcoo.dynamics import Ascent, RiskScale
from optarena_arcoo.model import Dropout, DualHead, PredictionGradient, has_bfloat16
from optarena_arcoo.options import ArcooOptions
from optarena_arcoo.training import Trainer, energy_loss

PAPER = build_options(ArcooOptions, {"preset": "paper"}, "arcoo")


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def encoding_of(space, **style):
    return Encoding(space, space.sample(20, np.random.default_rng(0)), **style)


@pytest.mark.parametrize("rate", [0, 0.2])
@pytest.mark.parametrize("convolve", [False, True])
def test_the_gradient_equals_autograds(rate, convolve):
    encoding = encoding_of(Space.sequence(16, "ACGT"))
    model = DualHead(64, 33, seeded(), Motifs(encoding, seeded()) if convolve else None)
    z = torch.randn(7, 64, generator=seeded(), requires_grad=True)
    (expected,) = torch.autograd.grad(model.prediction(z, Dropout(rate, seeded(1))).sum(), z)
    gradient = PredictionGradient(model, Dropout(rate, seeded(1)))
    torch.testing.assert_close(gradient(z.detach()), expected)


def test_bfloat16_keeps_the_gradients_direction_and_the_designs_precision():
    model, z = DualHead(24, 256, seeded()), torch.randn(50, 24, generator=seeded())
    exact, rounded = (
        PredictionGradient(model)(z),
        PredictionGradient(model, None, torch.bfloat16)(z),
    )
    assert rounded.dtype == torch.float32
    assert torch.cosine_similarity(exact, rounded).min() > 0.99


@pytest.mark.parametrize(("flags", "used"), [({"avx2": True}, False), ({"amx_bf16": True}, True)])
def test_bfloat16_is_used_only_where_the_processor_has_it(monkeypatch, flags, used):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)
    trainer = Trainer(DualHead(2, 4, seeded()), None, PAPER, seeded())
    assert has_bfloat16("cpu") == (trainer.chain_dtype == torch.bfloat16) == used


def test_dropout_drops_its_share_of_every_unit_and_keeps_the_mean():
    kept = Dropout(0.2, seeded())(torch.ones(20_000, 8))
    np.testing.assert_allclose((kept == 0).float().mean(0), 0.2, atol=0.01)
    assert kept.mean() == pytest.approx(1, abs=0.005)


def test_step_sizes_are_the_authors():
    def step(encoding):
        z = torch.zeros(1, encoding.size)
        return Ascent(encoding, PAPER).chain(z, torch.ones_like, 1)

    dna = encoding_of(Space.sequence(8, "ACGT"), categories="logits")
    np.testing.assert_allclose(step(dna), 9.80, atol=0.005)
    np.testing.assert_allclose(step(encoding_of(Space.box([(0, 1)] * 86))), 0.185, atol=0.001)


def test_a_chain_on_a_slope_has_the_closed_forms_drift_and_spread():
    ascent = Ascent(encoding_of(Space.box([(0, 1)] * 4)), ArcooOptions(m=0.01, project=False))
    end = ascent.chain(torch.zeros(5000, 4), torch.ones_like, 8, seeded())
    assert end.mean() == pytest.approx(8 * 0.01 * 2, abs=1e-4)
    assert end.std() == pytest.approx(1e-3 * np.linalg.norm(np.arange(8) / 8), rel=0.02)


def test_a_chain_keeps_numbers_in_bounds_and_lets_class_scores_grow():
    space = Space([Continuous("a", 0, 1), Categorical("b", "xy")])
    ascent = Ascent(encoding_of(space, standardize="none"), ArcooOptions(m=1 / 2**0.5))
    for steepness in (1, 100):  # a class's step is set by the slopes' spread
        slope = steepness * torch.tensor([[1.0, 1, -1]])
        end = ascent.chain(torch.zeros(1, 3), lambda z, slope=slope: slope, 5)
        np.testing.assert_allclose(end, [[1, 5 / 2**0.5, -5 / 2**0.5]], rtol=1e-6)


def test_the_energy_loss_is_least_at_minus_and_plus_a_half():
    energies = torch.tensor([[-0.5], [0.5]], requires_grad=True)
    assert torch.autograd.grad(energy_loss(*energies), energies)[0].abs().max() == 0
    assert energy_loss(*energies) < energy_loss(*-energies)


def test_the_risk_factor_falls_from_one_at_e_p_to_zero_at_e_q():
    assert RiskScale(-1, 3).factor(torch.tensor([-9.0, -1, 0, 3, 9])).tolist() == [1, 1, 0.75, 0, 0]
    assert not RiskScale(1, 1).informative
    assert not RiskScale(1, 0).informative

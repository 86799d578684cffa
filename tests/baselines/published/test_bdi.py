"""BDI's kernel is that of a wide network."""

import torch

from optarena_baselines.published.bdi import _Table, tangent_kernel


def test_the_kernel_is_the_product_of_a_wide_networks_gradients():
    generator, width, depth = torch.Generator().manual_seed(0), 2048, 2
    shapes = [(3, width), (width, width), (width, 1)]
    weights = [torch.randn(shape, generator=generator).requires_grad_() for shape in shapes]

    def gradient(x):
        for weight in weights[:-1]:
            x = (x @ weight).relu() * (2 / width) ** 0.5
        return torch.cat([g.flatten() for g in torch.autograd.grad(x @ weights[-1], weights)])

    a, b = torch.tensor([1.0, 0, 0]), torch.tensor([0.6, 0.8, 0])
    first, second = gradient(a), gradient(b)
    found = first @ second / (first.norm() * second.norm())
    assert abs(found - tangent_kernel(a @ b, depth)) < 0.03


def test_the_table_gives_the_kernel_and_its_slope():
    cosine = torch.linspace(-0.9, 0.999, 1001, dtype=torch.float64, requires_grad=True)
    exact, read = tangent_kernel(cosine, 5), _Table(5, "cpu")(cosine.float())
    assert (exact - read).abs().max() < 1e-5
    slopes = [torch.autograd.grad(each[1:].sum(), cosine)[0][1:] for each in (exact, read)]
    assert torch.allclose(*slopes, rtol=0.02, atol=0.01)

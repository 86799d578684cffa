"""UTR's oracle: Design-Bench's convolutional ResNet, at a size that fits in about a minute.

Kept: token embedding plus positions, LayerNorm, two residual blocks that each twice apply
convolution, LayerNorm and ReLU, softmax pooling, a linear output, MSE on standardised labels, Adam
with cosine decay, and one row in 14 held out. Changed: width 32 for 120, kernel 5 for 8, one epoch
for five at a higher rate after a warm-up, and learned positions for sinusoidal ones. These start
with a period of 3, which is not among the sinusoids, so that a short fit finds the reading frame.
"""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from optarena import Array
from optarena_tasks.data.progress import track

WIDTH, KERNEL, BLOCKS, BATCH, RATE, WARM_UP = 32, 5, 2, 128, 5e-3, 0.05


def fit(x: Array, y: Array, rng: np.random.Generator) -> dict[str, Array]:
    """Fit (n, length) tokens to (n,) labels. One thread, so that the result repeats."""
    arrays = _initial(int(x.max()) + 1, x.shape[1], rng)
    weights = {name: torch.tensor(array, requires_grad=True) for name, array in arrays.items()}
    tokens = torch.tensor(x, dtype=torch.long)
    labels = torch.tensor((y - y.mean()) / y.std(), dtype=torch.float32)
    batches = torch.split(torch.from_numpy(rng.permutation(len(x))), BATCH)
    optimizer = torch.optim.Adam(weights.values(), betas=(0.9, 0.99), fused=True)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        for step in track(range(len(batches)), "Fitting the ResNet oracle, once"):
            done = (step + 0.5) / len(batches)
            rate = RATE * min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            rows = batches[step]
            loss = functional.mse_loss(_forward(weights, tokens[rows]), labels[rows])
            torch.autograd.backward(loss)
            optimizer.step()
    finally:
        torch.set_num_threads(threads)
    fitted = {name: weight.detach().numpy() for name, weight in weights.items()}
    fitted["output"] = fitted["output"] * np.float32(y.std())
    fitted["output_bias"] = fitted["output_bias"] * np.float32(y.std()) + np.float32(y.mean())
    return fitted


def predict(arrays: Mapping[str, Array], x: Array) -> Array:
    """(n, length) tokens -> (n,) values in the labels' units."""
    weights = {name: torch.tensor(array) for name, array in arrays.items()}
    batches = torch.split(torch.tensor(x, dtype=torch.long), BATCH)
    return torch.cat([_forward(weights, batch) for batch in batches]).double().numpy()


def _initial(classes: int, length: int, rng: np.random.Generator) -> dict[str, Array]:
    layers = 2 * BLOCKS
    arrays = {
        "tokens": rng.normal(size=(classes, WIDTH)),
        "positions": 0.5 * rng.normal(size=(3, WIDTH))[np.arange(length) % 3],
        "kernels": rng.normal(size=(layers, WIDTH, WIDTH, 1, KERNEL)) / (WIDTH * KERNEL) ** 0.5,
        "biases": np.zeros((layers, WIDTH)),
        "gains": np.ones((layers + 1, WIDTH)),
        "shifts": np.zeros((layers + 1, WIDTH)),
        "attention": np.zeros(WIDTH),
        "output": 0.1 * rng.normal(size=WIDTH) / WIDTH**0.5,
        "output_bias": np.zeros(1),
    }
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _forward(weights: Mapping[str, Tensor], tokens: Tensor) -> Tensor:
    def norm(h: Tensor, layer: int) -> Tensor:
        gain, shift = weights["gains"][layer], weights["shifts"][layer]
        return functional.layer_norm(h, gain.shape, gain, shift)

    def convolve(h: Tensor, layer: int) -> Tensor:
        # Seen as a channels-last image of height 1, (n, length, width) needs no copy either way.
        image = h[:, None].permute(0, 3, 1, 2)
        image = functional.conv2d(
            image, weights["kernels"][layer], weights["biases"][layer], padding="same"
        )
        return norm(image.permute(0, 2, 3, 1).squeeze(1), layer).relu()

    one_hot = functional.one_hot(tokens, len(weights["tokens"])).float()
    h = norm(one_hot @ weights["tokens"] + weights["positions"], -1)
    for layer in range(0, len(weights["kernels"]), 2):
        h = h + convolve(convolve(h, layer), layer + 1)
    scores, values = (h @ torch.stack([weights["attention"], weights["output"]], 1)).unbind(-1)
    return (scores.softmax(1) * values).sum(1) + weights["output_bias"]

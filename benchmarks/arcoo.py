"""ARCOO's training: an epoch of the default, and one step of `preset=paper` beside two yardsticks.

    python -m benchmarks.arcoo

prints that comparison, and exits with 1 if a target is missed. The data is made up, of TFBind8's
shape.
"""

import statistics
import sys
import time
from typing import ClassVar

import numpy as np
import torch
from torch import nn

from optarena import Space
from optarena.core.options import build_options
from optarena.toolkit import Encoding
from optarena_arcoo.dynamics import Ascent
from optarena_arcoo.model import DualHead
from optarena_arcoo.options import ArcooOptions
from optarena_arcoo.training import Trainer

from .mmd_cases import TIMER

ROWS = 32_898
#: A step takes at most this many times its products' time; in bfloat16, it is this much faster
#: than plain autograd.
OVER_PRODUCTS, UNDER_AUTOGRAD = 1.3, 5.0


def make_trainer(rows, **given):
    """A trainer with these options, and `rows` made-up rows with their values."""
    options, rng = build_options(ArcooOptions, given, "arcoo"), np.random.default_rng(0)
    space, generator = Space.sequence(8, "ACGT"), torch.Generator().manual_seed(0)
    x = space.sample(rows, rng)
    encoding = Encoding(space, x, categories=options.categories)
    model = DualHead(encoding.size, options.width, generator)
    trainer = Trainer(model, Ascent(encoding, options), options, generator)
    return trainer, encoding.rows(x), torch.randn(rows, generator=generator)


def our_step(trainer, z, y):
    return lambda: trainer.update(z, y, trainer.negatives(z))


def bare_products(trainer, z, y):
    """The matrix products that the step cannot do without, in the precisions that it uses."""
    (n, size), width, dtype = z.shape, trainer.options.width, trainer.chain_dtype
    w0, w1, units = torch.randn(width, size), torch.randn(width, width), torch.randn(2 * n, width)
    low_w1, low_units, inputs = w1.to(dtype), units[:n].to(dtype), torch.cat([z, z])

    def step():
        for _ in range(trainer.options.train_k):
            _ = z @ w0.T, low_units @ low_w1.T, low_units @ low_w1, units[:n] @ w0
        for rows in (2 * n, n):  # the energy's update, then the prediction's
            h, x = units[:rows], inputs[:rows]
            _ = x @ w0.T, h @ w1.T, h @ w1, h.T @ h, h.T @ x

    return step


def plain_autograd(trainer, z, y):
    """The same step as one would first write it: a module with two outputs, in float32."""
    options, size = trainer.options, z.shape[1]

    def block(fan_in):
        layers = nn.Linear(fan_in, options.width), nn.Dropout(options.dropout), nn.ReLU()
        return nn.Sequential(*layers)

    shared = block(size)
    heads = [nn.ModuleList([block(options.width), nn.Linear(options.width, 1)]) for _ in "fE"]
    for_f, for_energy = (torch.optim.Adam([*shared.parameters(), *h.parameters()]) for h in heads)

    def model(x):
        h = shared(x)
        return [output(hidden(h) + h).squeeze(-1) for hidden, output in heads]

    def descend(optimizer, loss):
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    def step():
        x, k = z, options.train_k
        for i in range(1, k + 1):
            x = (x + 1e-3 * (k - i) / k * torch.randn_like(x)).requires_grad_()
            x = (x + 2 * size**0.5 * torch.autograd.grad(model(x)[0].sum(), x)[0]).detach()
        real, fake = model(z)[1], model(x)[1]
        descend(for_energy, (real - fake + real**2 + fake**2).mean())
        descend(for_f, (model(z)[0] - y).square().mean())

    return step


STEPS = {"ours": our_step, "products": bare_products, "autograd": plain_autograd}


def paper_step(name):
    """A function that runs one such step of `preset=paper`, and the precision of our chains."""
    trainer, rows, y = make_trainer(128, preset="paper")
    return STEPS[name](trainer, rows[:], y), trainer.chain_dtype


class Epoch:
    """One pass of the default over TFBind8's number of rows, with its pools of negatives."""

    timer, version = staticmethod(TIMER), "1"

    def setup(self):
        self.trainer, self.rows, self.y = make_trainer(ROWS, epochs=1, min_updates=0)

    def time_epoch(self):
        self.trainer.fit(self.rows, self.y)


class PaperStep:
    """A chain of 64 steps and both updates, on 128 rows at width 2048."""

    params: ClassVar = list(STEPS)
    param_names: ClassVar = ["version"]
    number, repeat, rounds, warmup_time = 1, 3, 1, 0
    timer, version = staticmethod(TIMER), "1"

    def setup(self, name):
        self.step, _ = paper_step(name)

    def time_step(self, name):
        self.step()


def main():
    steps, times = {}, {name: [] for name in STEPS}
    for name in STEPS:
        steps[name], dtype = paper_step(name)
    for _ in range(3):  # in turn, so that a busy moment slows all alike
        for name, step in steps.items():
            start = time.process_time()
            step()
            times[name].append(time.process_time() - start)
    ours, products, autograd = (statistics.median(times[name]) for name in STEPS)
    halved = dtype == torch.bfloat16
    target = f"at least {UNDER_AUTOGRAD:g}" if halved else "none, without bfloat16 hardware"
    print(f"One step of arcoo[preset=paper], chains in {dtype}: {ours:.2f} CPU seconds")
    print(f"{ours / products:.2f} times its products' {products:.2f} (at most {OVER_PRODUCTS:g})")
    print(f"{autograd / ours:.2f} times faster than autograd's {autograd:.2f} (target: {target})")
    return int(ours > OVER_PRODUCTS * products or (halved and autograd < UNDER_AUTOGRAD * ours))


if __name__ == "__main__":
    sys.exit(main())

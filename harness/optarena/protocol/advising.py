"""Puts any method to work on a user's own runs, as arrays. Like a method, it always maximises."""

import dataclasses
import functools
import importlib
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import threadpoolctl

from optarena.core.method import Context
from optarena.core.problem import Data, Problem
from optarena.core.space import Array
from optarena.core.spacing import Spacing, differences
from optarena.errors import Skip, UsageError
from optarena.protocol.driver import prepare, space_filling
from optarena.protocol.seeding import Stream, generator, seed_globals
from optarena.protocol.session import Session
from optarena.registry.specs import MethodSpec

#: An online method takes this many rows as its starting data, and the rest as its own results.
_STARTING_ROWS = 10
_NEIGHBOURS, _WHOLE_SPACE = 192, 2**16


class Adviser:
    """A method that has been told every result so far.

    Args:
        problem: its data is all the results, and its budget the runs that are still to come.
        turn: with the seed, it fixes the method's random numbers.
    """

    def __init__(self, spec: MethodSpec, problem: Problem, seed: int, turn: int, device: str):
        self.spec, self.problem, self.device = spec, problem, device
        self.online = spec.entry.supports.online
        self._rng, self._recommended = generator(seed, Stream.METHOD, turn), False
        data = problem.data
        # A method that spends a budget may count on having had one.
        start = min(_STARTING_ROWS, len(data) - (not problem.budget)) if self.online else len(data)
        budget = len(data) - start + problem.budget if self.online else 0
        own = dataclasses.replace(problem, data=Data(data.x[:start], data.y[:start]), budget=budget)
        self._session = Session(own, device, None, 0)
        with self._at_work():
            construct = prepare(spec, own)[0]
            self.method = construct(own.copy(), spec.options, Context(self._rng, device))
            self.method.tell(self.method.problem.data)
        self.tell(Data(data.x[start:].copy(), data.y[start:].copy()))

    def tell(self, data: Data) -> None:
        if len(data):
            vars(self).pop("held_out", None)
            with self._at_work():
                self.method.tell(data)

    def recommend(self, failed: Array) -> Array:
        """The designs that the method would hand over now."""
        self.method.failed, self._recommended, n = failed, True, self.problem.n_designs
        with self._at_work():
            return self._session.accept(self.method.recommend(), "recommend()", n, n)

    def propose(self, n: int, pending: Array, spacing: Spacing, best_first: bool = False) -> Array:
        """Up to `n` designs to run next, each with room about it. Fewer if the space has no more.

        Args:
            best_first: begin with the recommendation, which need not be what teaches most.
        """
        method, chosen = self.method, pending[:0]
        method.failed = spacing.failed
        while len(chosen) < n:
            method.pending, wanted = np.concatenate([pending, chosen]), chosen[:0]
            if best_first and not len(chosen):
                wanted = self.recommend(spacing.failed)[:1]
            elif self.online:
                with self._at_work():
                    wanted = self._session.gather(method, 1, n - len(chosen))
            if not len(wanted):  # then this is all that it will say, so the roomy ones go first
                ranked = self.recommend(spacing.failed)
                for x in ranked[spacing.room(ranked) >= 1][:, None]:
                    if len(chosen) < n and spacing.room(x)[0] >= 1:
                        spacing.add(x)
                        chosen = np.concatenate([chosen, x])
                wanted = np.resize(ranked, (n - len(chosen), ranked.shape[1]))
            for x in wanted[:, None]:
                if not len(x := x if spacing.room(x)[0] >= 1 else self._moved(x, spacing)):
                    return chosen
                spacing.add(x)
                chosen = np.concatenate([chosen, x])
        return chosen

    def predict(self, x: Array) -> tuple[Array, Array] | None:
        self._fit()
        with self._at_work():
            return self.method.predict(x)

    @functools.cached_property
    def held_out(self) -> tuple[Array, Array] | None:
        self._fit()
        with self._at_work():
            return self.method.held_out()

    def _fit(self) -> None:
        if not self._recommended:
            self.recommend(self.method.failed)

    def _moved(self, x: Array, spacing: Spacing) -> Array:
        """In place of a crowded design (1, d), the most promising one that has room, if any."""
        from optarena.toolkit import mutate

        space, rng = self.problem.space, self._rng
        span = np.ptp(space.scaled_bounds, axis=0)
        steps = spacing.step * np.geomspace(0.5, 6, _NEIGHBOURS)[:, None] * span
        near = space.clip(mutate(space, x.repeat(_NEIGHBOURS, axis=0), steps, rng))
        near = near[self.problem.broken(near) == 0]
        if (room := spacing.room(near)).max(initial=0) < 1:
            rest = space.everything() if space.size <= _WHOLE_SPACE else space.sample(1024, rng)
            near = np.concatenate([near, rest[self.problem.broken(rest) == 0]])
            room = spacing.room(near)
        if not len(near := near[(room > 0) & (room >= min(room.max(initial=0), 1))]):
            return near
        prediction = self.predict(near)
        worth = prediction[0] if prediction else -differences(space, x, near)[0]
        return np.asarray(near[[np.argmax(worth)]])

    @contextmanager
    def _at_work(self) -> Iterator[None]:
        try:
            with self.spec.entry.origin.scope.entered(), _undisturbed():
                seed_globals(int(self._rng.integers(2**32)), self.device)
                yield
        except Skip as reason:
            raise UsageError(f"{self.spec.label} cannot run here: {reason}.") from reason


def spread_out(problem: Problem, n: int, seed: int, spacing: Spacing) -> Array:
    """The first `n` feasible designs of a Sobol sequence that have room, or all that do."""
    chosen = problem.data.x[:0]
    count = max(
        8 * (n + len(spacing.tried) + len(spacing.failed)), 4096 * bool(problem.constraints)
    )
    x = space_filling(problem, seed, count)
    for least in (1, 1e-6):
        for design in x[:, None]:
            if len(chosen) == n:
                return chosen
            if spacing.room(design)[0] >= least and not problem.broken(design)[0]:
                spacing.add(design)
                chosen = np.concatenate([chosen, design])
    return chosen


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Work on one thread, and leave the user's own random numbers as they were.

    The work is many small operations, for which more threads only wait for each other.
    """
    import torch

    python, numpy, threads = random.getstate(), np.random.get_state(), torch.get_num_threads()  # noqa: NPY002
    try:
        torch.set_num_threads(1)
        with torch.random.fork_rng(devices=[]), _thread_pools().limit(limits=1):
            yield
    finally:
        torch.set_num_threads(threads)
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


@functools.cache
def _thread_pools() -> Any:
    importlib.import_module("scipy.linalg")  # it has a pool of its own
    return threadpoolctl.ThreadpoolController()

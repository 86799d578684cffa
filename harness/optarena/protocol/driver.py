"""Takes a method through a problem: tell, ask and tell, recommend."""

import dataclasses
import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from optarena.core.method import Context, Method
from optarena.core.problem import Problem
from optarena.core.space import Array
from optarena.errors import Skip
from optarena.protocol.seeding import Stream, generator, seed_globals
from optarena.protocol.session import Session, Step
from optarena.registry.specs import MethodSpec


@dataclass
class Solution:
    """What a method made of a problem."""

    designs: Array
    method: Method
    seconds: float
    steady_seconds: float
    evaluations: int
    clipped: int
    bridge: str
    steps: list[Step] = field(repr=False)
    ignored: list[str] = field(default_factory=list)


def prepare(spec: MethodSpec, problem: Problem) -> tuple[Callable[..., Method], str]:
    """Import all that the method needs here; give its constructor and the bridge that it takes."""
    supports = spec.entry.supports
    if unhandled := problem.space.kinds - set(supports.variables):
        raise Skip(f"{spec.entry.name} does not handle {' or '.join(sorted(unhandled))} variables")
    if supports.torch:
        importlib.import_module("torch")
    implementation = spec.entry.load()
    if not problem.budget and not supports.offline:
        from optarena.protocol.surrogate_bridge import SurrogateSearch

        return partial(SurrogateSearch, searcher=implementation), "surrogate"
    return implementation, "space-filling" if problem.budget and not supports.online else ""


def drive(
    spec: MethodSpec,
    problem: Problem,
    seed: int = 0,
    device: str = "cpu",
    observe: Callable[[Array], Array] | None = None,
    curve_points: int = 0,
    on_start: Callable[[], None] = lambda: None,
) -> Solution:
    """Run a method on a problem in this process.

    Args:
        observe: spends the budget, giving a y to maximise for each design.
        curve_points: how many intermediate recommendations to keep at most.
        on_start: called once the imports are done, just before the method's first step.
    """
    with spec.entry.origin.scope.entered():
        construct, bridge = prepare(spec, problem)
        session = Session(problem, device, observe, curve_points)
        if bridge == "space-filling":
            data = problem.data + session.evaluate(
                space_filling(problem, seed, problem.budget)[: problem.budget]
            )
            problem = dataclasses.replace(problem, data=data, budget=0)
        problem = problem.copy()
        context = Context(generator(seed, Stream.METHOD), device, session.checkpoint)
        seed_globals(seed, device)
        on_start()
        with session.clock():
            method = construct(problem, spec.options, context)
            method.tell(problem.data)
        session.spend(method, problem.budget)
        with session.clock():
            recommended = method.recommend()
    designs = session.accept(recommended, "recommend()", problem.n_designs, problem.n_designs)
    return Solution(
        designs,
        method,
        session.seconds,
        session.steady_seconds,
        session.spent,
        session.clipped,
        bridge,
        session.checkpoint.steps,
        ignored_settings(spec, problem, session.asked_blind, bridge),
    )


def ignored_settings(
    spec: MethodSpec, problem: Problem, blind: bool, bridge: str = ""
) -> list[str]:
    """The settings that matter on this problem, and that the method does not heed."""
    # The surrogate bridge adds the noise to exact rows on the method's behalf.
    exact = problem.noise is not None and not problem.perturbed and bridge != "surrogate"
    matter = {"exact": exact, "cvar": problem.uncertain and problem.cvar < 1, "batch": blind}
    # Rows that were logged under the noise teach a surrogate the mean, and nothing of the spread.
    lost = {"cvar"} if bridge == "surrogate" and (problem.perturbed or not problem.noise) else set()
    heeded = set(spec.entry.supports.settings) - lost
    return [name for name, matters in matter.items() if matters and name not in heeded]


def space_filling(problem: Problem, seed: int, least: int) -> Array:
    """The start of the seed's Sobol sequence: `least` designs, rounded up to a power of two."""
    from scipy.stats import qmc

    sobol = qmc.Sobol(problem.space.dim, rng=generator(seed, Stream.SPACE_FILLING))
    return problem.space.from_unit(sobol.random_base2(math.ceil(math.log2(least))), problem.data.x)

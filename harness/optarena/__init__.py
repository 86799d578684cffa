"""Benchmarks for offline optimization and for Bayesian optimization under input noise."""

from typing import TYPE_CHECKING

from optarena.api import load_task, solve
from optarena.checks import check
from optarena.constraints import Constraint
from optarena.entries import CommandEntry, MethodEntry, TaskEntry
from optarena.errors import Skip, UsageError
from optarena.function_task import FunctionTask
from optarena.hookspecs import hookimpl
from optarena.method import Context, Method, Supports
from optarena.noise import (
    DistributionNoise,
    Environment,
    GaussianNoise,
    MeasuredNoise,
    MixtureNoise,
    Noise,
    SamplerNoise,
    as_noise,
)
from optarena.options import NoOptions, option, required
from optarena.problem import Data, Problem
from optarena.results import Results, load_results
from optarena.runner import run
from optarena.space import Array, Categorical, Continuous, Integer, Space
from optarena.task import Optimum, Task

if TYPE_CHECKING:
    from optarena.analysis.comparison import compare

__all__ = [
    "Array",
    "Categorical",
    "CommandEntry",
    "Constraint",
    "Context",
    "Continuous",
    "Data",
    "DistributionNoise",
    "Environment",
    "FunctionTask",
    "GaussianNoise",
    "Integer",
    "MeasuredNoise",
    "Method",
    "MethodEntry",
    "MixtureNoise",
    "NoOptions",
    "Noise",
    "Optimum",
    "Problem",
    "Results",
    "SamplerNoise",
    "Skip",
    "Space",
    "Supports",
    "Task",
    "TaskEntry",
    "UsageError",
    "as_noise",
    "check",
    "compare",
    "hookimpl",
    "load_results",
    "load_task",
    "option",
    "required",
    "run",
    "solve",
]


def __getattr__(name: str) -> object:
    # `compare` needs SciPy, which would double the start-up time of every command and worker.
    if name == "compare":
        from optarena.analysis.comparison import compare

        return compare
    raise AttributeError(f"module 'optarena' has no attribute {name!r}")

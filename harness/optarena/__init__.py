"""Benchmarks for offline optimization and for Bayesian optimization under input noise."""

from optarena.api.optimizer import Optimizer
from optarena.api.optimizing import optimize
from optarena.api.results import Results, compare, load_results
from optarena.api.running import run
from optarena.api.solving import load_task, solve
from optarena.checks import check
from optarena.core.constraints import Constraint
from optarena.core.function_task import FunctionTask
from optarena.core.method import Context, Method, Supports
from optarena.core.noise import (
    DistributionNoise,
    Environment,
    GaussianNoise,
    MeasuredNoise,
    MixtureNoise,
    Noise,
    SamplerNoise,
    as_noise,
)
from optarena.core.options import NoOptions, option, required
from optarena.core.problem import Data, Problem
from optarena.core.space import Array, Space
from optarena.core.task import Optimum, Task
from optarena.core.variables import Categorical, Continuous, Integer, Ordinal
from optarena.errors import Skip, UsageError
from optarena.registry.entries import CommandEntry, MethodEntry, Published, TaskEntry, TaskSet
from optarena.registry.hooks import hookimpl
from optarena.results.spreadsheet import write_csv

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
    "Optimizer",
    "Optimum",
    "Ordinal",
    "Problem",
    "Published",
    "Results",
    "SamplerNoise",
    "Skip",
    "Space",
    "Supports",
    "Task",
    "TaskEntry",
    "TaskSet",
    "UsageError",
    "as_noise",
    "check",
    "compare",
    "hookimpl",
    "load_results",
    "load_task",
    "optimize",
    "option",
    "required",
    "run",
    "solve",
    "write_csv",
]

"""Runs the contract against a method or task, and says what to fix."""

from typing import Any

from optarena.checks.findings import Finding, Findings
from optarena.checks.method import check_method
from optarena.checks.task import check_task
from optarena.core.task import Task
from optarena.errors import UsageError, unknown_name
from optarena.execution.devices import one_device
from optarena.registry.files import is_file_reference
from optarena.registry.plugins import Registry, is_pair
from optarena.registry.specs import parse

__all__ = ["Finding", "Findings", "check"]


def check(subject: Any, device: str = "auto") -> Findings:
    """Check a method or task, given in any form that `optarena.run` takes, in this process.

    In a test, write `optarena.check("my-method").assert_passed()`.
    """
    registry = Registry.installed()
    thing = subject[0] if is_pair(subject) else subject
    if isinstance(thing, str):
        is_task = _names_a_task(parse(thing)[0], registry)
    else:
        is_task = _is_task(thing)
    if is_task:
        task = registry.task(subject)
        return Findings(f"task {task.label}", list(check_task(task)))
    method = registry.method(subject)
    found = check_method(method, one_device(device, method))
    return Findings(f"method {method.label}", list(found))


def _names_a_task(name: str, registry: Registry) -> bool:
    if is_file_reference(name):
        return _is_task(registry.from_file(name)[0])
    catalogues = (registry.methods, registry.tasks)
    known = [each for catalogue in catalogues for each in (*catalogue, *catalogue.conflicts)]
    if name not in known:
        error = unknown_name("method or task", name, known)
        raise UsageError(" ".join([str(error), *registry.failures]))
    return name not in registry.methods and name not in registry.methods.conflicts


def _is_task(thing: Any) -> bool:
    return isinstance(thing, Task) or (isinstance(thing, type) and issubclass(thing, Task))

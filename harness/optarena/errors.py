"""The exceptions that optarena gives a meaning to, and the wording of a wrong name."""

import difflib
import importlib.util
from collections.abc import Iterable


class UsageError(ValueError):
    """Bad usage or input. The command line prints the message alone and exits with 2."""


class ContractError(Exception):
    """A method or task broke the protocol, which fails the trial."""


class Skip(Exception):
    """Raised by a method that truly cannot run on a problem; the message is the reason."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """Build the error for a name that does not exist, with the nearest one that does."""
    names = {candidate.lower(): candidate for candidate in sorted(known)}
    if nearest := difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.5):
        hint = f"Did you mean {names[nearest[0]]!r}?"
    else:
        hint = f"Choose from: {', '.join(names.values())}." if names else "There are none."
    return UsageError(f"Unknown {kind} {name!r}. {hint}")


def require_extra(extra: str, *modules: str) -> None:
    """Refuse to go on without these modules, and name the extra that installs them."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise UsageError(
                f"This needs {module}, which is not installed. "
                f'In the optarena folder, run: pip install ".[{extra}]"'
            )

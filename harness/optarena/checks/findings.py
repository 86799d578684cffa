"""What a check found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from optarena.errors import ContractError, Skip, UsageError
from optarena.protocol.trial import own_line


@dataclass(frozen=True)
class Finding:
    """One clause of the contract; `message` says what to fix, or why it was skipped."""

    clause: str
    status: Literal["ok", "failed", "skipped"]
    message: str = ""


@dataclass(frozen=True)
class Findings:
    """Every clause for one method or task. It prints as a report."""

    subject: str
    items: list[Finding]

    @property
    def passed(self) -> bool:
        return all(item.status != "failed" for item in self.items)

    def assert_passed(self) -> None:
        """Raise AssertionError, with the report, if any clause failed."""
        if not self.passed:
            raise AssertionError(str(self))

    def __str__(self) -> str:
        lines = [f"  {i.status:8}{i.clause}: {i.message}".removesuffix(": ") for i in self.items]
        verdict = "keeps" if self.passed else "breaks"
        return "\n".join([*lines, f"The {self.subject} {verdict} the contract."])


def examine(clause: str, test: Callable[[], object]) -> Finding:
    """Run one clause's test, which raises if the clause is broken."""
    try:
        test()
    except Skip as reason:
        return Finding(clause, "skipped", str(reason))
    except (Exception, SystemExit) as error:
        plain = isinstance(error, ContractError | UsageError)
        message = str(error) if plain else f"it raised {type(error).__name__}: {error}"
        place = own_line(error)
        return Finding(clause, "failed", f"{message} (at {place})" if place else message)
    return Finding(clause, "ok")


def require(condition: object, advice: str) -> None:
    """Break the clause, with this advice, unless the condition holds."""
    if not condition:
        raise ContractError(advice)

"""Published scores for a task's label, from the plugin that offers the task."""

from optarena.registry.entries import Published
from optarena.registry.plugins import Registry
from optarena.results.versions import plain_name


def published_scores(labels: dict[str, str]) -> dict[str, Published]:
    """The scores for each task that has any, given its label as shown and as typed."""
    tasks = Registry.installed().tasks
    entries = {label: tasks.get(plain_name(typed)) for label, typed in labels.items()}
    return {label: each.published for label, each in entries.items() if each and each.published}


def mismatch(label: str, scores: Published) -> str:
    """Why measured scores do not compare with the published ones; empty if they do."""
    if not scores.same_oracle:
        return "our oracle is not theirs"
    return "" if label == plain_name(label) else "the task is not set up as theirs"

"""What the HTML pages share."""

import os
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup

from optarena.core.messages import counted
from optarena.errors import UsageError


@dataclass(frozen=True)
class Picture:
    """A chart as it goes into a page."""

    name: str
    title: str
    caption: str
    svg: Markup


def html_path(given: str | os.PathLike[str]) -> Path:
    """Where a page may be written."""
    path = Path(os.path.expanduser(given))
    if path.suffix.lower() not in (".html", ".htm") and path.is_file():
        raise UsageError(f"{path} exists and is not an HTML file, so it is left as it is.")
    return path


def templates() -> jinja2.Environment:
    """The pages' templates, which escape all text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = counted
    return environment

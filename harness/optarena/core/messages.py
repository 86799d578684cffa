"""Text for people: printing it, and making it safe and short."""

import re
import sys

# Control characters, and those that reverse the direction of the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def say(*messages: str) -> None:
    """Print lines for the user, apart from the results."""
    for message in messages:
        print(message, file=sys.stderr)


def one_line(text: str) -> str:
    """`text` with a space for anything that would move a cursor or break a line."""
    return _UNPRINTABLE.sub(" ", text)


def gist(message: str, limit: int = 200) -> str:
    """The start of a message."""
    text = " ".join(message.split())
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"

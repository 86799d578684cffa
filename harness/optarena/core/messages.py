"""Text for people: printing it, and making it safe and short."""

import re
import sys

# Control characters, and those that reverse the direction of the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def say(*messages: str) -> None:
    """Print lines for the user, apart from the results. What they quote cannot steer a terminal."""
    for message in messages:
        print(
            *(one_line(abridged(line, 2000)) for line in message.split("\n")[:50]),
            sep="\n",
            file=sys.stderr,
        )


def one_line(text: str) -> str:
    """`text` with a space for anything that would move a cursor or break a line."""
    return _UNPRINTABLE.sub(" ", text)


def gist(message: str, limit: int = 200) -> str:
    """The start of a message."""
    text = " ".join(one_line(message[: 4 * limit]).split())
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def storable(text: str) -> str:
    """`text` as UTF-8 can hold it. An undecodable file name leaves characters that it cannot."""
    return text.encode(errors="backslashreplace").decode()


def abridged(text: str, limit: int) -> str:
    """`text`, without its middle if it is longer than `limit`."""
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


def natural_order(name: str) -> list[tuple[str, float]]:
    """A key that sorts k=2 before k=10, and 1e-4 before 0.01."""
    parts = re.split(r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?)", name)
    return [*zip(parts[::2], [*map(float, parts[1::2]), -1.0], strict=True), (name, 0.0)]

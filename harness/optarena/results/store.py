"""The results folder: one file a trial, written atomically, with no index to keep in step.

A file is four lines of JSON: a header, the record, the curve and the designs. The header has the
format version, and the length and checksums of the rest. docs/results-format.md describes it.
"""

import dataclasses
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson

from optarena.core.messages import storable
from optarena.errors import UsageError
from optarena.results.metrics import normalised, top_score
from optarena.results.output import replacing
from optarena.results.record import Designs, Record

FORMAT = 2
SUFFIX = ".trial.jsonl"

#: Opening a folder verifies this much of each trial's designs; reading them verifies them all.
_DESIGN_BYTES_VERIFIED = 32_768
_APART = ("curve", "made_by", "path", "outdated", "typed")
_FIELDS = [field.name for field in dataclasses.fields(Record) if field.name not in _APART]


def save(folder: Path, record: Record, designs: Designs | None = None) -> Record:
    """Write a trial, whole or not at all, and give its record with the path set."""
    summary = _line({name: getattr(record, name) for name in _FIELDS}) + _line(record.curve)
    rest = _line(vars(designs) if designs else None)
    header = {
        "format": FORMAT,
        "bytes": len(summary) + len(rest),
        "crc32_start": zlib.crc32(summary + rest[:_DESIGN_BYTES_VERIFIED]),
        "crc32_designs": zlib.crc32(rest),
    }
    # A failure has a name of its own, so that neither a copy nor a second run can put it in the
    # place of a success.
    stem = f"{_slug(record.task)}_{_slug(record.method)}_{record.seed}"
    success = Path(folder, f"{stem}_{record.key}{SUFFIX}")
    failure = Path(folder, f"{stem}_{record.key.partition('-')[0]}.failed{SUFFIX}")
    path = success if record.status == "ok" else failure
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.writelines([_line(header), summary, rest])
    if path == success:
        failure.unlink(missing_ok=True)
    return dataclasses.replace(record, path=path)


def load(folder: Path, *, curves: bool = True) -> tuple[list[Record], list[str]]:
    """Every trial in or below a folder, and a message for each file that cannot be read."""
    records, messages = [], []
    for path in _files(folder):
        try:
            with path.open("rb") as file:
                records.append(_read(file, path, curves)[0])
        except FileNotFoundError:  # a failure that another run has just made good
            continue
        except (OSError, ValueError, TypeError, KeyError) as error:
            messages.append(f"Left out {path}: {_cause(error)}.")
    return records, messages


def load_trial(path: Path) -> tuple[Record, Designs | None]:
    """One trial with its designs, of which a trial that did not finish has none."""
    try:
        with path.open("rb") as file:
            record, header, start = _read(file, path, curves=True)
            line = start + file.read()
        if zlib.crc32(line) != header["crc32_designs"]:
            raise ValueError("its checksum is wrong")
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise UsageError(
            f"Cannot read {path}: {_cause(error)}. Delete it and run again."
        ) from error
    return record, _designs(line)


def as_stored(values: dict[str, Any]) -> dict[str, Any]:
    """Options or details as they will be read back: what JSON cannot hold becomes text."""
    return dict(orjson.loads(_line(values)))


class _NewerFormat(ValueError):
    pass


def _read(file: BinaryIO, path: Path, curves: bool) -> tuple[Record, dict[str, int], bytes]:
    header = orjson.loads(file.readline(4096))
    if header["format"] > FORMAT:
        raise _NewerFormat(f"it has format {header['format']}, which needs a newer optarena")
    if os.fstat(file.fileno()).st_size - file.tell() != header["bytes"]:
        raise ValueError("its length is wrong")
    summary, curve, start = file.readline(), file.readline(), file.read(_DESIGN_BYTES_VERIFIED)
    if zlib.crc32(start, zlib.crc32(curve, zlib.crc32(summary))) != header["crc32_start"]:
        raise ValueError("its checksum is wrong")
    record = Record(**orjson.loads(summary), curve=orjson.loads(curve) if curves else {}, path=path)
    if header["format"] == 1:
        start += file.read()
        _migrate_format_1(record, start, header)
    return record, header, start


def _migrate_format_1(record: Record, designs_line: bytes, header: dict[str, int]) -> None:
    """Its other new fields have their defaults, but `top` is worked out from the designs."""
    if record.setting == "offline" and zlib.crc32(designs_line) == header["crc32_designs"]:
        worst, best = record.reference
        if designs := _designs(designs_line):
            top = top_score(designs.x, designs.scores, (worst, best))
            record.metrics |= {"top": top, "top_norm": normalised(top, (worst, best))}


def _designs(line: bytes) -> Designs | None:
    if (stored := orjson.loads(line)) is None:
        return None
    x, scores = np.array(stored["x"], dtype=float), np.array(stored["scores"], dtype=float)
    return Designs(stored["names"], stored["categories"], x, scores)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError | _NewerFormat):
        return getattr(error, "strerror", None) or str(error)
    return f"it is damaged ({error})"


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        base = Path(parent)
        yield from (base / name for name in sorted(names) if name.endswith(SUFFIX))


def _line(value: Any) -> bytes:
    flags = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    try:
        return orjson.dumps(value, option=flags, default=_plain)
    except orjson.JSONEncodeError:
        return orjson.dumps(_storable(value), option=flags, default=_plain)


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    too_large = isinstance(value, int) and abs(value) >= 2**63
    return storable(str(value)) if isinstance(value, str) or too_large else value


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else storable(str(value))


def _slug(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", label)[:40].strip("-")

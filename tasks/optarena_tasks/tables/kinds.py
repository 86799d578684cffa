"""Telling variables from row ids, dates and free text, and one kind of variable from another."""

import math
import re
from typing import Literal

import numpy as np
import pandas as pd

from optarena_tasks.tables.columns import Unused, label_key
from optarena_tasks.tables.numerals import BLANK, Numerals, as_text, refuse_cell

Kind = Literal["number", "continuous", "integer", "categorical", "sequence"]

MAX_CATEGORIES = 200
_MOST = 0.9
_SMALL = 20  # rows
_AMINO_ACIDS = 20
_ID_NAME = (
    r"(.* )?(id|uid|uuid|idx|no|nr|#|barcode|serial)|id .*|index|number|num|key|name|label"
    r"|(row|run|std|sample|exp|experiment|trial|test|record|entry|batch|lot|serial|specimen)"
    r"( (number|num|index|order|name|code))?"
)
_NOTE_NAME = r"(.* )?(notes?|comments?|remarks?|descriptions?|observations)"
_RESULT_NAME = (
    r"(isolated |crude )?(yield|conversion|selectivity|turnover( number| frequency)?|ton|tof|ee)"
    r"( (pct|percent|\d+))?"
)
_SPREAD = r"(sd|std|st ?dev|sem|se|err|error|var|variance|mean|avg|log|rep ?\d|\d)"
_PERCENT_NAME = r"(.* )?(pct|percent|percentage|yield|conversion|purity|selectivity)( .*)?"
_DATE_NAME = r"(.* )?(date|datetime|timestamp)|date .*"
_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}"
    r"|[A-Za-z]{3,9} \d\d?, \d{4})([T ].*)?"
)


def guess_kind(numerals: Numerals, table_rows: int, target: str) -> Kind | Unused:
    """What a column is, from its name and its cells. `table_rows` counts unmeasured rows too."""
    cells = numerals.cells
    name = _words(str(cells.name))
    if re.fullmatch(r"unnamed \d+", name):
        return Unused("it has no name")
    if re.fullmatch(_NOTE_NAME, name):
        return Unused("free text")
    if re.fullmatch(_DATE_NAME, name) or cells.dtype.kind == "M":
        return Unused("dates")
    if cells.dtype.kind not in "iuf" and _is_bit_string(numerals.readings["text"]):
        return "sequence"
    named_id = re.fullmatch(_ID_NAME, name) is not None
    if numerals.share >= 0.5 and not isinstance(cells.dtype, pd.CategoricalDtype):
        stem = re.escape(_words(target))
        # Beside a target as short as "y", a name such as "y 2" may well be a coordinate.
        of_target = len(stem) > 2 and re.fullmatch(f"{stem} {_SPREAD}|{_SPREAD} {stem}", name)
        if of_target or re.fullmatch(_RESULT_NAME, name):
            return Unused("a result, by its name; if you set it, list it under `free`")
        return _guess_number(numerals, named_id, table_rows)
    return _guess_text(as_text(cells), named_id)


def possible_results(name: str, y: np.ndarray) -> tuple[float, float]:
    """Results that are never negative are taken not to be, and a percentage stops at 100."""
    percent = "%" in name or re.fullmatch(_PERCENT_NAME, _words(name))
    if y.min() < 0:
        return -math.inf, math.inf
    return 0.0, 100.0 if percent and y.max() <= 100 else math.inf


def _words(name: str) -> str:
    """'SampleID' and 'sample_id.' both as 'sample id'. 'NO' and 'In' may be chemistry."""
    if name == "NO":
        return name
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).lower()


def _is_bit_string(text: pd.Series) -> bool:
    text = text[~text.isin(BLANK)]
    return bool(
        text.str.fullmatch("[01]{4,}").all()
        and text.str.len().nunique() == 1
        and text.str.startswith("0").any()
    )


def _guess_number(numerals: Numerals, named_id: bool, table_rows: int) -> Kind | Unused:
    filled = int(numerals.rows(numerals.readable).sum())
    if filled < len(numerals.cells) / 2:
        return Unused("mostly empty")
    distinct = numerals.readings["point"].fillna(numerals.readings["comma"]).dropna().unique()
    if (distinct % 1 == 0).all():
        if named_id:
            return Unused("a row id") if len(distinct) > filled / 5 else "categorical"
        if len(distinct) >= _MOST * filled and np.ptp(distinct) < table_rows / _MOST:
            return Unused("a row id, as it counts the rows; if not, list it under `integer`")
    return "number"


def _guess_text(text: pd.Series, named_id: bool) -> Kind | Unused:
    filled = text[~text.isin(BLANK)]
    if len(filled) < len(text) / 2:
        return Unused("mostly empty" if len(filled) else "empty")
    distinct = pd.Series(filled.unique())
    if distinct.str.fullmatch(_DATE).mean() > 0.5:
        return Unused("dates")
    if named_id and len(distinct) > len(filled) / 5:
        return Unused("a row id")
    if len(distinct) > min(max(len(filled) / 2, 7), 20) and _spelled_from_one_alphabet(distinct):
        lengths = distinct.str.len()
        if (lengths == lengths.mode()[0]).mean() >= _MOST:
            return "sequence"
        if lengths.median() > 12:
            return Unused("sequences of different lengths")
    # In a small table a real choice may never repeat, but its labels are not a numbered series.
    numbered = distinct.str.replace(r"\d+", "", regex=True).nunique() == 1
    unrepeated = len(distinct) > (0.8 if len(filled) > _SMALL else 0.95) * len(filled)
    ids = unrepeated and (numbered or len(filled) > _SMALL)
    if ids or distinct.str.count(" ").mean() >= 4:
        return Unused(f"free text or ids, {len(distinct):,} different values")
    if len(distinct) > MAX_CATEGORIES:
        return Unused(
            f"{len(distinct):,} different values, past the {MAX_CATEGORIES} of a category"
        )
    return "categorical"


def _spelled_from_one_alphabet(distinct: pd.Series) -> bool:
    """Words and random codes mix cases or use more letters than DNA and proteins do."""
    words = distinct[distinct.str.fullmatch("[A-Z*-]{3,}|[a-z*-]{3,}")]
    if len(words) < _MOST * len(distinct):
        return False
    letters = pd.Series(list("".join(words.head(1000)).upper())).value_counts(normalize=True)
    return bool(letters.head(_AMINO_ACIDS + 1).sum() > 0.99)


def read_sequences(cells: pd.Series) -> pd.Series:
    """Sequences in one letter case, missing where blank. A stray length or base is refused."""
    text = as_text(cells)
    text = text[~text.isin(BLANK)]
    if not (text.str.contains("[a-z]") & text.str.contains("[A-Z]")).mean() > 0.5:
        text = text.str.lower() if text.str.islower().mean() > 0.5 else text.str.upper()
    if len(text):
        length = text.str.len().mode()[0]
        wrong = (text.str.len() != length).to_numpy(dtype=bool)
        refuse_cell(text, wrong, f"does not have {length} letters, as the other sequences do.")
        for alphabet in ("(?i)[ACGTU]+", "(?i)[A-Z*-]+"):
            if (fits := text.str.fullmatch(alphabet).to_numpy(dtype=bool)).mean() >= _MOST:
                refuse_cell(text, ~fits, "has a letter that does not belong with the others.")
    return text.reindex(cells.index)


def read_labels(cells: pd.Series) -> pd.Series:
    """Categories, missing where blank. Each takes its usual spelling."""
    text = as_text(cells)
    text = text[~text.isin(BLANK)]
    spellings = text.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    usual: dict[str, str] = {}
    merged = {s: usual.setdefault(label_key(s), s) for s in spellings}
    return text.map(merged).reindex(cells.index)

"""Numbers as people type them: either decimal mark, grouped digits, and a unit beside them."""

import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from optarena import UsageError
from optarena.core.messages import counted

Mark = Literal["point", "comma"]

#: Cells that say "nothing here" in any column. "Na" and "none" may be real categories.
BLANK = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
_NO_NUMBER = r"(?i)|n[./]?[ad]\.?|nan|null|[-–—?.]+|#[a-z/0]+[!?]?"
_CURRENCY = "[$€£¥]"
_UNIT = rf"^(-?){_CURRENCY} ?| ?[%°$€£¥].*$| [A-Za-zµμ]\S*$"


def _grammar(mark: str, group: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+"
    return rf"[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"


def as_text(cells: pd.Series) -> pd.Series:
    """Cells as text with single spaces, less the apostrophe that guards a would-be formula."""
    text = cells.astype("string[pyarrow]").fillna("")
    text = text.str.replace("[\\s\u00a0\u2009\u202f\u200b\ufeff]+", " ", regex=True).str.strip()
    return text.str.replace("^'([-=+@])", r"\1", regex=True)


def plain_digits(text: pd.Series) -> pd.Series:
    """Text with the digits of any script, and full-width signs, as ASCII. A power stays one."""

    def plain(letter: str) -> str:
        wide = "\uff01" <= letter <= "\uff5e"
        return chr(ord(letter) - 0xFEE0) if wide else str(unicodedata.decimal(letter, letter))

    if (ascii_ := text.str.isascii() | (text == "")).all():
        return text
    return text.where(ascii_, text[~ascii_].map(lambda cell: "".join(map(plain, cell))))


@dataclass(frozen=True)
class Numerals:
    """One column read as numbers.

    Attributes:
        readings: for each distinct cell, its `text`, its `unit`, whether it is `missing`, and its
            value if the decimal mark is a `point` and if it is a `comma`, NaN where it has none.
        codes: for each row of `cells`, its row of `readings`.
    """

    cells: pd.Series
    readings: pd.DataFrame
    codes: np.ndarray

    @classmethod
    def read(cls, cells: pd.Series) -> "Numerals":
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        if cells.dtype.kind in "iuf":
            values = distinct.to_numpy(dtype=float, na_value=np.nan)
            point = comma = np.where(np.isfinite(values), values, np.nan)
            readings = {"text": values, "unit": "", "missing": np.isnan(values)}
        else:
            text = as_text(pd.Series(distinct))
            signed = plain_digits(text).str.replace("^[−–]", "-", regex=True)
            digits = signed.str.replace(_UNIT, r"\1", regex=True)
            point, comma = _values(digits, ".", ","), _values(digits, ",", ".")
            unit = signed.where(digits != signed, "").str.replace(r"[-+\d., '’]", "", regex=True)
            readings = {"text": text, "unit": unit, "missing": text.str.fullmatch(_NO_NUMBER)}
        return cls(cells, pd.DataFrame({**readings, "point": point, "comma": comma}), codes)

    def rows(self, flags: pd.Series) -> np.ndarray:
        """Spread one flag a distinct cell over the rows."""
        return np.asarray(flags.to_numpy(dtype=bool)[self.codes])

    @property
    def readable(self) -> pd.Series:
        return self.readings["point"].notna() | self.readings["comma"].notna()

    @property
    def share(self) -> float:
        """The share of the filled cells that are numbers."""
        filled = np.count_nonzero(~self.rows(self.readings["missing"]))
        return int(self.rows(self.readable).sum()) / max(int(filled), 1)

    @property
    def marks(self) -> set[Mark]:
        """The decimal marks that some cell cannot be read without."""
        point, comma = self.readings["point"].notna(), self.readings["comma"].notna()
        needed: dict[Mark, pd.Series] = {"point": point & ~comma, "comma": comma & ~point}
        return {mark for mark, cells in needed.items() if cells.any()}

    def loosely(self, comma: bool) -> np.ndarray:
        """Each row's number, or NaN where it has none, for cells that no result rests on."""
        first, second = ("comma", "point") if comma else ("point", "comma")
        return np.asarray(self.readings[first].fillna(self.readings[second]).to_numpy()[self.codes])

    def values(
        self, table_marks: set[Mark], stated: Mark | None, target: bool = False
    ) -> np.ndarray:
        """Each row's number, NaN where it is missing. Any doubt is refused.

        Only cells like 1,234 can be read in two ways. They follow the `stated` mark, or else the
        rest of their column, or else the rest of the table.
        """
        point, comma, unit = (self.readings[name] for name in ("point", "comma", "unit"))
        if (unread := ~self.readable & ~self.readings["missing"]).any():
            count = counted(int(self.rows(unread).sum()), "such cell")
            advice = (
                "Write a number alone, such as the limit that was passed, or empty the cell."
                if target
                else "Correct it or empty it, or list the column under `categorical` or `ignore`."
            )
            self._refuse(unread, f"is not a number ({count}). {advice}")
        doubtful = (point - comma).abs() > 0
        marks = {stated} if stated else self.marks or table_marks
        values = comma.fillna(point) if marks == {"comma"} else point.fillna(comma)
        if not stated:
            # Among 1.1 and 1.3, a lone 1,234 is more likely a slip than a thousand times larger.
            thousands = values.abs() > np.fmin(point.abs(), comma.abs())
            outlying = thousands & (
                values.abs().where(doubtful).min() > 100 * values[~doubtful].abs().max()
            )
            self._refuse(
                outlying if len(marks) == 1 else doubtful,
                "may have a decimal mark or a thousands separator. "
                "Set `decimal` to point or comma.",
            )
        if (units := unit[self.readable & (unit != "")]).size:
            fraction = (units.iloc[0] == "%") & (unit == "") & (values.abs() % 1 > 0) & (values < 1)
            self._refuse(
                fraction | (self.readable & ~unit.isin(["", units.iloc[0]])),
                f"is not in {units.iloc[0]!r}, as other cells are. Use one unit a column.",
            )
        return np.asarray(values.to_numpy(dtype=float)[self.codes])

    def _refuse(self, wrong: pd.Series, reason: str) -> None:
        if wrong.any():
            refuse_cell(self.cells, self.rows(wrong), reason)


def refuse_cell(cells: pd.Series, wrong: np.ndarray, reason: str) -> None:
    """Stop at the first wrong cell, if there is one, and say where it is."""
    if wrong.any():
        row, cell = next(iter(cells[wrong].items()))
        raise UsageError(f"Row {row}, column {cells.name!r}: {str(cell)[:60]!r} {reason}")


def _values(digits: pd.Series, mark: str, group: str) -> np.ndarray:
    plain = digits.where(digits.str.fullmatch(_grammar(mark, group)), "nan")
    plain = plain.str.replace(f"[{group} '’+]", "", regex=True).str.replace(mark, ".", regex=False)
    values = plain.astype("float64[pyarrow]").to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)

"""A file's columns of text as numbers, truth values, dates or words, wherever no cell is lost."""

import re
import unicodedata
from collections import defaultdict
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.files import numerals
from tfs_core.files.column_types import read_numbers
from tfs_core.files.dates import DATE_TEXT, date_orders, is_date, read_dates, serial_dates
from tfs_core.files.headers import VALUE
from tfs_core.files.quoting import quoted
from tfs_core.wording import listing

_MISSING = pa.array(sorted(numerals.MISSING))
_MISSING_WORDS = pa.array(sorted(numerals.MISSING - {""}))
_EXACT_INTEGERS = 2**53
_SAMPLE_CELLS = 20_000
_WIDE_COLUMNS, _FEW_ROWS = 100, 1_000

Values: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray


def typed_frame(
    names: list[str],
    columns: list[pa.ChunkedArray],
    notes: list[str],
    decimal: str | None,
    delimiter: str | None = None,
) -> pd.DataFrame:
    if decimal is None:
        rows = max(3, _SAMPLE_CELLS // len(columns))
        sample = (cell for column in columns for cell in column[:rows].to_pylist())
        decimal, doubt = numerals.guess_decimal(sample, delimiter)
        if doubt:
            notes.append(f"{doubt[0].upper()}{doubt[1:]}: if that is wrong, name the decimal mark.")
        if decimal == ",":
            notes.append("Numbers were read with a decimal comma.")
    data: dict[str, Values] = {}
    if len(columns) > _WIDE_COLUMNS and len(columns[0]) <= _FEW_ROWS:
        data = _decimal_columns(names, columns, decimal)
    remarks: dict[str, list[str]] = defaultdict(list)
    gaps: set[str] = set()
    for name, cells in zip(names, columns, strict=True):
        if name in data:
            continue
        column = _Column(name, cells, decimal)
        data[name] = column.values()
        gaps |= column.gap_words
        for remark in column.remarks:
            remarks[remark].append(name)
    if gaps := gaps - {""}:
        notes.append(f"Read as missing: {listing(sorted(gaps))}.")
    notes.extend(f"In {listing(where)}, {remark}." for remark, where in remarks.items())
    return pd.DataFrame({name: data[name] for name in names})


def _decimal_columns(
    names: list[str], columns: list[pa.ChunkedArray], decimal: str
) -> dict[str, Values]:
    """The fast path for a wide table: plain decimal numbers and blanks, many columns at a time."""
    found: dict[str, Values] = {}
    for start in range(0, len(columns), _WIDE_COLUMNS):
        block = slice(start, start + _WIDE_COLUMNS)
        cells = pa.chunked_array(chunk for column in columns[block] for chunk in column.chunks)
        cells = pa.chunked_array([cells.combine_chunks()])
        if pc.any(pc.is_in(cells, _MISSING_WORDS)).as_py():  # They are owed a note.
            continue
        numbers = numerals.plain_numbers(pc.if_else(pc.equal(cells, ""), None, cells), decimal)
        if numbers is None:
            continue
        shape = len(names[block]), -1
        marked = pc.match_substring(cells, decimal).to_numpy().reshape(shape).any(axis=1)
        for name, values, is_decimal in zip(
            names[block], numbers.to_numpy().reshape(shape), marked, strict=True
        ):
            if is_decimal and serial_dates(name, values) is None:
                found[name] = values
    return found


class _Column:
    """One column's cells, and what there is to say about how they were read."""

    def __init__(self, name: str, cells: pa.ChunkedArray, decimal: str) -> None:
        self.name, self.decimal = name, decimal
        self.remarks: list[str] = []
        missing = pc.is_in(cells, _MISSING)
        self.gap_words: set[str] = set()
        if pc.any(missing).as_py():
            self.gap_words = set(cells.filter(missing).unique().to_pylist())
            cells = pc.if_else(missing, None, cells)
        self.cells = cells

    def values(self) -> Values:
        numbers = numerals.plain_numbers(self.cells, self.decimal)
        if numbers is not None and not self._holds_codes(numbers):
            return self._narrowed(numbers)
        # From here on, each distinct text is looked at once.
        encoded = self.cells.combine_chunks().dictionary_encode()
        texts = _normalised(encoded.dictionary)
        if numbers is None:
            for read in (self._truth_values, self._dates, self._written_numbers):
                if (values := read(texts, encoded.indices)) is not None:
                    return values
        return pd.array(texts.take(encoded.indices), dtype="str")

    def _holds_codes(self, numbers: pa.ChunkedArray) -> bool:
        """Postcodes and long identifiers, which would lose digits as numbers."""
        first = next((cell for cell in self.cells[:20].to_pylist() if cell), "0")
        if not (first.isdigit() and pc.all(pc.ascii_is_decimal(self.cells)).as_py()):
            return False
        lengths = pc.min_max(pc.binary_length(self.cells)).as_py()
        padded = (
            lengths["min"] == lengths["max"] > 3 and pc.any(pc.starts_with(self.cells, "0")).as_py()
        )
        if padded or pc.max(numbers).as_py() >= _EXACT_INTEGERS:
            self.remarks.append("digits that look like codes were kept as text")
            return True
        return False

    def _narrowed(self, numbers: pa.ChunkedArray | pa.Array) -> Values:
        """Integers where all are whole and none is written as 1.0."""
        values = numbers.to_numpy(zero_copy_only=False)
        if (dates := serial_dates(self.name, values)) is not None:
            self.remarks.append("a spreadsheet's day numbers were read as dates")
            return dates.array
        whole = (np.abs(values) < _EXACT_INTEGERS).all() and (values == np.rint(values)).all()
        if whole and not pc.any(pc.match_substring(self.cells, self.decimal)).as_py():
            return values.astype(np.int64)
        return values

    def _truth_values(self, texts: pa.Array, codes: pa.Array) -> Values | None:
        lower = pc.ascii_lower(texts)
        if not pc.all(pc.is_in(lower, pa.array(["true", "false"]))).as_py():
            return None
        truth = pc.equal(lower, "true").take(codes).to_numpy(zero_copy_only=False)
        return pd.array(truth, dtype="boolean") if codes.null_count else truth

    def _dates(self, texts: pa.Array, codes: pa.Array) -> Values | None:
        written = texts.to_pylist()
        # 1.2.10 is as likely a version or a section number.
        if not all(map(DATE_TEXT.fullmatch, written)) or re.match(
            r"(\d\d?\.){2}\d\d\b", written[0]
        ):
            return None
        orders = date_orders(written)
        if orders is not None and len(orders) != 1:
            self.remarks.append(
                f"dates such as {quoted(written[0])} could be day first or month first, so they "
                "were kept as text: write them as 2024-01-31"
            )
            return None
        dates = read_dates(pd.Series(written))
        if dates.hasnans:
            return None
        if orders:
            self.remarks.append(f"dates were read {orders[0]}")
        if re.search(r":\d\d.*[-+]\d\d", written[0]):
            self.remarks.append("times were converted to UTC")
        return dates.array.take(codes.fill_null(-1).to_numpy(), allow_fill=True)

    def _written_numbers(self, texts: pa.Array, codes: pa.Array) -> Values | None:
        if not pc.any(pc.match_substring_regex(texts, r"\pN")).as_py():
            return None
        if is_date(column := texts.to_pandas()):
            return None
        read = read_numbers(column, decimal=self.decimal)
        numbers = pa.array(read.values)
        if read.strays.empty:
            self.gap_words.update(read.words)
            self.remarks += read.remarks
            return self._narrowed(numbers.take(codes))
        # Numbers in units that differ are strays too, and owed a note however many they are.
        words = [text for text in read.strays[: len(texts) // 2 + 1] if not VALUE.fullmatch(text)]
        if 2 * len(words) >= len(texts) or not (read.values.count() or read.remarks):
            return None
        odd = listing(map(str, read.strays.str[:40]), 2)
        self.remarks.append(f"numbers stand beside {odd}, so the cells were left as text")
        # Only the whole file shows its decimal mark, so these numbers are spelled plainly now.
        if self.decimal == "," or pc.any(pc.match_substring(texts, ",")).as_py():
            return pd.array(pc.coalesce(numbers.cast(pa.string()), texts).take(codes), dtype="str")
        return None


def _normalised(texts: pa.Array) -> pa.Array:
    """One spelling for accents and for spaces, which look the same on screen however stored."""
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return texts
    spaced = pc.replace_substring_regex(texts, "[\u00a0\u2009\u202f]", " ")
    return pa.array([unicodedata.normalize("NFC", text) for text in spaced.to_pylist()])

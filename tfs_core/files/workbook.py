"""Workbooks: xlsx, xlsm and ods through calamine, and xls through xlrd.

calamine allocates the whole rectangle around a sheet's cells and copies a shared text into every
cell that uses it. A tiny file can thus ask for more memory than there is, which ends the process
without an exception, so a workbook is measured first. An xls cannot be, and so goes to xlrd.
"""

import datetime
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile
from typing import IO, Any
from xml.etree import ElementTree
from xml.parsers import expat

import xlrd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tfs_core.errors import InputError
from tfs_core.files.grid import SPARE_ROWS, TextGrid
from tfs_core.files.limits import (
    MAX_CELLS,
    MEGABYTE,
    ZIP_MARK,
    check_bytes,
    check_cells,
    check_shape,
    open_zip,
    read_member,
    sas_pair,
)
from tfs_core.wording import counted, listing, quoted

_INDEX = "xl/workbook.xml"
_XLS_MARK = b"\xd0\xcf\x11\xe0"
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_MAX_SHEET_CELLS = MAX_CELLS // 5


@dataclass(frozen=True)
class _Sheet:
    rows: list[list[Any]]
    """From cell A1 on, all of one length."""
    merged: list[tuple[int, int, int]]
    """Of each merged cell: its first row, the row after its last, and its column."""


class _Book:
    def __init__(self, content: bytes, notes: list[str]) -> None:
        archive = open_zip(io.BytesIO(content))
        kinds = {_INDEX, "content.xml", "xl/workbook.bin"}
        kinds &= {name.lower() for name in archive.namelist()}
        if kinds == {"content.xml"}:
            _measure_ods(archive)
        elif kinds == {_INDEX}:
            _measure_xlsx(archive, notes)
        else:  # The size of an xlsb cannot be checked before it is loaded.
            raise InputError("it is not an xlsx, xls or ods workbook: save it as xlsx or CSV.")
        self.book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.visible = {
            about.name: about.visible == SheetVisibleEnum.Visible
            and about.typ == SheetTypeEnum.WorkSheet
            for about in self.book.sheets_metadata
        }

    def sheet(self, name: str) -> _Sheet:
        sheet = self.book.get_sheet_by_name(name)
        ranges = sheet.merged_cell_ranges or []
        merged = [(first, last + 1, column) for (first, column), (last, _) in ranges]
        return _Sheet(sheet.to_python(skip_empty_area=False) if sheet.height else [], merged)


class _OldBook:
    def __init__(self, content: bytes) -> None:
        try:
            self.book = xlrd.open_workbook(
                file_contents=content, logfile=io.StringIO(), formatting_info=True, ragged_rows=True
            )
        except xlrd.XLRDError:
            raise InputError(
                "it has a password, or is an Office file but no workbook: save it as xlsx without "
                "a password."
            ) from None
        self.visible = {sheet.name: not sheet.visibility for sheet in self.book.sheets()}

    def sheet(self, name: str) -> _Sheet:
        sheet = self.book.sheet_by_name(name)
        check_shape(sheet.nrows - SPARE_ROWS, sheet.ncols, _MAX_SHEET_CELLS)
        rows = [[*map(self._value, row)] + [""] * (sheet.ncols - len(row)) for row in sheet]
        check_bytes(sum(len(cell) for row in rows for cell in row if isinstance(cell, str)))
        return _Sheet(rows, [span[:3] for span in sheet.merged_cells])

    def _value(self, cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, self.book.datemode)
            return moment.time() if cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value


def is_workbook(content: bytes) -> bool:
    return content.startswith((ZIP_MARK, _XLS_MARK)) and not sas_pair(content)


def workbook_sheets(content: bytes) -> list[str]:
    archive = open_zip(io.BytesIO(content)) if content.startswith(ZIP_MARK) else None
    if archive and _INDEX in archive.namelist():
        # The names alone need no measuring of the sheets.
        check_bytes(archive.getinfo(_INDEX).file_size, 10 * MEGABYTE)
        index = ElementTree.fromstring(read_member(archive, _INDEX))
        return [sheet.attrib["name"] for sheet in index.iterfind("{*}sheets/{*}sheet")]
    return list(_open(content, []).visible)


def read_workbook(content: bytes, notes: list[str], sheet: str | None) -> TextGrid:
    book = _open(content, notes)
    name, cells = _first_table(book) if sheet is None else (sheet, book.sheet(sheet))
    if sheet is None and (others := [other for other in book.visible if other != name]):
        notes.append(f"Read the sheet {quoted(name)}. The workbook also has {listing(others)}.")
    rows = _unmerged(cells, notes)
    used = (at for at, column in enumerate(zip(*rows, strict=True)) if set(column) != {""})
    if (left := next(used, None)) is None:
        raise InputError(f"its sheet {quoted(name)} is empty: choose a sheet with a table.")
    lines = dropwhile(lambda line: set(line[1]) == {""}, enumerate(rows, start=1))
    return TextGrid.of_rows((line, [*map(_text, row[left:])]) for line, row in lines)


def _open(content: bytes, notes: list[str]) -> _Book | _OldBook:
    return _OldBook(content) if content.startswith(_XLS_MARK) else _Book(content, notes)


def _first_table(book: _Book | _OldBook) -> tuple[str, _Sheet]:
    """The first visible sheet that is more than a page of notes; failing that, the largest."""
    small = []
    for name in sorted(book.visible, key=lambda name: not book.visible[name]):
        sheet = book.sheet(name)
        filled = [count for row in sheet.rows if (count := len(row) - row.count(""))]
        if len(filled) > 10 and max(filled) > 1:
            return name, sheet
        small.append(((bool(filled), book.visible[name], sum(filled)), name, sheet))
    return max(small, key=lambda found: found[0])[1:]


def _unmerged(sheet: _Sheet, notes: list[str]) -> list[list[Any]]:
    """A cell merged down a column shows its value in each of those rows."""
    rows = sheet.rows
    spans = {
        (first, min(stop, len(rows)), column)
        for first, stop, column in sheet.merged
        if first + 1 < min(stop, len(rows)) and column < len(rows[0])
    }
    reached: dict[int, int] = {}
    for first, stop, column in sorted(spans):
        for row in range(max(first + 1, reached.get(column, 0)), stop):
            rows[row][column] = rows[first][column]
        reached[column] = max(stop, reached.get(column, 0))
    if spans:
        notes.append(f"Repeated the value of {counted(len(spans), 'merged cell')} in each row.")
    return rows


def _text(value: object) -> str:
    """Cells go through the same steps as a CSV file's, so a number must keep one meaning."""
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return f"{text}0" if len(text) < 9 and _LIKE_THOUSANDS.fullmatch(text) else text
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _measure_xlsx(archive: zipfile.ZipFile, notes: list[str]) -> None:
    """Refuse it past the limits. Also notes error cells, which the library reads as blanks."""
    measure = _Measure()
    for member in archive.infolist():
        with archive.open(member) as part:
            # Sheets are known by content, as the workbook may call its parts anything.
            start = part.read(512)
            part.seek(0)
            if start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
                try:
                    measure.read(part)
                except expat.ExpatError:
                    # Drawings of comments are often not well-formed, and are never read.
                    if not member.filename.endswith(".vml") or measure.bottom:
                        raise
    lengths = measure.text_lengths
    check_bytes(sum(lengths[text] * uses for text, uses in measure.text_uses.items()))
    if measure.errors:
        notes.append("Cells with an error, such as #DIV/0!, were read as missing.")


def _measure_ods(archive: zipfile.ZipFile) -> None:
    """Cells, rows and spaces each say how often they repeat, and all sheets are loaded at once."""
    measure = _OpenMeasure()
    with archive.open("content.xml") as part:
        _parse(part, measure.element, lambda text: measure.add_text(len(text)))


def _parse(part: IO[bytes], element: Callable[..., None], text: Callable[[str], None]) -> None:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = element, text
    parser.EntityDeclHandler = _refuse_entities
    parser.ParseFile(part)


class _OpenMeasure:
    def __init__(self) -> None:
        self.row = self.column = self.bottom = self.right = self.earlier_cells = self.size = 0
        self.rows = self.columns = 1

    def element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.earlier_cells += self.bottom * self.right
            self.row = self.bottom = self.right = 0
        elif tag == "table:table-row":
            self.rows = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self.row, self.column = self.row + self.rows, 0
        elif tag.endswith("table-cell"):
            self.columns = abs(int(attributes.get("table:number-columns-repeated", 1)))
            self.column += self.columns
            if any("value" in name or "formula" in name for name in attributes):
                self.bottom, self.right = self.row, max(self.right, self.column)
                check_shape(self.bottom - SPARE_ROWS, self.right)
                check_cells(self.earlier_cells + self.bottom * self.right, _MAX_SHEET_CELLS)
                self.add_text(len(attributes.get("office:string-value", "")))
        elif tag == "text:s":
            self.add_text(abs(int(attributes.get("text:c", 1))))

    def add_text(self, length: int) -> None:
        self.size += length * self.rows * self.columns
        check_bytes(self.size)


class _Measure:
    def __init__(self) -> None:
        self.text_lengths: Counter[int] = Counter()
        self.text_uses: Counter[int] = Counter()
        self.errors = False

    def read(self, part: IO[bytes]) -> None:
        self.row = self.column = self.bottom = self.right = 0
        self.text = -1
        self.shared = self.awaits_index = False
        _parse(part, self._element, self._characters)

    def _element(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        self.awaits_index = tag == "v" and self.shared
        if tag == "c":
            self.shared = attributes.get("t") == "s"
            self.errors |= attributes.get("t") == "e"
            place = attributes.get("r", "")
            letters = place.rstrip("0123456789")
            if letters != place:
                self.row, self.column = int(place[len(letters) :]), _column_number(letters)
            else:
                self.column += 1
        elif tag in ("v", "is") and (self.row > self.bottom or self.column > self.right):
            self.bottom, self.right = max(self.bottom, self.row), max(self.right, self.column)
            check_shape(self.bottom - SPARE_ROWS, self.right, _MAX_SHEET_CELLS)
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "si":
            self.text += 1
        elif tag == "sst":
            check_bytes(8 * int(attributes.get("uniqueCount", 0)))

    def _characters(self, text: str) -> None:
        if self.awaits_index and text.strip():
            self.text_uses[int(text)] += 1
        elif self.text >= 0:
            self.text_lengths[self.text] += len(text)


@lru_cache(maxsize=2**14)
def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _refuse_entities(*_: object) -> None:
    raise InputError("it defines XML entities, as no spreadsheet does: save it again as xlsx.")

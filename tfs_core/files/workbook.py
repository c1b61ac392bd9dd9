"""Workbooks: xlsx, xlsm and ods through calamine, and xls through xlrd.

calamine reads xls too, but lays out all of its sheets at once, and their size cannot be checked
first.
"""

import datetime
import io
import re
from dataclasses import dataclass
from itertools import dropwhile
from typing import Any
from xml.etree import ElementTree

import xlrd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tfs_core.errors import InputError
from tfs_core.files.compression import ZIP_MARK, open_zip, read_member, sas_pair
from tfs_core.files.grid import SPARE_ROWS, Grid
from tfs_core.files.limits import MEGABYTE, check_bytes, check_shape
from tfs_core.files.quoting import quoted
from tfs_core.files.workbook_size import MAX_SHEET_CELLS, measure_ods, measure_xlsx
from tfs_core.wording import counted, listing

_INDEX = "xl/workbook.xml"
_XLS_MARK = b"\xd0\xcf\x11\xe0"
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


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
            measure_ods(archive)
        elif kinds == {_INDEX}:
            measure_xlsx(archive, notes)
        else:  # The size of an xlsb cannot be checked before it is loaded.
            raise InputError("it is not an xlsx, xls or ods workbook: save it as xlsx or CSV.")
        self.book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.visible = {
            about.name: about.visible == SheetVisibleEnum.Visible
            and about.typ == SheetTypeEnum.WorkSheet
            for about in self.book.sheets_metadata
        }

    def shape(self, name: str) -> tuple[int, int]:
        sheet = self.book.get_sheet_by_name(name)
        return sheet.height, sheet.width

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

    def shape(self, name: str) -> tuple[int, int]:
        """Cells that are only formatted do not count."""
        sheet = self.book.sheet_by_name(name)
        filled = [sum(value != "" for value in sheet.row_values(row)) for row in range(sheet.nrows)]
        return sum(map(bool, filled)), max(filled, default=0)

    def sheet(self, name: str) -> _Sheet:
        sheet = self.book.sheet_by_name(name)
        check_shape(sheet.nrows - SPARE_ROWS, sheet.ncols, MAX_SHEET_CELLS)
        rows = [[*map(self._value, row)] + [""] * (sheet.ncols - len(row)) for row in sheet]
        check_bytes(sum(len(cell) for row in rows for cell in row if isinstance(cell, str)))
        return _Sheet(
            rows, [(first, stop, column) for first, stop, column, _ in sheet.merged_cells]
        )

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
    if (
        content.startswith(ZIP_MARK)
        and _INDEX in (archive := open_zip(io.BytesIO(content))).namelist()
    ):
        # The names alone need no measuring of the sheets.
        check_bytes(archive.getinfo(_INDEX).file_size, 10 * MEGABYTE)
        index = ElementTree.fromstring(read_member(archive, _INDEX))
        return [sheet.attrib["name"] for sheet in index.iterfind("{*}sheets/{*}sheet")]
    return list(_open(content, []).visible)


def read_workbook(content: bytes, notes: list[str], sheet: str | None) -> Grid:
    book = _open(content, notes)
    name = _first_table(book) if sheet is None else sheet
    if sheet is None and (others := [other for other in book.visible if other != name]):
        notes.append(f"Read the sheet {quoted(name)}. The workbook also has {listing(others)}.")
    rows = _unmerged(book.sheet(name), notes)
    used = (at for at, column in enumerate(zip(*rows, strict=True)) if set(column) != {""})
    if (left := next(used, None)) is None:
        raise InputError(f"its sheet {quoted(name)} is empty: choose a sheet with a table.")
    lines = dropwhile(lambda line: set(line[1]) == {""}, enumerate(rows, start=1))
    return Grid.of_rows((line, [*map(_text, row[left:])]) for line, row in lines)


def _open(content: bytes, notes: list[str]) -> _Book | _OldBook:
    return _OldBook(content) if content.startswith(_XLS_MARK) else _Book(content, notes)


def _first_table(book: _Book | _OldBook) -> str:
    """The first visible sheet that is more than a page of notes; failing that, the largest."""
    sizes = {}
    for name in sorted(book.visible, key=lambda name: not book.visible[name]):
        height, width = book.shape(name)
        if width > 1 and height > 10:
            return name
        sizes[name] = (height > 0, book.visible[name], width * height)
    return max(sizes, key=sizes.__getitem__)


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

"""Excel workbooks (xlsx and xlsm)."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tfs_core.errors import InputError
from tfs_core.files.columns import typed_frame
from tfs_core.files.compression import open_zip, read_member
from tfs_core.files.grid import Grid
from tfs_core.files.layout import find_table
from tfs_core.files.limits import MEGABYTE, check_bytes
from tfs_core.files.quoting import quoted
from tfs_core.files.workbook_size import measure_workbook
from tfs_core.wording import counted, listing

_INDEX = "xl/workbook.xml"
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def workbook_sheets(content: bytes) -> list[str]:
    archive = _open(content)
    check_bytes(archive.getinfo(_INDEX).file_size, 10 * MEGABYTE)
    index = ElementTree.fromstring(read_member(archive, _INDEX))
    return [sheet.attrib["name"] for sheet in index.iterfind("{*}sheets/{*}sheet")]


def read_workbook(
    content: bytes, notes: list[str], sheet: str | None, decimal: str | None, header: bool | None
) -> pd.DataFrame:
    measure_workbook(_open(content), notes)
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        chosen = _first_table(book) if sheet is None else book.get_sheet_by_name(sheet)
        others = [name for name in book.sheet_names if name != chosen.name]
    if others and sheet is None:
        notes.append(
            f"Read the sheet {quoted(chosen.name)}. The workbook also has {listing(others)}."
        )
    if chosen.start is None:
        raise InputError(f"its sheet {quoted(chosen.name)} is empty: choose a sheet with a table.")
    names, body = find_table(Grid.of_rows(_rows(chosen, chosen.start, notes)), header, notes)
    return typed_frame(names, body.columns, notes, decimal)


def _open(content: bytes) -> zipfile.ZipFile:
    archive = open_zip(io.BytesIO(content))
    names = {name.lower() for name in archive.namelist()}
    # The library would read these other formats too, but their size cannot be checked first.
    if _INDEX not in archive.namelist() or names & {"content.xml", "xl/workbook.bin"}:
        raise InputError("it is not an xlsx workbook: save it as xlsx or CSV.")
    return archive


def _first_table(book: CalamineWorkbook) -> CalamineSheet:
    """The first visible sheet that is more than a page of notes; failing that, the largest."""
    worksheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    sizes = {}
    for about in sorted(worksheets, key=lambda about: about.visible != SheetVisibleEnum.Visible):
        sheet = book.get_sheet_by_name(about.name)
        if sheet.width > 1 and sheet.height > 10:
            return sheet
        visible = about.visible == SheetVisibleEnum.Visible
        sizes[about.name] = (sheet.height > 0, visible, sheet.width * sheet.height)
    return book.get_sheet_by_name(max(sizes, key=lambda name: sizes[name]))


def _rows(
    sheet: CalamineSheet, start: tuple[int, int], notes: list[str]
) -> Iterator[tuple[int, list[str]]]:
    rows = sheet.to_python()
    top, left = start
    # A cell merged down a column shows its value in each of those rows.
    spans = {
        (first - top, min(last - top + 1, len(rows)), column - left)
        for (first, column), (last, _) in sheet.merged_cell_ranges or []
        if top <= first < last and 0 <= column - left < sheet.width
    }
    reached: dict[int, int] = {}
    for first, stop, column in sorted(spans):
        for row in range(max(first + 1, reached.get(column, 0)), stop):
            rows[row][column] = rows[first][column]
        reached[column] = max(stop, reached.get(column, 0))
    if spans:
        notes.append(f"Repeated the value of {counted(len(spans), 'merged cell')} in each row.")
    for line, cells in enumerate(rows, start=top + 1):
        yield line, list(map(_text, cells))


def _text(value: object) -> str:
    """Cells go through the same steps as a CSV file's, so a number must keep one meaning."""
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return f"{text}0" if len(text) < 9 and _LIKE_THOUSANDS.fullmatch(text) else text
    return value.isoformat() if isinstance(value, datetime.date) else str(value)

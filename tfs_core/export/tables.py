"""The tables of results as CSV and xlsx files, in which a user's text stays text."""

import codecs
import datetime
import io
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from tfs_core.domains.domains import Domains
from tfs_core.errors import InputError
from tfs_core.export.results import checked_results
from tfs_core.files.delimited import guarded
from tfs_core.result import Result, Tables
from tfs_core.writing import is_stream, same_file, write_atomically

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS, _TITLE_CHARACTERS = 1_048_575, 16_384, 32_767, 31
MOST_WORKBOOK_CELLS = 5_000_000
"""A workbook is built in memory, at about 260 bytes a cell."""
_FIRST_EXCEL_DAY = datetime.datetime(1900, 3, 1)
_OTHER_FORMATS = {".xls", ".ods", ".tsv", ".txt", ".json", ".parquet", ".html", ".zip", ".tfs"}
"""A path that ends so was not meant as a folder."""


def result_tables(d: Domains | None, result: Result) -> Tables:
    """Those of a stopped run have a column that says how much of it was done."""

    def marked(make: Callable[[], pd.DataFrame]) -> Callable[[], pd.DataFrame]:
        return lambda: result.marked(make())

    return {name: marked(make) for name, make in result.tables(d).items()}


def all_tables(d: Domains | None, results: Any) -> dict[str, pd.DataFrame]:
    """Every table of the results, by name or a single one. Those of a scorecard need no `d`.

    With several results, a table's name starts with its result's kind, or with the result's own
    name where the kind is there twice.
    """
    named = results if d is None else checked_results(d, results)
    kinds = [result.kind for result in named.values()]
    tables: dict[str, pd.DataFrame] = {}
    for (name, result), kind in zip(named.items(), kinds, strict=True):
        stem = kind if kinds.count(kind) == 1 else re.sub(r"[^\w-]+", "_", name.lower())[:60]
        for part, make in result_tables(d, result).items():
            title = f"{stem}_{part}" if len(named) > 1 else part
            if len(named) > 1 and part.startswith(kind):
                title = stem + part.removeprefix(kind)
            while title in tables:
                title += "_"
            tables[title] = make()
    return tables


def write_tables(
    path: str | os.PathLike[str],
    d: Domains | None,
    results: Result | Mapping[str, Result],
    spare: Sequence[str] = (),
) -> list[Path]:
    """Write a workbook (`.xlsx`), the main table alone (`.csv`), or else a folder of CSV files.

    In a folder, a table takes another name rather than replace one of the files `spare`.
    """
    path, tables = Path(path).expanduser(), all_tables(d, results)
    if not tables:
        raise InputError("There is no result to write: run an analysis first.")
    if names_a_folder(path):
        return [
            write_atomically(_free_name(path / f"{name}.csv", spare), csv_bytes(table))
            for name, table in tables.items()
        ]
    if path.suffix.lower() == ".xlsx":
        return [write_atomically(path, xlsx_bytes(tables))]
    return [write_atomically(path, csv_bytes(next(iter(tables.values()))))]


def names_a_folder(path: Path) -> bool:
    """False for a file that tables can be written to. Any other format is refused."""
    if is_stream(path):
        return False
    if path.suffix.lower() in _OTHER_FORMATS and not os.path.isdir(path):
        raise InputError(f"Tables cannot be written as {path.suffix}: name a .csv or .xlsx file.")
    return path.suffix.lower() not in (".csv", ".xlsx")


def _free_name(path: Path, taken: Sequence[str]) -> Path:
    while any(same_file(path, other) for other in taken):
        path = path.with_stem(f"{path.stem}_out")
    return path


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that looks like a formula gets a leading `'`."""
    table = _flat(frame)
    columns = [_csv_column(column) for _, column in table.items()]
    file = io.BytesIO()
    file.write(codecs.BOM_UTF8)
    pyarrow.csv.write_csv(pa.table(columns, names=[guarded(name) for name in table]), file)
    return file.getvalue()


def fits_a_sheet(rows: int, columns: int) -> bool:
    return rows <= _SHEET_ROWS and columns <= _SHEET_COLUMNS


def xlsx_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook with a sheet for each table. No cell is a formula or a link."""
    tables = {title: _flat(frame) for title, frame in sheets.items()}
    for title, table in tables.items():
        if not fits_a_sheet(*table.shape):
            raise InputError(
                f"The table {title!r} has {len(table):,} rows and {table.shape[1]:,} columns, "
                "which is more than a worksheet holds: export it as CSV."
            )
    if (cells := sum(table.size for table in tables.values())) > MOST_WORKBOOK_CELLS:
        raise InputError(
            f"These tables have {cells:,} cells, and a workbook is made of at most "
            f"{MOST_WORKBOOK_CELLS:,}: export them as CSV."
        )
    file = io.BytesIO()
    # Otherwise each sheet passes through a temporary file, which would hold the user's rows.
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(file, options) as book:
        bold = book.add_format({"bold": True})
        for title, table in tables.items():
            sheet = book.add_worksheet(_sheet_title(title, book.sheetnames))
            sheet.freeze_panes(1, 0)
            for column, (name, dtype) in enumerate(table.dtypes.items()):
                width = 19 if dtype.kind == "M" else 10
                sheet.set_column(column, column, min(40, max(width, len(name) + 2)))
                sheet.write_string(0, column, _plain(name), bold)
            for row, values in enumerate(table.itertuples(index=False, name=None), start=1):
                for column, value in enumerate(values):
                    _write_cell(sheet, row, column, value)
    return file.getvalue()


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index as columns, names as text, and lists (of features, say) as one text each."""
    named = any(name is not None for name in frame.index.names)
    table = frame.reset_index(drop=not named, allow_duplicates=True)
    table.columns = pd.Index([str(_joined(name)) for name in table.columns])
    for position, dtype in enumerate(table.dtypes):
        if pd.api.types.is_object_dtype(dtype):
            values = [_joined(value) for value in table.iloc[:, position]]
            table.isetitem(position, pd.Series(values, dtype=object))
    return table


def _joined(value: object) -> object:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple | np.ndarray) else value


def _csv_column(column: pd.Series) -> pa.Array:
    """Numbers are left to Arrow, which writes them many times faster than pandas."""
    if column.dtype.kind in "iuf" and not isinstance(column.dtype, pd.SparseDtype):
        return pa.array(column)
    codes, texts = pd.factorize(column.astype("str"))
    return pa.array(map(guarded, texts), pa.large_string()).take(pa.array(codes, mask=codes < 0))


def _plain(text: str) -> str:
    """XlsxWriter takes text from `<r>` to `</r>` for its own markup, unless it ends otherwise."""
    marked = text.startswith("<r>") and text.endswith("</r>")
    text = f"{text} " if marked else text
    if len(text) > _CELL_CHARACTERS:
        raise InputError(
            f"A text has {len(text):,} characters, which is more than a worksheet's cell holds: "
            "export it as CSV."
        )
    return text


def _sheet_title(title: str, taken: Mapping[str, object]) -> str:
    stem = re.sub(r"[\[\]:*?/\\']", " ", title).strip() or "table"
    used = {name.lower() for name in taken}
    title, copy = stem[:_TITLE_CHARACTERS], 1
    while title.lower() in used:
        copy += 1
        title = f"{stem[: _TITLE_CHARACTERS - 5]} {copy}"
    return title


def _write_cell(sheet: Worksheet, row: int, column: int, value: object) -> None:
    if isinstance(value, str):
        sheet.write_string(row, column, _plain(value))
    elif isinstance(value, bool | np.bool_):
        sheet.write_boolean(row, column, bool(value))
    elif isinstance(value, int | np.integer) and abs(int(value)) >= 10**15:
        sheet.write_string(row, column, str(value))  # Excel keeps 15 digits.
    elif isinstance(value, float | Real) and math.isfinite(value):
        sheet.write_number(row, column, value)
    elif pd.isna(value):
        return
    elif isinstance(value, datetime.datetime) and not value.tzinfo and value >= _FIRST_EXCEL_DAY:
        sheet.write_datetime(row, column, value)
    else:
        sheet.write_string(row, column, _plain(str(value)))

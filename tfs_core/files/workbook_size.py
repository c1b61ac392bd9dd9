"""Measure a workbook before it is loaded.

The workbook library allocates the whole rectangle around a sheet's cells and copies a shared text
into every cell that uses it. A tiny file can thus ask for more memory than there is, and that
ends the process without an exception.
"""

import zipfile
from collections import Counter
from functools import lru_cache
from xml.parsers import expat

from tfs_core.errors import InputError
from tfs_core.files.grid import SPARE_ROWS
from tfs_core.files.limits import MAX_CELLS, check_bytes, check_cells, check_shape

MAX_SHEET_CELLS = MAX_CELLS // 5


def measure_xlsx(archive: zipfile.ZipFile, notes: list[str]) -> None:
    """Refuse it past the limits. Also notes error cells, which the library reads as blanks."""
    measure = _Measure()
    for member in archive.infolist():
        with archive.open(member) as part:
            # Sheets are known by content, as the workbook may call its parts anything.
            start = part.read(512)
            part.seek(0)
            if start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
                try:
                    measure.parser().ParseFile(part)
                except expat.ExpatError:
                    # Drawings of comments are often not well-formed, and are never read.
                    if not member.filename.endswith(".vml") or measure.bottom:
                        raise
    lengths = measure.text_lengths
    check_bytes(sum(lengths[text] * uses for text, uses in measure.text_uses.items()))
    if measure.errors:
        notes.append("Cells with an error, such as #DIV/0!, were read as missing.")


def measure_ods(archive: zipfile.ZipFile) -> None:
    """Cells, rows and spaces each say how often they repeat, and all sheets are loaded at once."""
    measure = _OpenMeasure()
    parser = expat.ParserCreate()
    parser.StartElementHandler = measure.element
    parser.CharacterDataHandler = lambda text: measure.add_text(len(text))
    parser.EntityDeclHandler = _refuse_entities
    with archive.open("content.xml") as part:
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
                check_cells(self.earlier_cells + self.bottom * self.right, MAX_SHEET_CELLS)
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

    def parser(self) -> expat.XMLParserType:
        """A parser for one part of the workbook."""
        self.row = self.column = self.bottom = self.right = 0
        self.text = -1
        self.shared = self.awaits_index = False
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._element
        parser.CharacterDataHandler = self._characters
        parser.EntityDeclHandler = _refuse_entities
        return parser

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
            check_shape(self.bottom - SPARE_ROWS, self.right, MAX_SHEET_CELLS)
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

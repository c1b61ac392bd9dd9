"""Text formats of machine learning tools: Weka's ARFF, dense or sparse, and libsvm."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.errors import InputError
from tfs_core.files.decoding import lines_of
from tfs_core.files.grid import TextGrid
from tfs_core.files.limits import MAX_COLUMNS, MAX_ROWS, check_shape
from tfs_core.files.table import unique_names
from tfs_core.wording import counted, quoted

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)")
_UNTIL_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%]|(?<=[^\s,'\"}}])%)*+")
_BETWEEN_COMMAS = re.compile(rf"(?:^|,)\s*((?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")
_WEIGHT = re.compile(r",\s*\{[\d.eE+-]+\}$")
_HEAD_BYTES = 2**16
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# Java's date letters, longest first, as strptime's.
_DATE_PARTS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"},
    **{"d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%f"},
    **{"a": "%p", "XXX": "%z", "Z": "%z"},
}
_LABEL = re.compile(r"\s*([-+.\deE,]*+)(?:;([-+.\deE]++))?(?!\S)|")
_PAIRS = re.compile(r"\s*(?:(?:qid|\d++):[-+.\w]++\s*+)*+")


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    categories: tuple[str, ...] = ()
    date_format: str = "ISO8601"

    @property
    def zero(self) -> str:
        """What a sparse row means by leaving the attribute out."""
        return self.categories[0] if self.categories else "0" if self.kind == "numeric" else ""


def is_arff(text: bytes) -> bool:
    """By how it starts, or by the outline of its header where something else stands above."""
    if re.match(rb"(?i)(?:\s++|%[^\r\n]*+)*+@(relation|attribute)\s", text):
        return True
    keywords = re.findall(rb"(?i)[\r\n]@(relation|attribute)[ \t]", text[:_HEAD_BYTES])
    return [keyword.lower() for keyword in keywords[:2]] == [b"relation", b"attribute"]


def read_arff(text: bytes, notes: list[str]) -> pd.DataFrame:
    attributes: list[_Attribute] = []
    strays = []
    lines = _statements(text)
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if not attributes and not line.startswith("@"):
            strays.append(line)
        elif not line.lower().startswith("@relation"):
            attributes.append(_attribute(number, line))
            check_shape(0, len(attributes))
    if strays:
        notes.append(
            f"Skipped {counted(len(strays), 'line')} above the attributes, starting with "
            f"{quoted(strays[0])}."
        )
    # Sparse rows are counted before any is filled in.
    check_shape(sum(1 for _ in islice(lines, MAX_ROWS + 1)), len(attributes))
    grid = TextGrid.of_rows(_rows(text, attributes, notes))
    if not grid.columns:
        raise InputError("it has no rows after @data: export the table again.")
    names = unique_names([attribute.name for attribute in attributes], notes)
    columns = [_column(a, cells, grid) for a, cells in zip(attributes, grid.columns, strict=True)]
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def _statements(text: bytes) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines_of(text), start=1):
        if "%" in line and (before := _UNTIL_COMMENT.match(line)):
            line = before[0]
        if line := line.strip():
            yield number, line


def _unquoted(token: str) -> str:
    token = token.strip()
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1]).strip()
    return token


def _cell(token: str) -> str:
    """A bare ? is a gap, and a quoted one a value."""
    return "" if token.strip() == "?" else _unquoted(token)


def _tokens(text: str) -> list[str]:
    if "," not in text:
        return _TOKEN.findall(text)
    return _BETWEEN_COMMAS.findall(f" {text}") if "'" in text or '"' in text else text.split(",")


def _attribute(number: int, line: str) -> _Attribute:
    if found := _ATTRIBUTE.fullmatch(line):
        name, kind = _unquoted(found[1]), found[2]
        if kind.startswith("{") and kind.endswith("}"):
            categories = dict.fromkeys(map(_unquoted, _tokens(kind[1:-1])))
            return _Attribute(name, "nominal", tuple(categories))
        if re.match(r"(?i)numeric|real|integer", kind):
            return _Attribute(name, "numeric")
        if kind.lower() in ("string", "date"):
            return _Attribute(name, kind.lower())
        if kind.lower().startswith("date"):
            pattern = re.sub(
                "'([^']*)'|" + "|".join(_DATE_PARTS),
                lambda part: _DATE_PARTS.get(part[0], part[1]),
                _unquoted(kind[4:]),
            )
            return _Attribute(name, "date", date_format=pattern)
    raise InputError(
        f"line {number:,} ({quoted(line)}) declares no numeric, nominal, string or date "
        "attribute: correct it, or save the data as one flat table."
    )


def _rows(
    text: bytes, attributes: list[_Attribute], notes: list[str]
) -> Iterator[tuple[int, list[str]]]:
    lines = _statements(text)
    next((line for _, line in lines if line.lower().startswith("@data")), None)
    zeros = [attribute.zero for attribute in attributes]
    weighted = False
    for number, line in lines:
        if line.endswith("}") and (weight := _WEIGHT.search(line)):
            line, weighted = line[: weight.start()], True
        if line.startswith("{"):
            row = _sparse_row(line, zeros)
        else:
            row = _tokens(line)
            row = [*map(_cell, row)] if re.search("[?'\"]", line) else row
        if len(row) == len(zeros) + 1 and not row[-1]:
            row.pop()
        if len(row) != len(zeros):
            raise InputError(
                f"line {number:,} does not fit the {len(zeros):,} attributes that it declares: "
                "correct that line."
            )
        yield number, row
    if weighted:
        notes.append("The rows' weights were not read: every row counts once.")


def _sparse_row(line: str, zeros: list[str]) -> list[str]:
    """Empty if the line is no list of indices and values."""
    tokens = _TOKEN.findall(line[1:-1])
    if len(tokens) % 2 or not line.endswith("}"):
        return []
    row = zeros.copy()
    for index, value in zip(tokens[::2], tokens[1::2], strict=True):
        if not index.isdecimal() or int(index) >= len(row):
            return []
        row[int(index)] = _cell(value)
    return row


def _column(attribute: _Attribute, cells: pa.ChunkedArray, grid: TextGrid) -> pd.Series:
    gaps = ["", "?"] if attribute.kind != "string" and "?" not in attribute.categories else [""]
    cells = pc.if_else(pc.is_in(cells, pa.array(gaps)), None, cells)
    if attribute.kind == "string":
        return cells.to_pandas()
    if attribute.kind == "nominal":
        codes = pc.index_in(cells, pa.array(attribute.categories, pa.string())).fill_null(-1)
        values = pd.Series(pd.Categorical.from_codes(codes.to_numpy(), attribute.categories))
    elif attribute.kind == "date":
        pattern = attribute.date_format
        values = pd.to_datetime(cells.to_pandas(), format=pattern, errors="coerce", utc=True)
        values = values.dt.tz_localize(None)
    else:
        try:
            return cells.cast(pa.float64()).to_pandas()
        except pa.ArrowInvalid:
            values = pd.to_numeric(cells.to_pandas(), errors="coerce")
    if len(wrong := np.flatnonzero(values.isna().to_numpy() & cells.is_valid().to_numpy())):
        raise InputError(
            f"{quoted(cells[wrong[0]])} on line {grid.lines[wrong[0]]:,} is no value of the "
            f"{attribute.kind} attribute {quoted(attribute.name)}: correct it, or write ? for a "
            "missing value."
        )
    return values


def is_libsvm(text: bytes) -> bool:
    lines = filter(str.strip, (line.partition("#")[0] for line in lines_of(text)))
    rests = [_LABEL.sub("", line, count=1).strip() for line in islice(lines, 5)]
    fit = [bool(_PAIRS.fullmatch(rest)) for rest in rests]
    return fit[:1] == [True] and sum(map(bool, rests)) > 2 * fit.count(False)


def read_libsvm(text: bytes, notes: list[str]) -> pd.DataFrame:
    from sklearn.datasets import load_svmlight_file

    # The library takes neither `1;10.0` nor a row without a label, so it gets only the pairs.
    labels, pairs = [], io.BytesIO()
    for line in lines_of(text):
        if (line := line.partition("#")[0].strip()) and (label := _LABEL.match(line)):
            labels.append(label.groups(""))
            check_shape(len(labels), line.count(":") - 1)
            line = f"0 {line[label.end() :]}"
        pairs.write(f"{line}\n".encode())
    pairs.seek(0)
    try:
        X, _, queries = load_svmlight_file(pairs, zero_based=True, query_id=True)
    except (ValueError, OverflowError) as error:
        check_shape(0, MAX_COLUMNS + isinstance(error, OverflowError))
        number = pairs.getvalue().count(b"\n", 0, pairs.tell())
        raise InputError(
            f"line {number:,} is not a label followed by index:value pairs with rising indices, "
            "as the lines of a libsvm file are: correct that line."
        ) from None
    first = 0 if 0 in X.indices else 1
    check_shape(X.shape[0], X.shape[1] - first)
    names = [f"feature_{index}" for index in range(first, X.shape[1])]
    frame = pd.DataFrame(X[:, first:].toarray(order="F"), columns=names, copy=False)
    notes.append("Read as libsvm: features are numbered as in the file, and those left out are 0.")
    if len(queries) == len(frame):
        frame["qid"] = queries
    classes, concentrations = zip(*labels, strict=True)
    if any(concentrations):
        frame["concentration"] = _numbers_or_text(concentrations)
        notes.append("Labels written as 1;10.0 were split into 'label' and 'concentration'.")
    if any(classes):
        frame["label"] = _numbers_or_text(classes)
    if any("," in label for label in classes):
        notes.append("Some rows have several labels: each combination was read as one class.")
    return frame


def _numbers_or_text(cells: tuple[str, ...]) -> pd.Series:
    column = pd.Series([cell or None for cell in cells], dtype="str")
    try:
        return pd.to_numeric(column)
    except ValueError:
        return column

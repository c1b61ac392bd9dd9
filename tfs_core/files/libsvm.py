"""libsvm (SVMlight) text: a label, then `index:value` pairs for the values that are not 0."""

import re
from array import array
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from tfs_core.errors import InputError
from tfs_core.files.decoding import lines_of
from tfs_core.files.limits import MAX_COLUMNS, check_shape

_ROW = re.compile(
    r"(?P<label>[-+.\deE,]*+)(?:;(?P<concentration>[-+.\deE]++))?"
    r"(?:\s+qid:(?P<qid>\d+))?(?P<pairs>(?:\s++\d++:[-+.\w]++)*+)"
)


def is_libsvm(text: bytes) -> bool:
    rows = [_ROW.fullmatch(line) for _, line in islice(_lines(text), 5)]
    with_pairs = sum(bool(row and row["pairs"]) for row in rows)
    return bool(rows and rows[0]) and with_pairs > rows.count(None)


def read_libsvm(text: bytes, notes: list[str]) -> pd.DataFrame:
    extras: dict[str, list[str | None]] = {"qid": [], "concentration": [], "label": []}
    indices, values, counts = array("i"), array("d"), array("i")
    last = 0
    for number, line in _lines(text):
        check_shape(0, line.count(":") - 1)
        row = _ROW.fullmatch(line)
        tokens = row["pairs"].replace(":", " ").split() if row else []
        try:
            columns = list(map(int, tokens[::2]))
            values.extend(map(float, tokens[1::2]))
        except ValueError:
            row = None
        if not row or len(set(columns)) < len(columns):
            raise InputError(
                f"line {number:,} is not a label followed by distinct index:value pairs, as the "
                "lines of a libsvm file are: correct that line."
            )
        last = min(max([last, *columns]), MAX_COLUMNS + 1)
        check_shape(len(counts) + 1, last)
        indices.extend(columns)
        counts.append(len(columns))
        for name, found in extras.items():
            found.append(row[name] or None)

    first = min(1, int(np.min(indices)))
    X = np.zeros((last + 1 - first, len(counts)))
    X[np.asarray(indices) - first, np.repeat(np.arange(len(counts)), counts)] = values
    names = [f"feature_{index}" for index in range(first, last + 1)]
    frame = pd.DataFrame(X.T, columns=names, copy=False)
    notes.append("Read as libsvm: features are numbered as in the file, and those left out are 0.")
    for name, found in extras.items():
        if any(found):
            frame[name] = _numbers_or_text(found)
    if "concentration" in frame:
        notes.append("Labels written as 1;10.0 were split into 'label' and 'concentration'.")
    if any("," in label for label in extras["label"] if label):
        notes.append("Some rows have several labels: each combination was read as one class.")
    return frame


def _lines(text: bytes) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines_of(text), start=1):
        if line := line.partition("#")[0].rstrip():
            # A row may lack its label.
            first = line.split(None, 1)[0]
            yield number, f" {line}" if ":" in first else line.lstrip()


def _numbers_or_text(cells: list[str | None]) -> pd.Series:
    column = pd.Series(cells, dtype="str")
    try:
        return pd.to_numeric(column)
    except ValueError:
        return column

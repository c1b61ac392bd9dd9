"""libsvm (SVMlight) text: a label, then `index:value` pairs for the values that are not 0."""

import io
import re
from itertools import islice

import pandas as pd

from tfs_core.errors import InputError
from tfs_core.files.decoding import lines_of
from tfs_core.files.limits import MAX_COLUMNS, check_shape

_LABEL = re.compile(r"\s*([-+.\deE,]*+)(?:;([-+.\deE]++))?(?!\S)|")
_PAIRS = re.compile(r"\s*(?:(?:qid|\d++):[-+.\w]++\s*+)*+")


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

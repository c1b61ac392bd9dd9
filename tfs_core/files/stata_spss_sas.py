"""Stata, SPSS and SAS files, with their value labels and declared missing values."""

import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from tfs_core.errors import InputError
from tfs_core.files.limits import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_ROWS,
    check_bytes,
    check_shape,
    open_zip,
    read_member,
    sas_pair,
)
from tfs_core.wording import listing

_SAS = rb"\x00{12}\xc2\xea\x81"
_READERS = {
    "read_dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "read_sav": rb"\$FL[23]@\(#\)",
    "read_por": rb"(?s).{40}ASCII SPSS PORT FILE",
    "read_sas7bdat": _SAS,
    "read_xport": rb"HEADER RECORD\*{7}LIB",
}
_BUILT_IN_FORMAT = re.compile(
    r"(?i)\$?(|best|f|z|e|char|comma|dollar|percent|.*(date|time|yy).*)[\d.]*"
)


def is_statistical(content: bytes) -> bool:
    return any(re.match(mark, content) for mark in _READERS.values()) or bool(sas_pair(content))


def read_statistical(content: bytes, notes: list[str], encoding: str | None) -> pd.DataFrame:
    import pyreadstat

    if re.match(_SAS + b"\x63", content):
        raise InputError("it is a SAS catalogue of labels: put it in one zip with its table.")
    label_sets: dict[str, Any] = {}
    if pair := sas_pair(content):
        content, catalogue = (read_member(open_zip(io.BytesIO(content)), name) for name in pair)
        label_sets = pyreadstat.read_sas7bcat(io.BytesIO(catalogue))[1].value_labels
    reader = next(name for name, mark in _READERS.items() if re.match(mark, content))

    def read(**options: Any) -> tuple[pd.DataFrame, Any]:
        options |= {"encoding": encoding} if encoding and reader != "read_por" else {}
        try:
            return getattr(pyreadstat, reader)(io.BytesIO(content), **options)
        except (pyreadstat.ReadstatError, UnicodeError) as error:
            if re.search("encoding|decode|character set", str(error)):
                raise InputError("its text is not in the encoding it declares: name one.") from None
            raise

    about = read(metadataonly=True, **({"user_missing": True} if reader == "read_sav" else {}))[1]
    # Not every format declares its rows, so no more are read than show that it is too large.
    widths = about.variable_storage_width
    text_width = sum(
        widths[n] for n, kind in about.readstat_variable_types.items() if kind == "string"
    )
    most = min(MAX_ROWS, MAX_CELLS // about.number_columns, MAX_BYTES // max(1, text_width))
    _check_size(about.number_rows or 0, about.number_columns, text_width)
    frame = read(row_limit=most + 1, dates_as_pandas_datetime=True)[0]
    _check_size(len(frame), about.number_columns, text_width)

    if about.missing_ranges:
        notes.append(f"The values declared missing in {listing(about.missing_ranges)} are gaps.")
    labels = dict(about.variable_value_labels)
    if reader in ("read_sas7bdat", "read_xport"):
        labels = _sas_labels(about.original_variable_types, label_sets, notes)
    columns = {name: _tidied(column) for name, column in frame.items()}
    return pd.DataFrame(columns | _labelled(columns, labels, notes))


def _check_size(rows: int, columns: int, text_width: int) -> None:
    check_shape(rows, columns)
    check_bytes(rows * text_width)


def _sas_labels(
    formats: Mapping[str, str | None], label_sets: Mapping[str, Any], notes: list[str]
) -> dict[str, Any]:
    own = {
        name: form.rstrip("0123456789.")
        for name, form in formats.items()
        if form and not _BUILT_IN_FORMAT.fullmatch(form)
    }
    label_sets = {form.rstrip("."): labels for form, labels in label_sets.items()}
    if lacking := [name for name, form in own.items() if form not in label_sets]:
        notes.append(
            f"SAS keeps the value labels of {listing(lacking)} in a .sas7bcat file. To use them, "
            "put that and the table in one zip."
        )
    return {name: label_sets[form] for name, form in own.items() if form in label_sets}


def _tidied(column: pd.Series) -> pd.Series:
    """These programs write missing text as empty, and most store every number as a float."""
    if infer_dtype(column) == "string":
        return column.astype("str").mask(column == "")
    if infer_dtype(column) in ("integer", "floating", "mixed-integer-float", "empty"):
        column = pd.to_numeric(column)
        if ((column % 1 == 0) & (column.abs() < 2**53)).all():
            return column.astype("int64")
    return column


def _labelled(
    columns: Mapping[str, pd.Series], labels: Mapping[str, Mapping[Any, str]], notes: list[str]
) -> dict[str, pd.Series]:
    """Categories where every value has a label. An age with a label for 99 stays a number."""
    named, partly = {}, []
    for name, texts in labels.items():
        values = sorted(columns[name].dropna().unique())
        known = [value for value in values if value in texts]
        if known and len(known) == len(values):
            order = dict.fromkeys(texts[value] for value in values)
            named[name] = columns[name].map(texts).astype(pd.CategoricalDtype(list(order)))
        elif known:
            partly.append(f"{name}: {str(known[-1]).removesuffix('.0')} = {texts[known[-1]]}")
    if named:
        notes.append(f"In {listing(named)}, the codes were replaced by their labels.")
    if partly:
        notes.append(
            f"Where only some values have a label, the codes were kept ({listing(partly)}). If "
            "such a code stands for no answer, count it as missing."
        )
    return named

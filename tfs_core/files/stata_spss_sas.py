"""Stata, SPSS and SAS files, with their value labels and declared missing values."""

import io
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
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
from tfs_core.files.table import EXACT_INTEGERS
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
    r"(?i)\$?(|best|f|z|e|char|comma|dollar|percent|hhmm|mmss|hour|tod|.*(date|time|yy|8601).*)"
    r"[\d.]*"
)
# By display format: what a number counts, as NumPy names it, and from when. pyreadstat would leave
# months and quarters as numbers, and wrap a duration round at 24 hours.
_STATA_TIMES = {
    r"%-?t[cC]_?[hH]{2}[^CYDN]*": ("ms", None),
    r"%-?t[cC].*": ("ms", "1960"),
    r"%-?t?d.*": ("D", "1960"),
    r"%-?tw.*": ("Stata week", "1960"),
    r"%-?tm.*": ("M", "1960"),
    r"%-?tq.*": ("3M", "1960"),
    r"%-?th.*": ("6M", "1960"),
}
_SPSS_TIMES = {
    r"[DM]?TIME[\d.]*": ("s", None),
    r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*": ("s", "1582-10-14"),
}
_SAS_TIMES = {
    r"(TIME(AMPM)?|HHMM|MMSS|HOUR|TOD|(E|B|IS)8601TM)[\d.]*": ("s", None),
    r"(DATETIME|DATEAMPM|MDYAMPM|DTDATE|NLDATM|(E|B|IS)8601D[TNZ])[\d.]*": ("s", "1960"),
    r"(.*DAT[EX]|(DDMMYY|MMDDYY|YYMM(DD)?|MMYY|YYQ)[A-Z]?|MONYY|YYMON)[\d.]*": ("D", "1960"),
    r"(E|B|IS)8601DA[\d.]*": ("D", "1960"),
}
_TIMES = {"read_dta": _STATA_TIMES, "read_sav": _SPSS_TIMES, "read_por": _SPSS_TIMES}
_NO_ANSWER = re.compile(
    r"(?i)refus|don.?t know|do not know|unknown|missing|no (answer|response|data)|skip|inapp"
    r"|not (asked|answered|applicable|available|stated|sure|recorded)|^(dk|n/?a|iap)$"
    r"|keine angabe|wei(ß|ss) nicht|ne sait pas|no sabe"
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
    frame = read(row_limit=most + 1, disable_datetime_conversion=True)[0]
    _check_size(len(frame), about.number_columns, text_width)

    if about.missing_ranges:
        notes.append(f"The values declared missing in {listing(about.missing_ranges)} are gaps.")
    labels = dict(about.variable_value_labels)
    for name in labels.keys() & about.missing_ranges.keys():
        spans = about.missing_ranges[name]
        kept = [code for code in labels[name] if not any(s["lo"] <= code <= s["hi"] for s in spans)]
        labels[name] = {code: labels[name][code] for code in kept}
    if reader in ("read_sas7bdat", "read_xport"):
        labels = _sas_labels(about.original_variable_types, label_sets, notes)
    columns = {
        name: _with_times(_tidied(column), reader, about.original_variable_types.get(name) or "")
        for name, column in frame.items()
    }
    ordinal = [name for name, measure in about.variable_measure.items() if measure == "ordinal"]
    return pd.DataFrame(columns | _labelled(columns, labels, ordinal, notes))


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
        if ((column % 1 == 0) & (column.abs() < EXACT_INTEGERS)).all():
            return column.astype("int64")
    return column


def _with_times(column: pd.Series, reader: str, form: str) -> pd.Series:
    formats = _TIMES.get(reader, _SAS_TIMES)
    found = next((time for pattern, time in formats.items() if re.fullmatch(pattern, form)), None)
    if found is None or column.dtype.kind not in "if":
        return column
    step, start = found
    known = column.dropna()
    counts = known.to_numpy(dtype=np.float64)
    if step in ("s", "ms"):
        spans = np.rint(counts * (1e6 if step == "s" else 1e3)).astype("timedelta64[us]")
        times = spans if start is None else np.datetime64(start) + spans
    elif step == "Stata week":  # Each year has 52, and starts the first afresh.
        years, weeks = np.divmod(counts.astype(np.int64), 52)
        times = (np.datetime64(start) + years).astype("datetime64[us]") + weeks.astype("m8[W]")
    else:
        times = (np.datetime64(start) + np.floor(counts).astype(f"m8[{step}]")).astype("M8[us]")
    return pd.Series(times, index=known.index).reindex(column.index)


def _labelled(
    columns: Mapping[str, pd.Series],
    labels: Mapping[str, Mapping[Any, str]],
    ordinal: Collection[str],
    notes: list[str],
) -> dict[str, pd.Series]:
    """Categories in the order of the whole code book, whichever of its codes occur."""
    changed, named, unanswered = {}, [], []
    for name, book in labels.items():
        column = columns[name]
        if column.dtype.kind in "mM":
            continue
        if column.dtype.kind in "if":  # Stata's missing values have letters.
            book = {code: text for code, text in book.items() if not isinstance(code, str)}
        gaps = _no_answers(book) if column.dtype.kind in "if" else []
        if (is_gap := column.isin(gaps)).any():
            code = column[is_gap].iloc[0]
            unanswered.append(f"{name}: {str(code).removesuffix('.0')} = {book[code]}")
            column = changed[name] = column.mask(is_gap)
        book = {code: text for code, text in book.items() if code not in gaps}
        unlabelled = column[column.notna() & ~column.isin(list(book))]
        if _names_categories(book, unlabelled, column.count()):
            texts = {code: str(code).removesuffix(".0") for code in unlabelled.unique()} | book
            order = list(dict.fromkeys(texts[code] for code in sorted(texts)))
            changed[name] = column.map(texts).astype(pd.CategoricalDtype(order, name in ordinal))
            named.append(name)
    if named:
        notes.append(f"In {listing(named)}, the codes were replaced by their labels.")
    if unanswered:
        notes.append(f"Codes for no answer are gaps ({listing(unanswered)}).")
    return changed


def _no_answers(book: Mapping[Any, str]) -> list[Any]:
    """The codes that say so and stand apart from the rest. A loan may simply be "Refused"."""
    worded = [code for code, text in book.items() if _NO_ANSWER.search(text)]
    answers = [code for code in book if code not in worded]
    if len(book) == 2 and answers and abs(worded[0] if worded else 0) < 8:
        return []
    return [code for code in worded if code < 0 or all(abs(code - a) > 1 for a in answers)]


def _names_categories(codes: Collection[Any], unlabelled: pd.Series, rows: int) -> bool:
    """Whether the labels name the values, but for a stray code, or only mark points of a scale."""
    if not codes or unlabelled.empty or unlabelled.dtype.kind not in "if":
        return bool(codes)
    if len(codes) < 2:
        return False
    if unlabelled.between(min(codes), max(codes)).any():
        # Ends or anchors, as in 1 = low and 5 = high, leave much unlabelled.
        return len(codes) > 3 * unlabelled.nunique()
    return unlabelled.nunique() < len(codes) or len(unlabelled) <= 0.05 * rows

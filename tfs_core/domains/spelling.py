"""When two names, typed by different people, are plainly the same."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Any

import numpy as np
import pandas as pd
import scipy

from tfs_core.arrays import Ints
from tfs_core.problem.encoding import category_name
from tfs_core.wording import joined

_INVISIBLE = re.compile("[\u200b\ufeff]")
# Spacing between words, but not between digits: "f1.1" is not "f11".
_SPACING = re.compile(r"(?<=[^\W\d_])[ _.-]+(?=[^\W_])|(?<=\d)[ _.-]+(?=[^\W\d_])| (?=\W)|(?<=\W) ")
_WORD_JOINT = re.compile(r"(?<=[^\W\d_])[_-](?=[^\W\d_])")
_FINAL_STOP = re.compile(r"(?<=[^\W\d_])\.$")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?")
_TRUTH_VALUES = {"true": "1", "false": "0"}
_DIGITS = Context(prec=100)
# Pairs of alleles, or two letters that are no word. One letter, as in M and m, is mostly a slip.
_SYMBOL = re.compile(r"(([a-z])/?\2 ?)+|(?!no|ok|on|na|mr|ms|us|uk)[a-z]{2}")
_OFTEN = 0.05


def column_key(name: str) -> str:
    """Equal for `Blood pressure`, `blood_pressure` and `BloodPressure`."""
    return _SPACING.sub("", _fold(name))


def value_key(value: Any) -> str:
    """Equal for `Not ill` and ` not-ill.`, and for `1`, `"1.0"` and `True`. Empty for a blank."""
    text = _fold(str(value))
    text = _TRUTH_VALUES.get(text, text)
    if _NUMBER.fullmatch(text):
        return str(_DIGITS.normalize(_DIGITS.plus(Decimal(text))))
    return "" if text == "?" else _WORD_JOINT.sub(" ", _FINAL_STOP.sub("", text))


def _fold(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).casefold().split())


def natural_order(value: Any) -> tuple[list[tuple[float, str]], str]:
    """A sort key that puts 2 before 10, and `≤ 5` before `6`."""
    text = category_name(value).lstrip("<>≤≥= ")
    if _NUMBER.fullmatch(text):
        return [(float(text), "")], str(value)
    parts = re.findall(r"(\d+)|(\D+)", text)
    return [(float(digits or "inf"), letters) for digits, letters in parts], str(value)


@dataclass(frozen=True, eq=False)
class Unified:
    """A column in which each thing has one spelling."""

    codes: Ints
    """Per row, an index into `values`, or -1 for a gap."""
    values: list[Any]
    respelled: Mapping[Any, Any]
    """From each spelling that was given up to the one that stands for it."""

    def to_series(self) -> pd.Series:
        return pd.Series(self.values, dtype=object).reindex(self.codes).reset_index(drop=True)

    def notes(self, column: str) -> list[str]:
        pairs = [f"{old!r} as {new!r}" for old, new in self.respelled.items()]
        return [f"In {column!r}, spellings were matched: {joined(pairs, 5)}."] if pairs else []


def unify(
    column: pd.Series, n_target: int, missing: Collection[Any] = (), exact: bool = False
) -> Unified:
    """Merge the spellings of each value into the one that the first `n_target` rows use most."""
    found, distinct = pd.factorize(column)
    spellings = [_plain(value) for value in distinct.to_numpy()]
    in_target = np.bincount(found[:n_target] + 1, minlength=len(spellings) + 1)[1:]
    gaps = {"", *map(value_key, missing)}

    codes = np.full(len(spellings) + 1, -1)
    code_of: dict[str, int] = {}
    values: list[Any] = []
    respelled = {}
    for index in sorted(range(len(spellings)), key=lambda i: (-in_target[i], str(spellings[i]))):
        spelling, key = spellings[index], value_key(spellings[index])
        if key in gaps:
            continue
        tidy = spelling.strip() if isinstance(spelling, str) else spelling
        codes[index] = code = code_of.setdefault(str(tidy) if exact else key, len(values))
        if code == len(values):
            values.append(tidy)
        if str(spelling) != str(values[code]):
            respelled[spelling] = values[code]
    return Unified(codes[found], values, respelled)


def _plain(value: Any) -> Any:
    """The value as JSON can hold it, with 1.0 as 1."""
    if isinstance(value, float | np.floating):
        return int(value) if float(value).is_integer() else float(str(value))
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    return value if type(value) in (bool, int) else str(value)


def case_matters(column: pd.Series, n_target: int, strata: Ints | None) -> list[str]:
    """The spellings that differ only by letter case and yet mean different things, if any.

    They must stand side by side in both tables, and often. As `Yes` and `yes` may do that too, they
    must also be symbols, or differ in the source's labels, of which `strata` holds -1 for a gap.
    """
    for spellings in same_but_for_case(column[n_target:].unique()):
        ours, theirs = (
            side.value_counts().reindex(spellings, fill_value=0)
            for side in (column[:n_target], column[n_target:])
        )
        often = theirs.index[theirs >= max(3, _OFTEN * theirs.sum())]
        if len(often) < 2 or np.count_nonzero(ours[often]) < min(2, ours.sum()):
            continue
        if _SYMBOL.fullmatch(often[0].casefold()) or _labels_differ(
            column[n_target:], often, strata
        ):
            return sorted(often)
    return []


def same_but_for_case(values: Iterable[Any]) -> list[list[str]]:
    """The sets of texts that differ only so."""
    by_key: dict[str, set[str]] = {}
    for value in values:
        if isinstance(value, str):
            by_key.setdefault(value.strip().casefold(), set()).add(value.strip())
    return [sorted(texts) for texts in by_key.values() if len(texts) > 1]


def _labels_differ(column: pd.Series, spellings: pd.Index, strata: Ints | None) -> bool:
    if strata is None or not (rows := column.isin(spellings).to_numpy() & (strata >= 0)).any():
        return False
    table = pd.crosstab(column.to_numpy()[rows], strata[rows])
    return bool(scipy.stats.chi2_contingency(table).pvalue < 1e-4)

"""What a label's values mean: a number or classes, and which class is the positive one."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints
from tfs_core.domains.options import Options
from tfs_core.domains.spelling import value_key
from tfs_core.files.column_types import read_numbers
from tfs_core.files.dates import is_date
from tfs_core.problem.association import adjusted_share, thinned
from tfs_core.randomness import stream

_FEW, _FEW_CODES, _SHORT_RANGE = 10, 20, 50
_SHUFFLES, _UNLIKELY = 500, 0.01
_NEGATIONS = {"no", "not", "non", "without", "never", "nicht", "kein"}
_NUMBERING = re.compile(r"\d+|\s(?:\w|[ivx]+)$")
_PREFIXES = ("not", "non", "no", "un", "in", "im", "dis", "ab", "a")
_POSITIVE = {
    *("1", "yes", "y", "t", "ja", "oui", "si", "sí", "positive", "pos", "+", ">", "≥", "present"),
    *("high", "case", "ill", "sick", "disease", "diseased", "malignant", "died", "dead", "death"),
    *("fraud", "spam", "churn", "churned", "default", "defaulted", "presence", "sim", "bad"),
}
_NEGATIVE = {
    *("0", "-1", "n", "nein", "negative", "neg", "-", "<", "≤", "absent", "none", "low"),
    *("control", "normal", "healthy", "well", "benign", "alive", "ham", "absence", "não", "good"),
}


def is_amount(column: pd.Series, source: pd.DataFrame, options: Options) -> bool:
    """The guess, where `outcome` is not given. `column` ends with the labels of `source`."""
    if is_date(column):
        return False
    numbers = read_numbers(column, options.missing.get(options.label_name, []))
    values, counts = np.unique(numbers.values.dropna(), return_counts=True)
    if len(values) <= 2 or not numbers.plausible:
        return False
    whole = np.array_equal(values, np.round(values))
    if len(values) <= _FEW:
        # Fractions that do not repeat are a short table of measurements.
        return not whole and len(values) > counts.sum() / 2
    # The rarest of a dozen classes may well occur once.
    repeated = np.mean(counts > 1) >= 0.8
    fills_short_range = whole and np.ptp(values) < min(_SHORT_RANGE, 1.25 * len(values))
    if not whole or not (repeated and (fills_short_range or len(values) <= _FEW_CODES)):
        return True
    features = source.drop(columns=options.label_name).select_dtypes("number").iloc[:, :200]
    X = features.to_numpy(np.float64, na_value=np.nan)
    return _are_grades(X, numbers.values.to_numpy()[-len(source) :], counts)


def _are_grades(X: Floats, y: Floats, counts: Ints) -> bool:
    """Neighbouring grades are alike, and neighbouring codes of classes are not.

    That shows in the features or, where those say nothing, in how often each value occurs.
    """
    rows = thinned(np.flatnonzero(~np.isnan(y)))
    X, y = X[rows], y[rows]
    telling = adjusted_share(X, y, np.zeros(X.shape[1], dtype=np.int64), classes=True) > 0.1
    if not telling.any():
        return _is_smooth(np.sqrt(counts)[:, None])
    return _is_smooth(
        pd.DataFrame(X[:, telling]).rank(pct=True).groupby(y).mean().fillna(0.5).to_numpy()
    )


def _is_smooth(table: Floats) -> bool:
    """Whether successive rows differ less than they would in a random order."""

    def roughness(rows: Floats) -> float:
        return float(np.square(np.diff(rows, axis=0)).sum())

    rng = stream(0, "order of grades")
    shuffled = np.array([roughness(rng.permutation(table)) for _ in range(_SHUFFLES)])
    return bool(np.mean(shuffled <= roughness(table)) < _UNLIKELY)


def guess_positive(names: Sequence[Any], in_target: Ints, in_source: Ints) -> tuple[int, str]:
    """Which of two classes is the one of interest, and why, unless its name says so."""
    first, second = meanings(names)
    if first != second:
        return int(second > first), ""
    # The source has the last word unless it is about even, so that more labels change nothing.
    even = abs(int(np.diff(in_source)[0])) <= 2 * np.sqrt(in_source.sum())
    lopsided = abs(int(np.diff(in_target)[0])) > 2 * np.sqrt(in_target.sum())
    counts = in_target if even and lopsided else in_source
    return (1, "") if counts[0] == counts[1] else (int(counts.argmin()), "as it is the rarer")


def meanings(names: Sequence[Any]) -> list[int]:
    """For each of two classes: 1 if it says that something is there, -1 if not, and else 0."""
    keys = [value_key(name) for name in names]
    if not any(isinstance(name, str) for name in names) and not {*keys} & {"0", "-1"}:
        return [0, 0]  # Of 1 and 2, either may be the yes.
    for own, other in ((0, 1), (1, 0)):
        joined, plain = keys[own].replace(" ", ""), keys[other].replace(" ", "")
        if len(plain) > 1 and any(joined == prefix + plain for prefix in _PREFIXES):
            meaning = meaning_of(keys[other]) or 1
            return [-meaning, meaning] if own == 0 else [meaning, -meaning]
    return [*map(meaning_of, keys)]


def meaning_of(key: str) -> int:
    words = {key, *re.findall(r"[^\W\d_]+|^[<>≤≥]", key)} - ({"t", "n", "y", "high", "low"} - {key})
    meaning = bool(words & _POSITIVE) - bool(words & _NEGATIVE)
    return -(meaning or 1) if words & _NEGATIONS else meaning


def is_slip(new: str, known: str) -> bool:
    """Whether a name is likelier a known class, mistyped or cut short, than a class of its own."""
    new, known = value_key(new), value_key(known)
    # "stage 3" and "type c" are no slips for "stage 2" and "type b".
    if _NUMBERING.findall(new) != _NUMBERING.findall(known) or len(known) < 2:
        return False
    if known.startswith(new) or (len(known) > 2 and sorted(new) == sorted(known)):
        return True
    return abs(len(new) - len(known)) < 2 and SequenceMatcher(None, new, known).ratio() > 0.75

"""All that depends on the kind of label: classes, or a number.

Algorithms see labels *coded* (`Rows.y`): class codes, or floats. A model's *predictions* are an
array (rows, width): a probability for each class, or one column with the coded number.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.errors import InputError
from tfs_core.problem.grouping import Hashes, hash_values
from tfs_core.wording import counted

KINDS = ("class", "number")
_MOST_STRATA, _LEAST_IN_STRATUM = 5, 10
_LEAST_NUMBERS = 3
# Its exponential can still be squared.
_LARGEST_LOGARITHM = 340.0


class Outcome(ABC):
    """What is predicted. Callers ask this, and do not branch on `kind`."""

    kind: ClassVar[str]
    score_key: ClassVar[str]
    """The score's name in a table."""
    score_name: ClassVar[str]
    """The score's name in a sentence."""
    chance_score: ClassVar[float]
    """The score of a model that knows nothing."""
    learner_noun: ClassVar[str]
    stratum_noun: ClassVar[str]
    no_label: ClassVar[float]
    """The code of a gap."""
    classes: tuple[Any, ...]
    """Empty for a number."""
    log: bool = False
    """Whether a number is coded by its logarithm."""

    @property
    def width(self) -> int:
        return max(1, len(self.classes))

    @property
    @abstractmethod
    def description(self) -> str:
        """`3 classes`, `a number`."""

    @abstractmethod
    def encode(self, values: ArrayLike) -> Labels:
        """Code the user's labels. One that has no code becomes `no_label`."""

    @abstractmethod
    def decode(self, y: Labels) -> NDArray[Any]:
        """Coded labels under the user's names, or in the user's units."""

    @abstractmethod
    def is_known(self, y: Labels) -> Bools: ...

    @abstractmethod
    def hashes(self, y: Labels) -> Hashes:
        """Of each label itself, whatever the other rows hold."""

    @abstractmethod
    def strata(self, y: Labels, like: Labels | None = None) -> Ints:
        """Small whole numbers, of which every fold or sample should get its share.

        With `like`, a stratum means what it means for those labels.
        """

    @abstractmethod
    def stratum_names(self, y: Labels) -> list[Any]:
        """What to call each of `strata(y)`, in order."""

    @abstractmethod
    def decide(self, predictions: Floats) -> Labels:
        """The one coded label that each row of predictions stands for."""

    @abstractmethod
    def score(self, y: Labels, predictions: Floats) -> float:
        """Higher is better, and 1 is perfect. NaN where all labels are equal."""

    @abstractmethod
    def search_score(self, y: Labels, predictions: Floats, folds: Ints) -> float:
        """Of out-of-fold predictions (repeats, rows, width), for `folds` (repeats, rows)."""

    @abstractmethod
    def nonconformity(self, predictions: Floats, y: Labels) -> Floats:
        """How strange each label is, given its prediction: 0 or more."""

    @abstractmethod
    def misses(self, predictions: Floats, y: Labels) -> Floats:
        """How badly each row is missed: 0 for a hit, and 1 for the worst."""

    @abstractmethod
    def has_enough(self, y: Labels) -> bool:
        """Whether a model can be learned from these labels, and judged by them."""

    @abstractmethod
    def _shortage(self, y: Labels) -> tuple[str, str, str]:
        """What is needed, what there is, and the cure."""

    def require(self, y: Labels, work: str, domain: str = "target") -> None:
        """Refuse `work` ("The PASS cut") unless `has_enough(y)`."""
        if not self.has_enough(y):
            needed, found, cure = self._shortage(y)
            raise InputError(
                f"{work} needs labelled {domain} rows {needed}, and the {domain} has "
                f"{found if len(y) else 'no labelled rows'}: {cure}."
            )


@dataclass(frozen=True)
class Classes(Outcome):
    """A label's code is its place in `classes`."""

    classes: tuple[Any, ...]

    kind = "class"
    score_key = "auc"
    score_name = "AUC"
    chance_score = 0.5
    learner_noun = "classifier"
    stratum_noun = "class"
    no_label = -1

    @property
    def description(self) -> str:
        return counted(len(self.classes), "class")

    def encode(self, values: ArrayLike) -> Labels:
        return pd.Index(self.classes).get_indexer(pd.Index(values)).astype(np.int64)

    def decode(self, y: Labels) -> NDArray[Any]:
        return pd.Index(self.classes)[y].to_numpy()

    def is_known(self, y: Labels) -> Bools:
        return y >= 0

    def hashes(self, y: Labels) -> Hashes:
        return hash_values(pd.Index(self.classes or [0]))[y]

    def strata(self, y: Labels, like: Labels | None = None) -> Ints:
        return y

    def stratum_names(self, y: Labels) -> list[Any]:
        return list(self.classes)

    def decide(self, predictions: Floats) -> Labels:
        return predictions.argmax(axis=-1)

    def score(self, y: Labels, predictions: Floats) -> float:
        return _compiled().auc(y, predictions)

    def search_score(self, y: Labels, predictions: Floats, folds: Ints) -> float:
        return _compiled().mean_fold_auc(y, predictions, folds)

    def nonconformity(self, predictions: Floats, y: Labels) -> Floats:
        return _compiled().nonconformity(predictions, y)

    def misses(self, predictions: Floats, y: Labels) -> Floats:
        return (self.decide(predictions) != y).astype(np.float64)

    def has_enough(self, y: Labels) -> bool:
        return len(np.unique(y)) >= 2

    def _shortage(self, y: Labels) -> tuple[str, str, str]:
        needed = "of at least two classes"
        return needed, "labels of only one class", "label a few rows of each class"


@dataclass(frozen=True)
class NoOutcome(Classes):
    """No label at all. The source's rows are all of one kind, and the target's are unlabelled."""

    classes: tuple[Any, ...] = ("no label",)

    @property
    def description(self) -> str:
        return "no label"

    def require(self, y: Labels, work: str, domain: str = "target") -> None:
        raise InputError(
            f"{work} needs a label, and the data was loaded without one: name the column to "
            "predict. The shift, the overlap and the rows to label work without."
        )


@dataclass(frozen=True)
class Number(Outcome):
    """A label's code is the number itself or, with `log`, its natural logarithm.

    Models, nonconformity and searches work on the code; `score` and `rmse` are in the user's units.

    >>> price = Number(log=True)
    >>> y = price.encode([10, 100, 1000])
    >>> round(price.rmse(y, price.encode([13, 103, 997])[:, None]), 6)
    3.0
    """

    log: bool = False

    kind = "number"
    score_key = "r2"
    score_name = "R²"
    chance_score = 0.0
    learner_noun = "regressor"
    stratum_noun = "band"
    no_label = np.nan
    classes = ()

    @property
    def description(self) -> str:
        return "a number, modelled by its logarithm" if self.log else "a number"

    def encode(self, values: ArrayLike) -> Labels:
        y = np.array(values, dtype=np.float64)
        # As for features, a number whose square overflows stands for a gap.
        y[~(np.abs(y) <= 1e150)] = np.nan
        return np.log(np.where(y > 0, y, np.nan)) if self.log else y

    def decode(self, y: Labels) -> Floats:
        return np.exp(np.minimum(y, _LARGEST_LOGARITHM)) if self.log else y

    def is_known(self, y: Labels) -> Bools:
        return ~np.isnan(y)

    def hashes(self, y: Labels) -> Hashes:
        # Adding 0 turns -0.0 into 0.0.
        return (np.where(np.isnan(y), np.inf, y) + 0.0).view(np.uint64)

    def strata(self, y: Labels, like: Labels | None = None) -> Ints:
        """Up to five bands of about as many rows each. Equal labels share a band."""
        return np.searchsorted(_band_starts(y if like is None else like), y, side="right")

    def stratum_names(self, y: Labels) -> list[Any]:
        starts = self.decode(_band_starts(y))
        names = [rounded(start) for start in starts]
        if len(set(names)) < len(names):
            names = [repr(float(start)) for start in starts]
        between = [f"{low} to < {high}" for low, high in pairwise(names)]
        return [f"< {names[0]}", *between, f"≥ {names[-1]}"] if names else ["all"]

    def decide(self, predictions: Floats) -> Labels:
        return predictions[..., 0]

    def score(self, y: Labels, predictions: Floats) -> float:
        return _explained(self.decode(y), self.decode(predictions[..., 0]))

    def rmse(self, y: Labels, predictions: Floats) -> float:
        return float(np.sqrt(np.mean((self.decode(y) - self.decode(predictions[..., 0])) ** 2)))

    def search_score(self, y: Labels, predictions: Floats, folds: Ints) -> float:
        """Over all folds at once: a few rows have too little variance to divide by."""
        return float(np.nan_to_num(_explained(y, predictions[..., 0])))

    def nonconformity(self, predictions: Floats, y: Labels) -> Floats:
        return np.abs(y - predictions[..., 0])

    def misses(self, predictions: Floats, y: Labels) -> Floats:
        errors = self.nonconformity(predictions, y)
        return errors / (errors.max(initial=0) or 1)

    def has_enough(self, y: Labels) -> bool:
        return len(y) >= _LEAST_NUMBERS and bool(np.ptp(y) > 0)

    def _shortage(self, y: Labels) -> tuple[str, str, str]:
        few = f"only {counted(len(y), 'sample')}"
        found = few if len(y) < _LEAST_NUMBERS else "the same label in every row"
        return "whose labels differ, three at least", found, "label a few more rows"


def rounded(number: float) -> str:
    """A label for a sentence: four digits that count, or all those before the point."""
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e15 else f"{number:.4g}"


def _band_starts(y: Floats) -> Floats:
    """The lowest label of each band but the first."""
    count, ordered = int(np.clip(len(y) // _LEAST_IN_STRATUM, 1, _MOST_STRATA)), np.sort(y)
    return np.setdiff1d(ordered[np.arange(1, count) * len(y) // count], ordered[:1])


def _explained(actual: Floats, predicted: Floats) -> float:
    if not (len(actual) and np.ptp(actual) > 0):
        return float("nan")
    return float(1 - np.mean((actual - predicted) ** 2) / actual.var())


def _compiled() -> ModuleType:
    """Numba is slow to load, and matching two tables should not wait for it."""
    from tfs_core.problem import class_scores

    return class_scores

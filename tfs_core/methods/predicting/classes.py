"""Predictions of classes, and how far their probabilities can be trusted."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.errors import check_choice, check_count, check_share
from tfs_core.methods.predicting.coverage import is_plausible
from tfs_core.methods.predicting.result import Predicted, equal_bins, share
from tfs_core.problem.encoding import category_name


@dataclass(frozen=True, kw_only=True, eq=False)
class Prediction(Predicted):
    """A `label` argument names the class that counts as positive, by default the last."""

    region = "set"

    classes: list[Any]
    probabilities: Floats
    """A row for each of `rows`, a column for each of `classes`."""
    p_values: Floats | None = None
    """With a coverage, the conformal p-values in the same shape."""

    @property
    def table(self) -> pd.DataFrame:
        """The `decisions` at the threshold in `settings`."""
        return self.decisions(self.settings.get("threshold"))

    def decisions(self, threshold: float | None = None, label: Any = None) -> pd.DataFrame:
        """Columns row, predicted and `p(class)`; set, with a coverage; and those of unfamiliar.

        The likeliest class is predicted; with a `threshold`, `label` wherever its probability
        reaches that, and elsewhere the likeliest of the others.
        """
        chosen = self._decide(self.probabilities, threshold, label)
        columns: dict[str, Any] = {"predicted": pd.Index(self.classes)[chosen]}
        columns |= {f"p({n})": p for n, p in zip(self._names, self.probabilities.T, strict=True)}
        if self.coverage is not None:
            sets = [list(compress(self.classes, row)) for row in self._in_set().tolist()]
            columns["set"] = pd.Series(sets, dtype=object)
        return self._framed(columns)

    def reliability(self, label: Any = None, bins: int | None = None) -> pd.DataFrame:
        """Per bin of about equally many rows: predicted, observed, its 95% low and high, rows."""
        p, is_positive = self._one_class(label)
        bins = int(np.clip(len(p) // 15, 2, 10)) if bins is None else bins
        check_count("bins", bins)
        lines = [(p[m].mean(), *share(is_positive[m]), m.sum()) for m in equal_bins(p, bins)]
        return pd.DataFrame(lines, columns=["predicted", "observed", "low", "high", "rows"])

    def at_threshold(self, threshold: float = 0.5, label: Any = None) -> pd.DataFrame:
        """Sensitivity, specificity and precision: value, its 95% low and high, and rows."""
        check_share("threshold", threshold)
        p, is_positive = self._one_class(label)
        flagged = p >= threshold
        outcomes = {
            "sensitivity": flagged[is_positive],
            "specificity": ~flagged[~is_positive],
            "precision": is_positive[flagged],
        }
        lines = [(*share(right), len(right)) for right in outcomes.values()]
        index = pd.Index(list(outcomes), name="measure")
        return pd.DataFrame(lines, index, ["value", "low", "high", "rows"])

    def thresholds(self, label: Any = None) -> pd.DataFrame:
        """Sensitivity and specificity at the thresholds 0, 0.01, ..., 1."""
        p, is_positive = self._one_class(label)
        grid = np.arange(101) / 100
        flagged = pd.DataFrame(p[:, None] >= grid)
        return pd.DataFrame(
            {
                "threshold": grid,
                "sensitivity": flagged[is_positive].mean(),
                "specificity": 1 - flagged[~is_positive].mean(),
            }
        )

    def _in_set(self) -> Bools:
        if self.p_values is None or self.coverage is None:
            return np.ones(self.probabilities.shape, dtype=bool)
        likeliest = np.eye(len(self.classes), dtype=bool)[self.probabilities.argmax(axis=1)]
        return is_plausible(self.p_values, self.coverage) | likeliest

    def _found(self) -> str:
        threshold = self.settings.get("threshold")
        counts = np.bincount(self._decide(self.probabilities, threshold))
        parts = [f"{n:,} as {name}" for name, n in zip(self._names, counts, strict=False) if n]
        at = "" if threshold is None else f" at a threshold of {threshold:g}"
        return f"{at}: {', '.join(parts)}"

    def _unfinished(self) -> str:
        return "The work was stopped before the probabilities were calibrated."

    def _quality(self) -> str:
        # No AUC: each fold has its own calibration, which blurs the order of the rows.
        decided = self._decide(self.out_of_fold, self.settings.get("threshold"))
        commonest = np.bincount(self.truth).max() / len(self.truth)
        return (
            f"{np.mean(decided == self.truth):.0%} are right (always naming the commonest class: "
            f"{commonest:.0%})"
        )

    def _size(self) -> str:
        return f"name a single class for {np.mean(self._in_set().sum(axis=1) == 1):.0%} of new rows"

    def _kinds_of_rows(self) -> dict[str, Bools]:
        return {f"class {name}": self.truth == code for code, name in enumerate(self._names)}

    @property
    def _names(self) -> list[str]:
        return [category_name(name) for name in self.classes]

    def _column(self, label: Any) -> int:
        name = category_name(self.classes[-1] if label is None else label)
        check_choice("class", name, self._names)
        return self._names.index(name)

    def _decide(self, probabilities: Floats, threshold: float | None, label: Any = None) -> Ints:
        ranking = probabilities.copy()
        if threshold is not None:
            check_share("threshold", threshold)
            column = self._column(label)
            ranking[:, column] = np.where(ranking[:, column] >= threshold, 2, -1)
        return ranking.argmax(axis=1)

    def _one_class(self, label: Any) -> tuple[Floats, Bools]:
        column = self._column(label)
        return self.out_of_fold[:, column], self.truth == column

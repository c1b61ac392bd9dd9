"""Predictions of a number, in the user's units."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats
from tfs_core.methods.predicting.coverage import Ranks
from tfs_core.methods.predicting.result import Predicted, equal_bins
from tfs_core.problem.outcome import Number, rounded


@dataclass(frozen=True, kw_only=True, eq=False)
class NumberPrediction(Predicted):
    region = "interval"

    values: Floats
    """One for each of `rows`."""
    log: bool = False
    by_fold: Floats | None = None
    """With a coverage, each fold's coded predictions: (rows, folds, 1)."""
    residuals: pd.DataFrame | None = None
    """With a coverage, each labelled row's coded out-of-fold `size`, its `fold` and its `group`."""

    @property
    def table(self) -> pd.DataFrame:
        """Columns row and predicted; low and high, with a coverage; and those of unfamiliar."""
        return self._framed({"predicted": self.values, **self._interval})

    @property
    def r2(self) -> float:
        """Of the labelled rows, held out fold by fold, as is `rmse`."""
        return Number().score(self.truth, self.out_of_fold[:, None])

    @property
    def rmse(self) -> float:
        return Number().rmse(self.truth, self.out_of_fold[:, None]) if self.is_checked else np.nan

    def reliability(self) -> pd.DataFrame:
        """Per bin of about equally many rows: predicted, observed, its quartiles, and rows."""
        bins = equal_bins(self.out_of_fold, int(np.clip(len(self.truth) // 15, 2, 10)))
        centre = np.median if self.log else np.mean
        lines = [
            (centre(said), centre(actual), *np.quantile(actual, [0.25, 0.75]), len(actual))
            for said, actual in ((self.out_of_fold[m], self.truth[m]) for m in bins)
        ]
        return pd.DataFrame(lines, columns=["predicted", "observed", "low", "high", "rows"])

    @cached_property
    def _interval(self) -> dict[str, Floats]:
        if self.coverage is None:
            return {}
        low, high = np.full((2, len(self.rows)), [[-np.inf], [np.inf]])
        if self.by_fold is not None and self.residuals is not None:
            ranks = Ranks(*(self.residuals[name].to_numpy() for name in ("size", "fold", "group")))
            low, high = ranks.interval(self.by_fold, self.coverage)
        if self.log:
            with np.errstate(over="ignore"):
                low, high = np.exp(low), np.exp(high)
        # The model of all rows is none of the folds' models, and may lie just outside them.
        return {"low": np.minimum(low, self.values), "high": np.maximum(high, self.values)}

    def _found(self) -> str:
        middle = rounded(float(np.median(self.values)))
        return f": {middle}" if len(self.rows) == 1 else f", with a median of {middle}"

    def _quality(self) -> str:
        return (
            f"R² is {self.r2:.2f} and the RMSE {rounded(self.rmse)} (always naming the mean: "
            f"{rounded(float(self.truth.std()))})"
        )

    def _size(self) -> str:
        width = np.median(self._interval["high"] - self._interval["low"])
        return f"are typically {rounded(float(width))} wide"

    def _kinds_of_rows(self) -> dict[str, Bools]:
        thirds = equal_bins(self.out_of_fold, 3)
        names = [f"{size} predictions" for size in ("low", "middle", "high")]
        return dict(zip(names, thirds, strict=True)) if len(thirds) == len(names) else {}

"""Predictions of classes or of a number, and how far they can be trusted."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.domains.domains import Domains
from tfs_core.domains.handout import beside
from tfs_core.errors import InputError, check_choice, check_count, check_share
from tfs_core.prediction.coverage import Nonconformity, check_coverage, is_plausible, units_needed
from tfs_core.problem.encoding import category_name
from tfs_core.problem.outcome import Number, rounded
from tfs_core.problem.scorers import share_with_interval
from tfs_core.result import Result, Tables
from tfs_core.wording import counted, listing


@dataclass(frozen=True, kw_only=True, eq=False)
class Predicted(Result):
    """Predictions for new rows, and out-of-fold ones for the labelled target rows."""

    row_tables = ("predictions",)
    bulky = ("later", "scales")

    region: ClassVar[str]
    """What holds a row's label: "set" or "interval"."""

    rows: Ints
    """The positions (`iloc`) of the predicted rows, in the later table or in `domains.target`."""
    out_of_fold: Floats
    """For the labelled target rows, each from a model that never saw it. Empty if unchecked."""
    truth: Labels
    """Those rows' labels: places in `classes`, or numbers in the user's units."""
    details: dict[str, Any]
    """What the method learned from all labelled rows."""
    later: pd.DataFrame | None = None
    """The later table as it was given; None if the target's own rows were predicted."""
    ids: pd.DataFrame | None = None
    """The user's own column that names the predicted rows, if there is one."""
    unfamiliar: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame({"place": np.arange(0), "column": [], "why": []})
    )
    """For each such row its `place` among `rows`, the `column` to blame, and `why`."""
    unlike_labels: list[str] = field(default_factory=list)
    """The columns in which the labelled target rows are no fair sample of those predicted."""
    units: int | None = None
    """How many labelled rows, or groups of them, calibrate a coverage. None if none was asked."""
    check: pd.DataFrame | None = None
    """For each labelled row, its label's conformal `p` among so many other `units`."""

    @property
    def table(self) -> pd.DataFrame:
        raise NotImplementedError

    @property
    def table_with_ids(self) -> pd.DataFrame:
        """`table`, with the user's own id in place of `row`."""
        table = self.table
        if self.ids is None:
            return table
        table = table.drop(columns="row")
        ids = self.ids.rename(columns=lambda name: f"your {name}" if name in table else name)
        return pd.concat([ids, table], axis=1)

    @property
    def is_checked(self) -> bool:
        return len(self.truth) > 0

    @property
    def coverage(self) -> float | None:
        return None if self.units is None else self.settings.get("coverage")

    def at_coverage(self, coverage: float | None) -> Self:
        """With other sets or intervals, and no new fit."""
        check_coverage(coverage)
        if self.units is None and coverage is not None:
            raise InputError("This was predicted without a coverage: predict again with one.")
        asked = replace(self, settings=self.settings | {"coverage": coverage})
        notes = [note for note in self.notes if note not in self._coverage_notes()]
        return replace(asked, notes=[*asked._coverage_notes(), *notes])

    @property
    def shortage(self) -> str:
        """A sentence if the labels are too few for the coverage."""
        if self.coverage is None or (self.units or 0) >= (needed := units_needed(self.coverage)):
            return ""
        units = "groups" if len(self.truth) > (self.units or 0) else "rows"
        found = f", and there are {self.units:,}. Label more, or ask for less"
        return (
            f"Too few labels for a coverage of {percent(self.coverage)}, so the {self.region}s "
            f"rule nothing out: that takes {needed:,} labelled target {units}"
            f"{found if self.is_checked else ' whose labels differ'}."
        )

    def held(self) -> pd.DataFrame:
        """How often the sets or intervals held labels that had no part in making them.

        For all labelled rows, then by class or by size of prediction: value, its 95% low and high,
        and rows. Empty where the labels are too few to tell, or no fair sample of the new rows.
        """
        lines = {}
        coverage, check = self.coverage, self.check
        if coverage and check is not None and not self.unlike_labels:
            inside = is_plausible(check["p"].to_numpy(), coverage) | self._is_right()
            judged = check["units"].to_numpy() >= units_needed(coverage)
            for name, rows in {"all rows": judged, **self._kinds_of_rows()}.items():
                if len(found := inside[rows & judged]):
                    lines[name] = (*share_with_interval(found), len(found))
        index = pd.Index(list(lines), name="held for")
        return pd.DataFrame(list(lines.values()), index, ["value", "low", "high", "rows"])

    @property
    def summary(self) -> str:
        opening = "Every target row has a label: give a later table to predict."
        if len(self.rows):
            opening = f"Predicted {counted(len(self.rows), 'row')}{self._found()}."
        if not self.finished:
            trust = [self._unfinished()]
        elif not self.is_checked:
            unchecked = "Nothing could be checked: that takes target rows with different labels."
            trust = [self.details.get("scorecard", unchecked)]
        else:
            held_out = f"On the {len(self.truth):,} labelled rows, held out fold by fold"
            trust = [f"{held_out}, {self._quality()}.", self._uncertainty(), self._unfairness()]
        return " ".join(filter(None, [opening, self._warning(), *trust]))

    @property
    def missing_input(self) -> str:
        if self.later is None:
            return ""
        return "This predicted a later file. To run it, add rows=tfs.read_table(path).frame."

    def overview(self) -> list[pd.DataFrame]:
        return [self.held()]

    def printed(self, d: Domains) -> list[pd.DataFrame]:
        unused = ["unfamiliar_column", "unfamiliar_why"] if self.unfamiliar.empty else []
        return [self.table_with_ids.drop(columns=unused)]

    def tables(self, d: Domains) -> Tables:
        given = d.given_target if self.later is None else self.later
        return {
            "predictions": lambda: beside(given.iloc[self.rows].reset_index(drop=True), self.table)
        }

    def _warning(self) -> str:
        if not (count := len(self.unfamiliar)):
            return ""
        columns = self.unfamiliar["column"].value_counts().index
        subject = "1 row is" if count == 1 else f"{count:,} rows are"
        return f"Beware: {subject} unfamiliar (see {listing(columns, 3)})."

    def _uncertainty(self) -> str:
        if self.coverage is None:
            return ""
        regions = f"{percent(self.coverage)} {self.region}s"
        if self.shortage:
            return f"The labels are too few for {regions}."
        return f"The {regions} {self._size()}." if len(self.rows) else ""

    def _unfairness(self) -> str:
        if not self.unlike_labels:
            return ""
        return (
            f"But the labelled rows differ from the others in {listing(self.unlike_labels, 3)}, so "
            "those may fare worse: label some of them."
        )

    def _coverage_notes(self) -> list[str]:
        return [self.shortage] if self.shortage else []

    def _is_right(self) -> Bools:
        """Whether each labelled row's prediction, which always lies in its region, is its label."""
        return self.out_of_fold == self.truth

    def _framed(self, columns: dict[str, Any]) -> pd.DataFrame:
        places = pd.RangeIndex(len(self.rows))
        marks = self.unfamiliar.set_index("place").astype("str").reindex(places, fill_value="")
        return pd.DataFrame(
            {"row": self.rows, **columns, "unfamiliar": places.isin(self.unfamiliar["place"])}
            | {"unfamiliar_column": marks["column"], "unfamiliar_why": marks["why"]}
        )

    def _unfinished(self) -> str:
        return "The work was stopped before the predictions were checked."

    def _found(self) -> str:
        raise NotImplementedError

    def _quality(self) -> str:
        raise NotImplementedError

    def _size(self) -> str:
        raise NotImplementedError

    def _kinds_of_rows(self) -> dict[str, Bools]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True, eq=False)
class Prediction(Predicted):
    """A `label` argument names the class that counts as positive, by default the last."""

    kind = "prediction"

    region = "set"

    classes: list[Any]
    probabilities: Floats
    """A row for each of `rows`, a column for each of `classes`."""
    p_values: Floats | None = None
    """With a coverage, the conformal p-values in the same shape."""
    class_units: list[int] = field(default_factory=list)
    """For each class, how many rows or groups of the target, or else the source, calibrate it."""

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
            sets = [list(compress(self.classes, row)) for row in self._in_set(chosen).tolist()]
            columns["set"] = pd.Series(sets, dtype=object)
        return self._framed(columns)

    def reliability(self, label: Any = None, bins: int | None = None) -> pd.DataFrame:
        """Per bin of about equally many rows: predicted, observed, its 95% low and high, rows."""
        p, is_positive = self._one_class(label)
        bins = int(np.clip(len(p) // 15, 2, 10)) if bins is None else bins
        check_count("bins", bins)
        lines = [
            (p[m].mean(), *share_with_interval(is_positive[m]), m.sum())
            for m in equal_bins(p, bins)
        ]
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
        lines = [(*share_with_interval(right), len(right)) for right in outcomes.values()]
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

    def _in_set(self, chosen: Ints) -> Bools:
        if self.p_values is None or self.coverage is None or self.shortage:
            return np.ones(self.probabilities.shape, dtype=bool)
        is_chosen = chosen[:, None] == np.arange(len(self.classes))
        return is_plausible(self.p_values, self.coverage) | is_chosen

    def _found(self) -> str:
        threshold = self.settings.get("threshold")
        counts = np.bincount(self._decide(self.probabilities, threshold))
        parts = [f"{n:,} as {name}" for name, n in zip(self._names, counts, strict=False) if n]
        is_usual = threshold is None or (threshold == 0.5 and len(self.classes) == 2)
        at = "" if is_usual else f" at a threshold of {threshold:g}"
        return f"{at}: {', '.join(parts)}"

    def _unfinished(self) -> str:
        return "The work was stopped before the probabilities were calibrated."

    def _quality(self) -> str:
        # No AUC: each fold has its own calibration, which blurs the order of the rows.
        commonest = np.bincount(self.truth).max() / len(self.truth)
        return (
            f"{self._is_right().mean():.0%} are right (always naming the commonest class: "
            f"{commonest:.0%})"
        )

    def _size(self) -> str:
        in_set = self._in_set(self._decide(self.probabilities, self.settings.get("threshold")))
        return f"name a single class for {np.mean(in_set.sum(axis=1) == 1):.0%} of new rows"

    def _is_right(self) -> Bools:
        return self._decide(self.out_of_fold, self.settings.get("threshold")) == self.truth

    def _coverage_notes(self) -> list[str]:
        if self.coverage is None or self.shortage:
            return super()._coverage_notes()
        needed = units_needed(self.coverage)
        rare = [name for name, n in zip(self._names, self.class_units, strict=False) if n < needed]
        if not rare:
            return []
        return [
            f"Every set holds {listing(rare, 4)}: ruling a class out at {percent(self.coverage)} "
            f"takes {needed:,} labelled target rows of it, or many more in the source."
        ]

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

    def overview(self) -> list[pd.DataFrame]:
        if not self.is_checked or len(self.classes) != 2:
            return super().overview()
        threshold = self.settings.get("threshold")
        threshold = 0.5 if threshold is None else threshold
        return [self.at_threshold(threshold).rename_axis(f"at a threshold of {threshold:g}")]


@dataclass(frozen=True, kw_only=True, eq=False)
class NumberPrediction(Predicted):
    kind = "number_prediction"

    region = "interval"

    values: Floats
    """One for each of `rows`."""
    log: bool = False
    bounds: Floats = field(default_factory=lambda: np.array([-np.inf, np.inf]))
    """The least and the most that a label can be."""
    scales: Floats | None = None
    """With a coverage, each row's unit of error below its value and above it: (2, rows)."""
    residuals: pd.DataFrame | None = None
    """With a coverage, each labelled row's `group`, and the `size` of its error in its unit."""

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
        below, above = np.full((2, len(self.rows)), np.inf)
        if self.scales is not None and self.residuals is not None:
            scores = Nonconformity(
                self.residuals["size"].to_numpy(), self.residuals["group"].to_numpy()
            )
            below, above = self.scales * scores.largest(self.coverage)
        low, high = self.values - below, self.values + above
        if self.log:
            with np.errstate(over="ignore"):
                low, high = self.values * np.exp(-below), self.values * np.exp(above)
        return {"low": low.clip(*self.bounds), "high": high.clip(*self.bounds)}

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


def percent(coverage: float) -> str:
    return f"{100 * coverage:.6g}%"


def equal_bins(values: Floats, bins: int) -> list[Bools]:
    """The members of each bin, from the lowest values up. Equal values share a bin."""
    edges = np.quantile(values, np.arange(1, bins) / bins) if len(values) else np.empty(0)
    place = np.searchsorted(edges, values)
    return [place == number for number in np.unique(place)]

"""The evidence for a conflict as a few means, which can be drawn without showing any row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.borrowing.accounts import Weighed
from tfs_core.borrowing.doubt import alike_for_equals, held_out_scores, rule_scores
from tfs_core.borrowing.likelihoods import class_of_column, label_columns
from tfs_core.borrowing.mends import Account, Mend, recoded
from tfs_core.borrowing.mirroring import normal_scores
from tfs_core.borrowing.ridges import Regression, correlation_within
from tfs_core.problem.problem import BothDomains
from tfs_core.problem.scorers import share_with_interval

CURVE_COLUMNS = ["finding", "side", "x", "y", "low", "high", "rows"]
ALONG_COLUMNS = ["start", "end", "fit", "low", "high", "rows", "used"]
_MOST_POINTS, _MOST_STRETCHES = 8, 30
_LEAST_IN_POINT, _LEAST_TARGET_IN_POINT, _LEAST_IN_STRETCH = 25, 6, 40
_Z = 1.96


@dataclass(frozen=True, eq=False)
class Profiles:
    problem: BothDomains
    """With the source's columns mended, and all of its rows."""
    scores: Floats
    """What the mended rule says of each source row, held out."""
    target_scores: Floats
    rule: Regression
    sound: Bools
    """The source rows that are not left out."""
    in_subgroups: Bools
    """Those left out for a feature's value, which would only blur the stretches."""

    @classmethod
    def of(cls, problem: BothDomains, weighed: Weighed) -> Profiles:
        fits = weighed.source.fits((*weighed.found, *weighed.window))
        left_out, in_subgroups = np.zeros((2, len(problem.source)), dtype=bool)
        for place, mend in enumerate(weighed.found):
            if mend.part and not mend.recodes:
                rows = mend.rows(recoded(problem, weighed.found[:place]))
                left_out |= rows
                in_subgroups |= rows & (mend.part.column >= 0)
        problem = recoded(problem, weighed.found)
        scores, ours = held_out_scores(fits, problem), rule_scores(fits, problem.target.X)
        return cls(problem, scores, ours, fits.together.ridge, ~left_out, in_subgroups)

    @property
    def column(self) -> int:
        """Of the label: the class that the rule knows best."""
        return int(self.rule.unexplained.argmin())

    def drawn_label(self, label: str) -> str:
        if not self.problem.classes:
            return f"Mean {label}"
        return f"Share with {label} = {class_of_column(self.problem.outcome, self.column)}"

    def curves(self, mend: Mend, before: BothDomains, rows: Bools) -> pd.DataFrame:
        """The label against the rule's score on both sides of a seam, or against the wrong column.

        The sides are `faulty`, `sound` and `target`; `target within` holds only the target's rows
        on the faulty side, which are those that choose.
        """
        source, target, sound = self.problem.source, self.problem.target, self.sound
        if mend.recodes:
            given, now = (each.source.X[:, mend.feature] for each in (before, self.problem))
            return self._curves(
                {
                    "faulty": (given[rows & sound], source.y[rows & sound]),
                    "sound": (now[sound], source.y[sound]),
                    "target": (target.X[:, mend.feature], target.y),
                }
            )
        theirs, ours = self._percentiles()
        sides = {
            "faulty": (theirs[rows], source.y[rows]),
            "sound": (theirs[sound & ~rows], source.y[sound & ~rows]),
        }
        if mend.part is not None and mend.part.column >= 0:
            within = mend.part.holds(target.X)
            if within.sum() >= 2 * _LEAST_TARGET_IN_POINT:
                return self._curves(sides | {"target within": (ours[within], target.y[within])})
        return self._curves(sides | {"target": (ours, target.y)})

    def noise(self) -> pd.DataFrame:
        """The source's labels beside the target's, against the rule's score."""
        theirs, ours = self._percentiles()
        source = theirs[self.sound], self.problem.source.y[self.sound]
        return self._curves({"faulty": source, "target": (ours, self.problem.target.y)})

    def gravity(self, mend: Mend, rows: Bools) -> float:
        """About how much of what the source teaches the fault takes away, or turns round."""
        scores = self.scores[:, self.column]
        if not mend.recodes:
            return float(rows.mean()) * (1 if mend.why == "noise" else 2)
        ranks = normal_scores(np.c_[self.problem.source.X[:, mend.feature], scores])
        share = np.mean(ranks[:, 0] * ranks[:, 1]) ** 2
        return float(rows.mean() * share * (2 if mend.action == "mirror" else 1))

    def along(self, window: Account) -> pd.DataFrame:
        """By time if there is one, or else by the row's place in the file."""
        source, clock = self.problem.source, self.problem.clock
        places = source.times if clock else source.positions.astype(np.float64)
        used = self.sound & ~window[0].rows(self.problem) if window else self.sound
        places = np.where(self.in_subgroups, np.nan, places)
        lines = []
        for rows in _in_order(places, _MOST_STRETCHES, _LEAST_IN_STRETCH):
            levels = self.problem.source_levels[rows]
            fit = self._fit(self.scores[rows], source.y[rows], levels)
            span = places[rows].min(), places[rows].max()
            lines.append((*span, *fit, len(rows), used[rows].mean()))
        table = pd.DataFrame(lines, columns=ALONG_COLUMNS)
        if clock is None:
            return table
        return table.assign(start=clock.values(table["start"]), end=clock.values(table["end"]))

    def target_fit(self) -> list[float]:
        y = self.problem.target.y
        return self._fit(self.target_scores, y, np.zeros(len(y), dtype=np.int64))

    def _fit(self, scores: Floats, y: Labels, levels: Ints) -> list[float]:
        """A correlation, and the ends of its 95% interval."""
        fit = correlation_within(scores, label_columns(self.problem.outcome, y), levels)
        z = np.arctanh(np.clip(fit, -0.9999, 0.9999))
        return np.tanh(z + np.array([0, -_Z, _Z]) / np.sqrt(max(len(y) - 3, 1))).tolist()

    def _percentiles(self) -> tuple[Floats, Floats]:
        """The source's and the target's scores, as places among the source's."""
        theirs = alike_for_equals(self.scores, self.problem.source.X)[:, self.column]
        ours = self.target_scores[:, self.column]
        ordered = np.sort(theirs)
        places = np.linspace(0, 100, len(ordered) + 1)
        return places[ordered.searchsorted(theirs)], places[ordered.searchsorted(ours)]

    def _curves(self, sides: dict[str, tuple[Floats, Labels]]) -> pd.DataFrame:
        outcome, lines = self.problem.outcome, []
        for side, (x, y) in sides.items():
            most, least = _MOST_POINTS, _LEAST_IN_POINT
            if side.startswith("target"):
                most, least = max(3, min(most, len(y) // 15)), _LEAST_TARGET_IN_POINT
            for rows in _in_order(x, most, least):
                if outcome.classes:
                    mean = share_with_interval(label_columns(outcome, y[rows])[:, self.column] > 0)
                else:
                    mean = _mean(outcome.decode(y[rows]))
                lines.append((0, side, x[rows].mean(), *mean, len(rows)))
        return pd.DataFrame(lines, columns=CURVE_COLUMNS)


def _in_order(x: Floats, most: int, least: int) -> list[Ints]:
    """The rows in bins of about one size. Equal values share one, and a tiny one is left out."""
    known = np.flatnonzero(~np.isnan(x))
    count, values = int(np.clip(len(known) // least, 1, most)), np.unique(x[known])
    if len(values) > count:
        values = np.unique(np.sort(x[known])[np.arange(count) * len(known) // count])
    bins = values.searchsorted(x[known], side="right")
    found = [known[bins == number] for number in np.unique(bins)]
    return [rows for rows in found if len(rows) >= min(least, 5)]


def _mean(values: Floats) -> tuple[float, float, float]:
    margin = _Z * values.std(ddof=1) / np.sqrt(len(values))
    return values.mean(), values.mean() - margin, values.mean() + margin

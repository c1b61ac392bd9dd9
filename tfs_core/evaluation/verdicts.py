"""The tables of a comparison, and what a row of them says in words."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tfs_core.arrays import Floats
from tfs_core.borrowing.gain import NEGLIGIBLE_GAIN, Gain, HeldOut
from tfs_core.evaluation.cross_validation import FoldResults
from tfs_core.evaluation.titles import BASELINE, method_in_words, method_title, score_of
from tfs_core.problem.problem import Problem
from tfs_core.problem.scorers import Score, Scorer, scorer_for

LEARNER_ALONE = "learner alone"
"""In place of a verdict, for a method that never reads the source."""

_TEST = ["gain", "low", "high", "p", "p_holm", "verdict"]
_RIVALS = ("pooled", "auto")
_LEAST_SHOWN = 0.0005


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """Every method's held-out predictions, scored against the baseline's."""

    problem: Problem
    results: FoldResults
    held_out: dict[str, HeldOut]
    """The baseline and `auto`, where they are tested as in `relevance` and not on the folds."""

    @cached_property
    def scorer(self) -> Scorer:
        return scorer_for(self.problem.outcome, self.problem.target, self.results.folds)

    @cached_property
    def scores(self) -> dict[str, Score]:
        return {label: scorer.score(scores) for label, (scorer, scores) in self._scored.items()}

    @cached_property
    def _scored(self) -> dict[str, tuple[Any, Floats]]:
        """Each method's held-out predictions, with the scorer that knows their folds."""
        found = {label: (each.scorer, each.scored[None]) for label, each in self.held_out.items()}
        return found | {m: (self.scorer, self.results.scores(m)) for m in self.results.attempts}

    def gain(self, label: str, rival: str = BASELINE) -> Gain:
        return Gain.of(self.scorer, self.scores[label], self.scores[rival])

    def beating_the_baseline(self) -> list[str]:
        if BASELINE not in self.scores or not self.scorer.can_score:
            return []
        return [label for label in self.results.attempts if self.gain(label).verdict() == "helps"]

    def table(
        self, uses_source: dict[str, bool], settled: dict[str, dict[str, Any]], optimistic: bool
    ) -> pd.DataFrame:
        """A row for each label of `uses_source`. `settled` rows have their verdict already."""
        rows = []
        for label, borrows in uses_source.items():
            if label in self.results.errors:
                rows.append({"verdict": "failed", "note": self.results.errors[label]})
            else:
                test = settled.get(label) or self._tested(label, borrows, optimistic)
                rows.append(self._measures(label) | test)
        columns = [self.problem.outcome.score_key, *_TEST, *self.scorer.measures]
        columns += ["more_labels", "note", "placebo_gain", "source_gain"]
        table = pd.DataFrame(rows, pd.Index(list(uses_source), name="method"), columns)
        return table.assign(p_holm=holm(table["p"].to_numpy(dtype=float)))

    def pairs(self, optimistic: bool) -> pd.DataFrame:
        """Each method against keeping everything and against `auto`, where those were run."""
        rows = []
        if self.results.finished and self.scorer.can_score and not optimistic:
            for label in self.scores:
                for rival in _RIVALS:
                    if rival in self.scores and label not in (rival, BASELINE):
                        gain = self.gain(label, rival)
                        rows.append((label, rival, gain.value, *gain.interval()))
        kinds = {"method": str, "rival": str, "gain": float, "low": float, "high": float}
        return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)

    def folds(self, labels: list[str]) -> pd.DataFrame:
        """A row for each method and fold."""
        numbers, rows, baseline = self.results.folds, [], {}
        places = [(r, f) for r, dealt in enumerate(numbers) for f in np.unique(dealt[dealt >= 0])]
        for label in (label for label in labels if label in self.scores):
            for place in places:
                tested = numbers[place[0]] == place[1]
                if label in self.held_out:
                    tested &= self.held_out[label].folds[0] >= 0
                    predictions, seconds = self.held_out[label].scored[tested], np.nan
                else:
                    attempt = self.results.attempts[label][place]
                    predictions, seconds = attempt.record["scores"], attempt.seconds
                score = self.scorer.of_fold(tested, predictions)
                if label == BASELINE:
                    baseline[place] = score
                rows.append((label, *place, score, score - baseline.get(place, np.nan), seconds))
        kinds: dict[str, type] = {"method": str, "repeat": int, "fold": int}
        kinds |= dict.fromkeys([self.problem.outcome.score_key, "gain", "seconds"], float)
        return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)

    def roc(self) -> pd.DataFrame:
        """True positive rates: a column for each method, a row for each false positive rate."""
        if not self.problem.classes:
            return pd.DataFrame()
        rates = np.linspace(0, 1, 201)
        curves = {m: scorer.roc(scores, rates) for m, (scorer, scores) in self._scored.items()}
        return pd.DataFrame(curves, pd.Index(rates, name="false_positive_rate"))

    def _measures(self, label: str) -> dict[str, Any]:
        if each := self.held_out.get(label):
            others = each.scorer.other_measures(each.predictions[None])
        else:
            others = self.scorer.other_measures(self.results.scores(label))
        return {self.problem.outcome.score_key: self.scores[label].value, "note": ""} | others

    def _tested(self, label: str, uses_source: bool, optimistic: bool) -> dict[str, Any]:
        if label == BASELINE:
            return {"gain": 0.0, "low": 0.0, "high": 0.0, "verdict": "baseline"}
        if failure := self.results.errors.get(BASELINE):
            return {"verdict": "failed", "note": f"The baseline failed: {failure}"}
        # Stopping when the figures please would be no fair test, however many rows were tested.
        if not self.results.finished:
            return {"gain": self._gain_so_far(label), "verdict": "unfinished"}
        if not self.scorer.can_score:
            return {"verdict": "failed", "note": "No fold held two classes: use fewer folds."}
        gain = self.gain(label)
        if optimistic and uses_source:
            return {"gain": gain.value, "verdict": "optimistic"}
        low, high = gain.interval()
        row = {"gain": gain.value, "low": low, "high": high}
        if not uses_source:
            return row | {"verdict": LEARNER_ALONE}
        row |= {"p": gain.p, "more_labels": gain.more_labels(len(self.problem.target))}
        return row | {"verdict": gain.verdict()} | self._beside_placebo(label, gain)

    def _gain_so_far(self, label: str) -> float:
        """Over the baseline on the same rows, which may be few."""
        baseline = self.scores[BASELINE]
        if each := self.held_out.get(BASELINE):
            folds = np.where(each.folds >= 0, self.results.folds, -1)
            scorer = scorer_for(self.problem.outcome, self.problem.target, folds)
            baseline = scorer.score(np.tile(each.scored, (len(folds), 1, 1)))
        return self.scores[label].value - baseline.value

    def _beside_placebo(self, label: str, gain: Gain) -> dict[str, Any]:
        if gain.verdict() != "helps":
            return {}
        if (shuffled := self.results.placebo_scores(label)) is None:
            failure = self.results.placebos.errors.get(label) if self.results.placebos else None
            why = f"Its placebo failed: {failure}" if failure else "It was not tried on a placebo."
            # A gain that no placebo has checked gets no p, by which it could be named the winner.
            return {"verdict": "unclear", "note": why, "p": np.nan}
        placebo = self.scorer.score(shuffled)
        over = Gain.of(self.scorer, self.scores[label], placebo)
        own = max(0.0, placebo.value - self.scores[BASELINE].value)
        return {
            "verdict": "helps" if over.verdict() == "helps" else "unclear",
            "p": max(gain.p, over.p if over.value > 0 else 1.0),
            "placebo_gain": own,
            "source_gain": gain.value - own,
        }


def in_words(table: pd.DataFrame, label: str, alone: str, labels: int, cause: str = "") -> str:
    """`alone` labels the row of its learner alone, if any. `cause` keeps any interval wide."""
    name, row = method_in_words(label), table.loc[label]
    key, score = score_of(row)
    if row["verdict"] == "failed":
        return f"No verdict, as {name} failed: {row['note']}"
    if row["verdict"] == "unfinished":
        return f"No verdict on {name} yet: the test has not run to its end."
    if row["verdict"] == "baseline":
        return f"The target alone reaches an {score} of {row[key]:.3f} on its held-out rows."
    change = f"from {row[key] - row['gain']:.3f} to {row[key]:.3f}"
    if row["verdict"] == "optimistic":
        return (
            f"No verdict: {name} takes the {score} {change}, but that figure is optimistic, as "
            "what it learned from was picked by looking at the rows that test it."
        )
    change = f"the {score} on held-out target rows {change}"
    interval = f"({row['gain']:+.3f}; 95% interval {row['low']:+.3f} to {row['high']:+.3f})"
    own = table[key].get(alone, np.nan)
    learner = "" if np.isnan(own) else f" {method_title(alone)} reaches {own:.3f}."
    if row["verdict"] == LEARNER_ALONE:
        return f"No test of transfer: {name} takes {change} {interval}, from the target alone."
    if row["verdict"] == "hurts":
        start = "Worse than the baseline" if row[key] >= own else "Transfer hurts"
        return f"{start}: {name} lowers {change} {interval}.{learner}"
    if row["verdict"] == "helps":
        return f"Transfer helps: {name} raises {change} {interval}.{_parts(row)}{learner}"
    if row["low"] > 0:
        why = _parts(row) or f" {row['note']}"
        if row["source_gain"] >= _LEAST_SHOWN:
            why += " That part could be luck."
        return f"Not shown to be the source's doing: {name} raises {change} {interval}.{why}"
    if max(-row["low"], row["high"]) <= 2 * NEGLIGIBLE_GAIN:
        cause = "Either way, the difference is too small to matter much."
    return (
        f"Unclear: {name} takes {change} ({row['gain']:+.3f}), and {labels:,} labels still allow "
        f"anything from {row['low']:+.3f} to {row['high']:+.3f}.{learner} {cause}"
    ).rstrip()


def _parts(row: pd.Series) -> str:
    own = row["placebo_gain"]
    if np.isnan(own):
        return ""
    if own < _LEAST_SHOWN:
        return " With the source's labels shuffled it gains nothing, so all that is the source's."
    left = f"{row['source_gain']:+.3f}" if row["source_gain"] >= _LEAST_SHOWN else "nothing"
    return (
        f" With the source's labels shuffled it still gains {own:+.3f}, which leaves {left} for "
        "the source."
    )


def paper_table(folds: pd.DataFrame) -> pd.DataFrame:
    """The mean of the per-fold scores and the plain paired t-test, as papers often give them."""
    key = score_of(folds)[0]
    rows = {
        label: (own[key].mean(), own["gain"].mean(), *_plain_paired_t(own["gain"].to_numpy()))
        for label, own in folds.groupby("method", sort=False)
    }
    index = pd.Index(list(rows), name="method")
    return pd.DataFrame(list(rows.values()), index, [key, "gain", "t", "p"], dtype=float)


def _plain_paired_t(differences: Floats) -> tuple[float, float]:
    """t and p over per-fold differences. Folds share rows, so this p is far too small."""
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2 or np.ptp(differences) < 1e-12:
        return np.nan, np.nan
    t, p = stats.ttest_1samp(differences, 0)
    return float(t), float(p)


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment. Gaps stay gaps, and do not count as tests."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted

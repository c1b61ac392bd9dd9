"""Does a source help? The one baseline, `auto` without the source, and the one verdict."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.borrowing.accounts import Accounts, Shortlist, Weighed
from tfs_core.borrowing.model import Borrowing, borrow
from tfs_core.borrowing.source_models import SourceFits
from tfs_core.domains.domains import Domains
from tfs_core.problem.folds import Folds, stratified_folds
from tfs_core.problem.problem import Problem, Rows
from tfs_core.problem.scorers import Estimate, Score, Scorer, scorer_for
from tfs_core.randomness import stream
from tfs_core.result import ERROR_RATE
from tfs_core.running.reuse import reused
from tfs_core.wording import counted

NEGLIGIBLE_GAIN = 0.01

# Factors on DeLong's error, set on other seeds than `benchmarks/verdicts.py` checks them on.
_WITH_TRAINING = 2**0.5
_AGAINST_CHANCE = 0.9
_STRETCH = 1.35
# Near an AUC of 1, one more row could be the first to be misplaced, by this share of the others.
_ONE_ROW = 1 / 3

_ROUNDING = 1e-12

_LEAST_GAIN = 0.005
"""A smaller change in the score earns `auto` no verdict, in either direction."""
_JUST_ABOVE_ZERO = 0.001
_FOLDS = 5
# Leaving out more of the source than this, for belonging with labelled rows, would understate it.
_MOST_SHARED = 0.25
# A model's loss over the best possible one falls as its labels to this power.
_LEARNING_RATE = 0.6
# The worth that is stated, as a share of the estimate. `benchmarks/verdicts.py` checks it.
_SAFE_SHARE = 1 / 4

_Choice = Shortlist | SourceFits | None
"""What is made of the source: accounts to weigh, one settled account, or nothing."""


@dataclass(frozen=True)
class Gain:
    """A method's score minus the baseline's, with an interval.

    The errors count the noise of testing only, and on real tables training adds as much variance
    again. An unlucky baseline can also fall far below chance, so the lower end is never above what
    the method is shown to have over guessing.
    """

    difference: Estimate
    method: Estimate
    baseline: Estimate
    rarest: int
    """How many separate rows the smallest class has."""
    chance: float = 0.5
    widest: float = 1.0

    @classmethod
    def of(cls, scorer: Scorer, method: Score, baseline: Score) -> Gain:
        difference, ours, theirs = map(scorer.estimate, (method - baseline, method, baseline))
        return cls(difference, ours, theirs, scorer.rarest, scorer.chance, scorer.widest_gain)

    @property
    def value(self) -> float:
        return self.difference.value if abs(self.difference.value) > _ROUNDING else 0.0

    def interval(self, family: int = 1) -> tuple[float, float]:
        """The 95% interval, widened (Bonferroni) to hold for `family` gains at once."""
        tail = ERROR_RATE / 2 / family
        margin = float(stats.t.isf(tail, self.difference.freedom)) * self._error
        luck = float(stats.t.isf(tail, self.method.freedom)) * _AGAINST_CHANCE * self.method.error
        low = min(-self._upper_end(-self.value, margin), self.method.value - self.chance - luck)
        return max(low, -self.widest), min(self._upper_end(self.value, margin), self.widest)

    @property
    def p(self) -> float:
        """Two-sided: under 0.05 exactly when the interval leaves out 0."""
        p = _p_value(abs(self.value), self._error, self.difference.freedom)
        if self.value > 0:
            lead, error = self.method.value - self.chance, _AGAINST_CHANCE * self.method.error
            return max(p, _p_value(lead, error, self.method.freedom))
        return p

    def verdict(self, family: int = 1) -> str:
        low, high = self.interval(family)
        return "helps" if low > 0 else "hurts" if high < 0 else "unclear"

    def more_labels(self, labels: int) -> float:
        """The fewest more that could settle it: it takes the gain to be real, and to stay."""
        if self.verdict() != "unclear":
            return np.nan
        t = stats.t.isf(ERROR_RATE / 2, [self.difference.freedom, self.method.freedom])
        growth = (t[0] * self._error / max(abs(self.value), NEGLIGIBLE_GAIN)) ** 2
        if self.value > 0:
            lead = max(self.method.value - self.chance, NEGLIGIBLE_GAIN)
            growth = max(growth, (t[1] * _AGAINST_CHANCE * self.method.error / lead) ** 2)
        return max(0.0, float(np.ceil(labels * (growth - 1))))

    @property
    def _error(self) -> float:
        return _WITH_TRAINING * self.difference.error

    def _upper_end(self, value: float, margin: float) -> float:
        """Past both the estimate and zero it reaches further: a larger gain would be noisier."""
        end, anchor = value + margin, max(value, 0.0)
        if end < 0:
            return end
        return anchor + float(np.hypot(_STRETCH * (end - anchor), _ONE_ROW / self.rarest))


def _p_value(lead: float, error: float, freedom: float) -> float:
    return min(1.0, float(2 * stats.t.sf(lead / max(error, _ROUNDING), freedom)))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What `auto` predicts for each labelled target row when it has not seen that row's group."""

    problem: Problem
    folds: Ints
    """(1, rows), with -1 for a row that is not tested. Leave-one-out counts as one fold."""
    predictions: Floats
    scored: Floats
    """The predictions as the score takes them: see `Borrowing.left_out`."""
    in_sample: Floats | None = None
    """From the model of all rows, where there is one."""

    @property
    def scorer(self) -> Scorer:
        return scorer_for(self.problem.outcome, self.problem.target, self.folds)

    @property
    def score(self) -> Score:
        return self.scorer.score(self.scored[None])

    def losses(self, predictions: Floats) -> Floats:
        """Of each tested row: its log loss, or its squared error."""
        tested = self.folds[0] >= 0
        y, predictions = self.problem.target.y[tested], predictions[tested]
        if self.problem.classes:
            return -np.log(np.maximum(predictions[np.arange(len(y)), y], _ROUNDING))
        return (y - predictions[:, 0]) ** 2 / max(y.var(), _ROUNDING**2)

    def divergence(self, other: HeldOut) -> Floats:
        """The further loss that `other` must expect in each tested row, if this one is right."""
        tested = self.folds[0] >= 0
        ours, theirs = self.predictions[tested], other.predictions[tested]
        if self.problem.classes:
            ours, theirs = np.maximum(ours, _ROUNDING), np.maximum(theirs, _ROUNDING)
            return np.sum(ours * np.log(ours / theirs), axis=1)
        return (ours - theirs)[:, 0] ** 2 / max(self.problem.target.y[tested].var(), _ROUNDING**2)

    def loss_saved(self, other: HeldOut) -> Floats:
        return self.losses(other.predictions) - self.losses(self.predictions)

    def p_above_zero(self, values: Floats) -> float:
        """A one-sided t-test of the tested rows' values, summed by group."""
        groups = np.unique(self.problem.target.groups[self.folds[0] >= 0], return_inverse=True)[1]
        count = max(groups.max() + 1, 2)
        variance = np.sum(np.bincount(groups, values - values.mean()) ** 2) * count / (count - 1)
        return float(stats.t.sf(values.sum() / max(np.sqrt(variance), _ROUNDING), count - 1))


def time_folds(problem: Problem, seed: int) -> Folds | None:
    """The stretches of time on which every method is tested. None if the data has no time."""
    if problem.clock is None:
        return None
    return problem.folds(_FOLDS, 1, stream(seed, "stretches"))


def unshared(d: Domains, tested: Rows) -> Bools:
    """The source rows that would not give the label of one of these target rows away."""
    if d.seems_copied:
        return d.problem.apart_from(tested)
    return ~np.isin(d.problem.source.groups, tested.groups)


@dataclass(eq=False)
class AutoValidation:
    """Tests `auto` with any of the sources: by leave-one-out, or where that cannot be, on folds."""

    problem: Problem
    seed: int
    folds: Folds | None
    notes: list[str]
    _shortlists: dict[bytes, Shortlist] = field(default_factory=dict)
    """By the rows of both domains."""
    _weighed: dict[tuple[bytes, Shortlist], Weighed] = field(default_factory=dict)
    _accounts: list[Accounts] = field(default_factory=list)

    @classmethod
    def of(cls, d: Domains, seed: int) -> AutoValidation:
        return reused(("validation", d.digest, seed), lambda: cls._planned(d, seed))

    @classmethod
    def _planned(cls, d: Domains, seed: int) -> AutoValidation:
        """Folds keep the order of time, or most of a source that shares the target's groups."""
        problem, apart = d.problem, unshared(d, d.problem.target)
        timed, shared = time_folds(problem, seed), int(np.sum(~apart))
        notes = [] if timed is None else list(timed.notes)
        if timed is not None and timed.in_order:
            return cls(problem, seed, timed, notes)
        if shared > _MOST_SHARED * len(apart) and problem.target.n_groups >= _FOLDS:
            return cls(problem, seed, problem.folds(_FOLDS, 1, stream(seed, "auto's folds")), notes)
        if shared:
            notes.append(
                f"The test of auto leaves out {counted(shared, 'source row')} that may be a "
                "labelled target row's copy, or of its group."
            )
        return cls(problem.with_source(apart), seed, None, notes)

    def weighed(self, problem: Problem, shortlist: Shortlist | None = None) -> Weighed:
        """The accounts of that part of the problem. Folds share what the same source rows teach."""
        key = _rows_of(problem), shortlist or self._shortlist(problem)
        if key not in self._weighed:
            self._weighed[key] = self._accounts_of(problem).weigh(problem, key[1])
        return self._weighed[key]

    def held_out(self, sources: Sequence[int] | None = None, mends: bool = True) -> HeldOut:
        """With the sources of these numbers, or with all. With none, this is the baseline.

        Without `mends`, the source is taken as it stands.
        """
        problem, folds = self.problem, self.folds
        predictions = np.zeros((len(problem.target), problem.outcome.width))
        if folds is not None:
            for fold in np.unique(folds.numbers[folds.numbers >= 0]):
                rows = folds.numbers[0] == fold
                training, test = problem.hold_out(rows, folds.in_order)
                fitted = self._fit(training, sources, self._choice(training, sources, mends))
                predictions[rows] = fitted.model.predict_proba(test.X)
            return HeldOut(problem, folds.numbers, predictions, predictions)

        # A label's part in a fit can be taken out again, but not its part in the search for mends.
        # So the mends for each row are sought without the labels of its fold.
        target, by_choice = problem.target, defaultdict[_Choice, list[int]](list)
        strata, rng = problem.outcome.strata(target.y), stream(self.seed, "searched labels")
        numbers = stratified_folds(strata, target.groups, _FOLDS, 1, rng)[0]
        for fold in np.unique(numbers):
            unlabelled = np.r_[target.X[numbers == fold], problem.unlabelled]
            others = replace(problem, target=target.take(numbers != fold), unlabelled=unlabelled)
            by_choice[self._choice(others, sources, mends)].append(fold)
        levelled, in_sample, tested = predictions.copy(), predictions.copy(), numbers < 0
        for choice, its_folds in by_choice.items():
            fitted = self._fit(problem, sources, choice)
            learned = np.flatnonzero(np.isin(target.positions, fitted.rows.positions))
            own = np.isin(numbers[learned], its_folds)
            rows, (honest, level) = learned[own], fitted.left_out()
            predictions[rows], levelled[rows] = honest[own], level[own]
            in_sample[rows], tested[rows] = fitted.in_sample[own], True
        scored = levelled if problem.classes else predictions
        return HeldOut(problem, np.where(tested, 0, -1)[None], predictions, scored, in_sample)

    def _shortlist(self, problem: Problem) -> Shortlist:
        if (key := _rows_of(problem)) not in self._shortlists:
            self._shortlists[key] = self._accounts_of(problem).search(problem)
        return self._shortlists[key]

    def _accounts_of(self, problem: Problem) -> Accounts:
        if not any(known.suits(problem) for known in self._accounts):
            self._accounts.append(Accounts(problem, self.seed))
        return next(known for known in self._accounts if known.suits(problem))

    def _choice(self, searched: Problem, sources: Sequence[int] | None, mends: bool) -> _Choice:
        """A single source is judged with the mends that were found among all."""
        part = searched if sources is None else searched.with_sources(sources)
        if not len(part.source):
            return None
        if not mends:
            return self._accounts_of(part).fits(())
        if sources is not None and len(sources) == 1:
            fits = self.weighed(searched).by_source
            if sources[0] in fits.each:
                return fits
        return self._shortlist(part)

    def _fit(self, training: Problem, sources: Sequence[int] | None, choice: _Choice) -> Borrowing:
        part = training if sources is None else training.with_sources(sources)
        if isinstance(choice, Shortlist):
            return self.weighed(part, choice).borrowing
        if choice is not None and sources is not None and len(sources) == 1:
            return borrow(part, choice.models.only(sources[0]), self.seed)
        return borrow(part, choice.models if choice else None, self.seed)


def _rows_of(problem: Problem) -> bytes:
    return problem.source.positions.tobytes() + b"|" + problem.target.positions.tobytes()


def measure_gain(helped: HeldOut, alone: HeldOut, source_rows: int, family: int) -> dict[str, Any]:
    """What `with_verdicts` needs. The interval holds for `family` gains at once.

    `p_gain` is that of the interval or, if smaller, of Clark and West's test for nested models. If
    the source added nothing, any departure from the baseline would cost its divergence. A plain
    paired test ignores that, and so expects a tie where it should expect a loss.
    """
    gain, saved = Gain.of(helped.scorer, helped.score, alone.score), helped.loss_saved(alone)
    low, high = gain.interval(family)
    p_gain = helped.p_above_zero(saved + alone.divergence(helped)) if saved.sum() > 0 else 1.0
    return {
        "score": gain.method.value,
        "gain": gain.value,
        "gain_low": low,
        "gain_high": high,
        "p_gain": min(p_gain, gain.p) if gain.value > 0 else p_gain,
        "p_loss": max(helped.p_above_zero(-saved), gain.p),
        "labels_worth": min(_labels_worth(helped, alone), source_rows),
    }


def with_verdicts(table: pd.DataFrame, picked: bool) -> pd.DataFrame:
    """From `measure_gain` and the relation of each row, allowing for the number of rows.

    Hurting takes both a higher loss and a lower score. Leaving a row out tilts a borrowed rule
    against that row, so even a harmless source loses a little in nearly every row.
    """
    gain, low, high = table["gain"], table["gain_low"], table["gain_high"]
    q_gain, q_loss = (stats.false_discovery_control(table[p]) for p in ("p_gain", "p_loss"))
    linked = table["relation"].isin(["related", "opposite"])
    helps = linked & (gain > _LEAST_GAIN) & (q_gain < ERROR_RATE)
    hurts = (high < -_LEAST_GAIN) & (gain < -NEGLIGIBLE_GAIN) & (q_loss < ERROR_RATE)
    if picked:
        blank = dict.fromkeys(["gain_low", "gain_high", "labels_worth", "worth_low"], np.nan)
        return table.assign(verdict="optimistic", **blank)
    worth = table["labels_worth"].where(helps)
    # The test of a gain is sharper than the interval, which is cut to agree with it.
    return table.assign(
        verdict=np.select([helps, hurts], ["helps", "hurts"], "unclear"),
        gain_low=np.where(helps, np.maximum(low, _JUST_ABOVE_ZERO), np.minimum(low, 0)),
        gain_high=np.where(hurts, high, np.maximum(high, 0)),
        labels_worth=worth.round(),
        worth_low=np.ceil(worth * _SAFE_SHARE),
    )


def beats(helped: HeldOut, other: HeldOut) -> bool:
    """Whether it has a clearly lower loss, and a score that is higher enough to matter."""
    lower_loss = helped.p_above_zero(helped.loss_saved(other)) < ERROR_RATE
    return lower_loss and helped.score.value - other.score.value > NEGLIGIBLE_GAIN


def _labels_worth(helped: HeldOut, alone: HeldOut) -> float:
    """How many more labels would bring the baseline as far. NaN if tested on folds.

    The measured gain is too noisy to extend a learning curve by, so this uses the gain that the
    helped model expects, beside the loss that it still owes to having few labels. That is half the
    gap between its loss on held-out rows and on its own.
    """
    if helped.in_sample is None:
        return np.nan
    expected = helped.divergence(alone)
    owed = np.mean(helped.losses(helped.predictions) - helped.losses(helped.in_sample)) / 2
    growth = (1 + expected.mean() / max(owed, 1e-9)) ** (1 / _LEARNING_RATE)
    return float(len(expected) * (growth - 1))

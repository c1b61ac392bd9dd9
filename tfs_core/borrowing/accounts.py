"""Accounts of a source: as it stands, or with some of its parts mended.

The source's many labels propose the mends, and the target's few weigh them. The search adds one
mend at a time to the likeliest account, and `auto` then averages over all that remain plausible.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from scipy.special import softmax

from tfs_core.arrays import Bools, Floats
from tfs_core.borrowing import miscoding
from tfs_core.borrowing.advice import AccountModel
from tfs_core.borrowing.likelihoods import label_columns
from tfs_core.borrowing.model import Borrowing, borrow_among, evidence_for
from tfs_core.borrowing.seams import SOURCE, TIME, Part, Seam, find_seams, markers
from tfs_core.borrowing.source_models import (
    SourceFits,
    SourceModels,
    fit_sources,
    has_one_class,
    limited,
)
from tfs_core.problem.problem import BothDomains
from tfs_core.randomness import stream

_SEARCHED_ROWS, _TARGET_ROWS, _MIRRORED_AMONG = 4_000, 2_000, 150
_MOST_MENDS, _MOST_KEPT, _LEAST_KEPT = 6, 4, 0.02
# Labels can still overrule a mend, however sure the features or the source are of it.
_SUREST = 12.0
_SURE_ENOUGH = 0.55
_FEWEST_IN_WINDOW, _WINDOW_LOG_ODDS = 60, -0.7
_HOPELESS = -4.5
# The prior odds of some mirrored column; the log odds of mixed units in a given one, and of a seam.
_MIRROR_ODDS, _UNITS_LOG_ODDS, _SEAM_LOG_ODDS = 0.15, -1.5, -1.0
# Whoever coded one column the other way may well have done so with another.
_MIRRORED_AGAIN = 1.5
_MOST_MIRRORS, _MOST_SOURCES, _FEWEST_IN_SOURCE, _CONTRADICTED = 3, 8, 50, 6.0
# A fault seldom covers more than this share of a source: the log odds fall so steeply beyond it.
_MOST_AT_FAULT, _RARITY = 0.6, 20.0
# Given a seam, how likely it is that the target shares it, or follows only the strong or weak side.
_SIDES = {
    "noise": (0.5, 0.5, 0.0),
    "reversed": (0.3, 0.35, 0.35),
    "another rule": (0.9, 0.05, 0.05),
}


@dataclass(frozen=True)
class Mend:
    action: str
    """leave out, mirror, divide or split. A split gives a part a rule of its own: no conflict."""
    part: Part | None = None
    """The rows. None is all for a mirror, and those that the values single out for a divide."""
    feature: int = -1
    by: float = 0.0
    """What to subtract from, or to divide by."""
    why: str = field(default="", compare=False)

    @property
    def is_conflict(self) -> bool:
        return self.action not in ("split", "forget")

    @property
    def is_of_a_source(self) -> bool:
        return self.action == "leave out" and self.part is not None and self.part.column == SOURCE

    def rows(self, problem: BothDomains) -> Bools:
        source = problem.source
        if self.action == "divide":
            labels, levels = label_columns(problem.outcome, source.y), problem.schema.levels
            return miscoding.rows_in_other_units(source.X, labels, levels, self.feature, self.by)
        return self.part.holds(markers(problem)) if self.part else np.ones(len(source), dtype=bool)

    def changed(self, values: Floats) -> Floats:
        return self.by - values if self.action == "mirror" else values / self.by

    def applied(self, problem: BothDomains) -> BothDomains:
        if self.action == "split":
            return problem
        rows = self.rows(problem)
        if self.action in ("leave out", "forget"):
            return problem.with_source(~rows)
        X = problem.source.X.copy()
        X[rows, self.feature] = self.changed(X[rows, self.feature])
        return replace(problem, source=replace(problem.source, X=X))


Account = tuple[Mend, ...]
Rivals = list[tuple[Mend, float]]
"""Mends of which at most one is made, each with its log odds before the target's labels."""


@dataclass(frozen=True, eq=False)
class Weighed:
    """The borrowing model over the plausible accounts. The first is the source as it stands."""

    source: Accounts
    accounts: list[Account]
    priors: Floats
    """By the source and the target's features, before any target label."""
    fitted: Borrowing | None
    """None without target labels."""

    @property
    def borrowing(self) -> Borrowing:
        assert self.fitted is not None
        return self.fitted

    @property
    def probabilities(self) -> Floats:
        """Where the labels say to ignore the source, they say nothing of its accounts."""
        found = self.fitted.accounts if self.fitted else {-1: 1.0}
        return found.get(-1, 0) * self.priors + [found.get(n, 0) for n in range(len(self.priors))]

    def sureness(self, mend: Mend) -> float:
        return float(self.probabilities @ [mend in account for account in self.accounts])

    @property
    def found(self) -> Account:
        """The conflicts: those mends of the likeliest account that are more likely than not."""
        likeliest = self.accounts[int(self.probabilities.argmax())]
        if self.fitted is None:  # Only labels can choose between two rules.
            likeliest = tuple(mend for mend in likeliest if mend.why in ("", "noise"))
        return tuple(m for m in likeliest if m.is_conflict and self.sureness(m) > _SURE_ENOUGH)

    @property
    def by_source(self) -> SourceFits:
        """With the conflicts mended, but no whole source left out: each is then judged singly."""
        mends = tuple(m for m in self.found if not m.is_of_a_source)
        return self.source.fits(mends)

    @property
    def prior(self) -> float:
        """The probability of all that was `found`, before any target label."""
        return float(self.priors @ [set(self.found) <= set(each) for each in self.accounts])


class Accounts:
    """Weighs accounts of one source. It keeps what it learns of the source, for the next fold."""

    def __init__(self, problem: BothDomains, seed: int) -> None:
        self.problem, self.seed = problem, seed
        self._sample = limited(problem, seed, _SEARCHED_ROWS)[0]
        self._fits: dict[tuple[Account, bool], SourceFits] = {}
        self._seams: dict[Account, list[Seam]] = {}

    def suits(self, problem: BothDomains) -> bool:
        """Whether what it has learned holds for that problem's source."""
        same = np.array_equal(problem.source.positions, self.problem.source.positions)
        return same and (problem is self.problem or not has_one_class(problem))

    def fits(self, account: Account, sampled: bool = False) -> SourceFits:
        """Of the source with those mends, or of the sample of it that is searched."""
        key = account, sampled and self._sample is not self.problem
        if key not in self._fits:
            problem = self._sample if sampled else self.problem
            self._fits[key] = fit_sources(mended(problem, account), self.seed)
        return self._fits[key]

    def seams(self, account: Account) -> list[Seam]:
        if account not in self._seams:
            fits = self.fits(account, sampled=True)
            self._seams[account] = find_seams(fits.problem, fits.together)
        return self._seams[account]

    def weigh(self, problem: BothDomains) -> Weighed:
        """By the target rows of `problem`."""
        accounts, priors = self.search(problem)
        if not len(problem.target):
            return Weighed(self, accounts, priors, None)
        models = [self._model(account, quick=False) for account in accounts]
        fitted = borrow_among(problem, list(zip(models, priors, strict=True)), self.seed)
        return Weighed(self, accounts, priors, fitted)

    def search(self, problem: BothDomains) -> tuple[list[Account], Floats]:
        """The plausible accounts, with their prior probabilities. It needs no target label."""
        log_priors: dict[Account, float] = {(): 0.0}
        evidence = cache(lambda: evidence_for(problem, self.fits((), True).pooled, self.seed))

        @cache
        def score(account: Account) -> float:
            by_labels = evidence()(self._model(account, quick=True)) if len(problem.target) else 0
            return log_priors[account] + by_labels

        def best_of(account: Account, rivals: Rivals) -> Account:
            """The account with the likeliest of these mends, if that is a conflict."""
            log_priors.update({(*account, m): log_priors[account] + odds for m, odds in rivals})
            if not rivals:
                return account
            best = max([account, *((*account, mend) for mend, _ in rivals)], key=score)
            return best if best != account and best[-1].is_conflict else account

        current: Account = ()
        while len(current) < _MOST_MENDS and not has_one_class(problem):
            recodings = self._recodings(current, problem)
            further = best_of(current, recodings)
            if further == current and len(recodings) > 1:
                # Two mirrored columns can each look too little like a fault while the other stands.
                tried = max(((*current, mend) for mend, _ in recodings), key=score)
                if score(tried) > score(current) + _HOPELESS:
                    further = max(
                        current, best_of(tried, self._recodings(tried, problem)), key=score
                    )
            for seam in self.seams(current):
                # The next seam may be only this one's shadow, so it waits until this one is mended.
                if (cut := best_of(current, _sides_of(seam))) != current:
                    further = max(further, cut, key=score)
                    break
            if further == current:
                break
            current = further
        best_of(current, _windows(self.fits(current, sampled=True).problem))

        visited = list(log_priors)
        found = softmax([score(account) for account in visited]) if visited[1:] else np.ones(1)
        likeliest = np.argsort(-found, kind="stable")[:_MOST_KEPT]
        kept = [visited[n] for n in sorted({0, *likeliest[found[likeliest] > _LEAST_KEPT]})]
        return kept, softmax([log_priors[account] for account in kept])

    def _recodings(self, account: Account, problem: BothDomains) -> Rivals:
        source = self.fits(account, sampled=True).problem
        both = replace(source, target=problem.target, unlabelled=problem.unlabelled)
        done = {(mend.feature, mend.part) for mend in account}
        again = _MIRRORED_AGAIN if any(mend.action == "mirror" for mend in account) else 0.0
        return [
            (mend, log_odds + (again if mend.action == "mirror" else 0))
            for mend, log_odds in _recodings(both, self.seed)
            if (mend.feature, mend.part) not in done
        ]

    def _model(self, account: Account, quick: bool) -> AccountModel:
        def models(mends: Account) -> SourceModels:
            return self.fits(mends, sampled=True).pooled if quick else self.fits(mends).models

        subgroups = [mend for mend in account if mend.part and mend.part.column >= 0]
        steps = tuple(mend.part for mend in subgroups if mend.part and mend.action != "mirror")
        # Two faults that undo each other are less likely than the other side of one.
        may_oppose = all(
            mend.action in ("divide", "forget") or mend.why == "noise" for mend in account
        )
        if not account or account[-1].action != "split":
            return AccountModel(models(account), None, steps, may_oppose)
        before = account[:-1]
        sides = [(*before, Mend("leave out", part)) for part in (steps[-1], steps[-1].rest)]
        return AccountModel(models(sides[0]), models(sides[1]), steps, not before)


def mended(problem: BothDomains, account: Account) -> BothDomains:
    for mend in account:
        problem = mend.applied(problem)
    return problem


def _sides_of(seam: Seam) -> Rivals:
    shares = np.array(_SIDES[seam.kind])
    if seam.part.column < 0:  # No target row lies on either side of a run or a source.
        shares[0] = 0
    mends = (
        Mend("split", seam.part),
        Mend("leave out", seam.part, why=seam.kind),
        Mend("leave out", seam.part.rest, why=seam.kind),
    )
    log_odds = min(seam.log_odds + _SEAM_LOG_ODDS, _SUREST)
    excess = np.maximum(np.array([0, seam.share, 1 - seam.share]) - _MOST_AT_FAULT, 0)
    rarity = 0 * excess if seam.part.column == SOURCE else _RARITY * excess
    return [
        (mend, float(log_odds + np.log(share) - rare))
        for mend, share, rare in zip(mends, shares / shares.sum(), rarity, strict=True)
        if share
    ]


def _windows(problem: BothDomains) -> Rivals:
    """Ever shorter stretches of the source's time that lie nearest the target's."""
    if problem.clock is None:
        return []
    backward, times = problem.clock.backward, problem.source.times
    nearest = np.sort(times[~np.isnan(times)])[:: 1 if backward else -1]
    counts = len(nearest) // 2 ** np.arange(1, 7)
    found = []
    for edge in dict.fromkeys(nearest[counts[counts >= _FEWEST_IN_WINDOW]].tolist()):
        if edge != nearest[-1]:
            span = (edge, np.inf) if backward else (-np.inf, float(nearest[nearest < edge][0]))
            found.append((Mend("forget", Part(TIME, *span)), _WINDOW_LOG_ODDS))
    return found


def _recodings(problem: BothDomains, seed: int) -> Rivals:
    source, levels = problem.source, problem.schema.levels
    X = np.vstack([problem.target.X, problem.unlabelled])
    X = X[stream(seed, "compared rows").permutation(len(X))[:_TARGET_ROWS]]
    if min(len(X), len(source)) < miscoding.FEWEST_VALUES:
        return []
    labels = label_columns(problem.outcome, source.y)
    found = [
        (Mend("divide", None, feature, factor), log_odds + _UNITS_LOG_ODDS)
        for feature, factor, log_odds in miscoding.mixed_units(source.X, labels, X, levels)
        if log_odds + _UNITS_LOG_ODDS > _HOPELESS
    ]
    found += _mirrors(problem, X)
    # Of two columns that follow each other, both look mirrored: the cap keeps the surer one ahead.
    excess = max([_SUREST, *(log_odds for _, log_odds in found)]) - _SUREST
    return [(mend, log_odds - excess) for mend, log_odds in found if log_odds - excess > -_SUREST]


def _mirrors(problem: BothDomains, target: Floats) -> Rivals:
    """The few that are worth a fit, in all sources or in one that the others contradict."""
    source, labelled, numbers = problem.source, problem.target, problem.source_numbers
    labels = label_columns(problem.outcome, source.y)
    following = np.abs(miscoding.normal_scores(source.X).T @ labels).max(axis=1)
    among = np.sort(np.argsort(-following, kind="stable")[:_MIRRORED_AMONG])
    X, levels = source.X[:, among], problem.schema.levels[among]
    both, with_label = np.c_[X, labels], np.pad(levels, (0, labels.shape[1]))
    ours = np.c_[labelled.X[:, among], label_columns(problem.outcome, labelled.y)]

    prior, sizes = np.log(_MIRROR_ODDS / len(problem.features)), np.bincount(numbers)
    telling = miscoding.has_direction(both, with_label)[: len(among)]
    priors: dict[Part | None, Floats] = {None: np.where(telling, prior, -np.inf)}
    large = np.flatnonzero(
        (sizes >= _FEWEST_IN_SOURCE) & (len(source) - sizes >= _FEWEST_IN_SOURCE)
    )
    for number in large[np.argsort(-sizes[large], kind="stable")[:_MOST_SOURCES]]:
        own = numbers == number
        by_others = miscoding.mirror_evidence(both[own], both[~own], with_label)[: len(among)]
        if by_others.max() > _CONTRADICTED:
            odds = np.where(by_others > _CONTRADICTED, prior - np.log(len(large)), -np.inf)
            priors[Part(SOURCE, number - 0.5, float(number))] = odds + _CONTRADICTED / 2

    found = []
    for part, log_prior in priors.items():
        rows = slice(None) if part is None else numbers == part.high
        log_odds = promise = log_prior + miscoding.mirror_evidence(
            X[rows], target[:, among], levels
        )
        if len(ours) >= miscoding.FEWEST_VALUES:
            by_labels = miscoding.mirror_evidence(both[rows], ours, with_label)[: len(among)]
            promise = np.maximum(log_odds, log_prior + by_labels)
        for place in np.flatnonzero(promise > _HOPELESS):
            axis = miscoding.mirror_axis(X[rows, place], target[:, among[place]])
            mend = Mend("mirror", part, int(among[place]), axis)
            found.append((promise[place], mend, float(log_odds[place])))
    found.sort(key=lambda each: -each[0])
    return [(mend, log_odds) for _, mend, log_odds in found[:_MOST_MIRRORS]]

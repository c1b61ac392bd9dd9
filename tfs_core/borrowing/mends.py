"""The ways to mend a source, and how likely each is before the target's labels are seen."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from tfs_core.arrays import Bools, Floats, Labels
from tfs_core.borrowing.mirroring import FEWEST_VALUES, Mirrors
from tfs_core.borrowing.mixed_units import MixedUnits
from tfs_core.borrowing.seams import SOURCE, TIME, Part, Seam, markers
from tfs_core.problem.problem import BothDomains
from tfs_core.randomness import stream

P = TypeVar("P", bound=BothDomains)

# In log odds: not worth a fit, and the most that is granted, so that labels can still overrule it.
HOPELESS, _SUREST = -4.5, 12.0
# Features alone are never surer: a sound source that mixes two populations can look recoded.
_SUREST_BY_FEATURES = 4.0
# Whoever coded one column the other way may well have done so with another.
_MIRRORED_AGAIN = 1.5
_MOST_MIRRORS, _TARGET_ROWS = 3, 2_000
_FEWEST_IN_WINDOW, _WINDOW_LOG_ODDS = 60, -0.7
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
    """leave out, mirror or divide. Or no conflict: split gives a part a rule of its own, forget
    leaves out the oldest rows, and check changes nothing."""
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
    def recodes(self) -> bool:
        return self.action in ("mirror", "divide")

    @property
    def is_of_a_source(self) -> bool:
        return self.action == "leave out" and self.part is not None and self.part.column == SOURCE

    def rows(self, problem: BothDomains) -> Bools:
        if self.action == "divide":
            return MixedUnits(problem).rows(self.feature, self.by)
        if self.part is None:
            return np.ones(len(problem.source), dtype=bool)
        return self.part.holds(markers(problem))

    def recode(self, values: Floats) -> Floats:
        return self.by - values if self.action == "mirror" else values / self.by

    def applied(self, problem: P) -> P:
        if self.action in ("split", "check"):
            return problem
        rows = self.rows(problem)
        if not self.recodes:
            return problem.with_source(~rows)
        X = problem.source.X.copy()
        X[rows, self.feature] = self.recode(X[rows, self.feature])
        return replace(problem, source=replace(problem.source, X=X))


Account = tuple[Mend, ...]
Rivals = list[tuple[Mend, float]]
"""Mends of which at most one is made, each with its log odds before the target's labels."""


def mended(problem: P, account: Account) -> P:
    for mend in account:
        problem = mend.applied(problem)
    return problem


def recoded(problem: P, account: Account) -> P:
    """With the account's columns mended, and every row."""
    return mended(problem, tuple(mend for mend in account if mend.recodes))


class Recodings:
    """Proposes to mirror a column, or to divide part of one, in a source with some mends made."""

    def __init__(self, source: BothDomains, made: Account, seed: int) -> None:
        self._mirrors, self._units = Mirrors(source), MixedUnits(source)
        self._made, self._seed = made, seed
        self._rows = len(source.source)

    def rivals(self, problem: BothDomains) -> Rivals:
        """By the problem's target rows."""
        X = stream(self._seed, "compared rows").permutation(problem.whole_target)[:_TARGET_ROWS]
        if min(len(X), self._rows) < FEWEST_VALUES:
            return []
        found = [
            (Mend("divide", None, feature, factor), log_odds)
            for feature, factor, log_odds in self._units.likeliest(X)
            if log_odds > HOPELESS
        ]
        again = _MIRRORED_AGAIN if any(mend.action == "mirror" for mend in self._made) else 0.0
        mirrors = self._mirrors.likeliest(X, problem, HOPELESS)
        for feature, number, axis, log_odds in mirrors[:_MOST_MIRRORS]:
            part = None if number is None else Part(SOURCE, number - 0.5, float(number))
            found.append((Mend("mirror", part, feature, axis), log_odds + again))
        done = {(mend.action, mend.feature, mend.part) for mend in self._made}
        found = [(m, odds) for m, odds in found if (m.action, m.feature, m.part) not in done]
        # Of two columns that follow each other both look mirrored, and the surer must stay ahead.
        excess = max([0.0, *(log_odds - _SUREST_BY_FEATURES for _, log_odds in found)])
        return [(mend, odds - excess) for mend, odds in found if odds - excess > -_SUREST]


def sides_of(seam: Seam, source: BothDomains, problem: BothDomains) -> Rivals:
    """The target of `problem` shares the seam, or follows only one side of it."""
    shares = np.array(_SIDES[seam.kind])
    # A target cannot share a run, a source, or blanks that it does not have.
    if seam.part.column < 0 or (
        seam.part.is_by_blanks and not np.isnan(problem.whole_target[:, seam.part.column]).any()
    ):
        shares[0] = 0
    mends = (
        Mend("split", seam.part),
        Mend("leave out", seam.part, why=seam.kind),
        Mend("leave out", seam.part.rest, why=seam.kind),
    )
    log_odds = min(seam.log_odds, _SUREST)
    rarity = np.zeros(3)
    if seam.part.column != SOURCE:
        rarity = _RARITY * np.maximum(np.array([0, seam.share, 1 - seam.share]) - _MOST_AT_FAULT, 0)
    return [
        (mend, float(log_odds + np.log(share) - rare))
        for mend, share, rare in zip(mends, shares / shares.sum(), rarity, strict=True)
        if share and not _takes_unlabelled_class(mend, source, problem.target.y)
    ]


def windows(problem: BothDomains) -> Rivals:
    """Ever shorter stretches of the source's time that lie nearest the target's."""
    if problem.clock is None:
        return []
    backward, times = problem.clock.backward, problem.source.times
    nearest = np.sort(times[~np.isnan(times)])[:: 1 if backward else -1]
    counts = len(nearest) // 2 ** np.arange(1, 7)
    found = []
    for edge in dict.fromkeys(nearest[counts[counts >= _FEWEST_IN_WINDOW]].tolist()):
        if edge == nearest[-1]:
            continue
        span = (edge, np.inf) if backward else (-np.inf, float(nearest[nearest < edge][0]))
        forget = Mend("forget", Part(TIME, *span))
        if np.ptp(problem.source.y[~forget.rows(problem)]):  # One label alone teaches no rule.
            found.append((forget, _WINDOW_LOG_ODDS))
    return found


def _takes_unlabelled_class(mend: Mend, source: BothDomains, y: Labels) -> bool:
    """Labels that happen to miss a class would gain by losing its rows, and show nothing by it."""
    if mend.action != "leave out" or not source.classes or not len(y):
        return False
    counts = [np.bincount(each, minlength=len(source.classes)) for each in (y, source.source.y)]
    taken = np.bincount(source.source.y[mend.rows(source)], minlength=len(source.classes))
    return bool(np.any((counts[0] == 0) & (taken > 2 / 3 * counts[1])))

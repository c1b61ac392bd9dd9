"""Accounts of a source: as it stands, or with some of its parts mended.

The source's many labels propose the mends, and the target's few weigh them. The search adds one
mend at a time to the likeliest account, and `auto` then averages over all that remain plausible.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from tfs_core.arrays import Floats
from tfs_core.borrowing.mends import (
    HOPELESS,
    Account,
    Mend,
    Recodings,
    Rivals,
    mended,
    sides_of,
    windows,
)
from tfs_core.borrowing.model import Borrowing, borrow_among, evidence_for
from tfs_core.borrowing.seams import Seam, find_seams
from tfs_core.borrowing.source_models import (
    SourceFits,
    SourceModels,
    fit_sources,
    has_one_class,
    limited,
)
from tfs_core.borrowing.source_terms import AccountModel
from tfs_core.problem.problem import BothDomains

_SEARCHED_ROWS = 4_000
_MOST_MENDS, _MOST_KEPT, _LEAST_KEPT = 6, 4, 0.02
_SURE_ENOUGH = 0.55
# A smaller side of a bend is served better by the whole source's rule than by its own.
_FEWEST_FOR_A_RULE = 80
FEWEST_LABELS = 8
"""To say which of two rules is the target's."""


class Shortlist(NamedTuple):
    """The plausible accounts, with their prior probabilities."""

    accounts: tuple[Account, ...]
    priors: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Weighed:
    """The borrowing model over the plausible accounts. The first is the source as it stands."""

    source: Accounts
    accounts: tuple[Account, ...]
    priors: tuple[float, ...]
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
        return np.array([found.get(-1, 0) * p + found.get(n, 0) for n, p in enumerate(self.priors)])

    def sureness(self, mend: Mend) -> float:
        return float(self.probabilities @ [mend in account for account in self.accounts])

    @property
    def found(self) -> Account:
        """The conflicts: those mends of the likeliest account that are more likely than not."""
        likeliest = self.accounts[int(self.probabilities.argmax())]
        if self.fitted is None or len(self.fitted.rows) < FEWEST_LABELS:
            likeliest = tuple(mend for mend in likeliest if mend.why in ("", "noise"))
        return tuple(m for m in likeliest if m.is_conflict and self.sureness(m) > _SURE_ENOUGH)

    @property
    def window(self) -> Account:
        """The mend that forgets the oldest rows, where some such is more likely than not."""
        windows = {m: self.sureness(m) for a in self.accounts for m in a if m.action == "forget"}
        if sum(windows.values()) <= _SURE_ENOUGH:
            return ()
        return (max(windows, key=windows.__getitem__),)

    @property
    def by_source(self) -> SourceFits:
        """With the conflicts mended, but no whole source left out: each is then judged singly."""
        mends = tuple(m for m in self.found if not m.is_of_a_source)
        return self.source.fits(mends)

    @property
    def prior(self) -> float:
        """The probability of all that was `found`, before any target label."""
        return float(np.dot(self.priors, [set(self.found) <= set(each) for each in self.accounts]))


class Accounts:
    """Weighs accounts of one source. It keeps what it learns of the source, for the next fold."""

    def __init__(self, problem: BothDomains, seed: int) -> None:
        self.problem, self.seed = problem, seed
        self._sample = limited(problem, seed, _SEARCHED_ROWS)[0]
        self._fits: dict[tuple[Account, bool], SourceFits] = {}
        self._seams: dict[Account, list[Seam]] = {}
        self._recoders: dict[Account, Recodings] = {}

    @property
    def notes(self) -> list[str]:
        searched, rows = len(self._sample.source), len(self.problem.source)
        note = (
            f"Conflicts were sought in a seeded sample of {searched:,} of the {rows:,} source rows."
        )
        return [*self.fits(()).notes, *([note] if searched < rows else [])]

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

    def weigh(self, problem: BothDomains, shortlist: Shortlist | None = None) -> Weighed:
        """By the target rows of `problem`, which also draw up the shortlist unless it is given."""
        accounts, priors = shortlist or self.search(problem)
        if not len(problem.target):
            return Weighed(self, accounts, priors, None)
        models = [self._model(account, quick=False) for account in accounts]
        fitted = borrow_among(problem, list(zip(models, priors, strict=True)), self.seed)
        return Weighed(self, accounts, priors, fitted)

    def search(self, problem: BothDomains) -> Shortlist:
        """It needs no target label."""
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
                if score(tried) > score(current) + HOPELESS:
                    further = max(
                        current, best_of(tried, self._recodings(tried, problem)), key=score
                    )
            # A threshold means nothing until its column is in one unit.
            divides = further != current and further[-1].action == "divide"
            for seam in [] if divides else self.seams(current):
                # The next seam may be only this one's shadow, so it waits until this one is mended.
                sides = sides_of(seam, self.fits(current, sampled=True).problem, problem)
                if (cut := best_of(current, sides)) != current:
                    further = max(further, cut, key=score)
                    break
            if further == current:
                break
            current = further
        best_of(current, windows(self.fits(current, sampled=True).problem))

        visited = list(log_priors)
        found = softmax([score(account) for account in visited]) if visited[1:] else np.ones(1)
        likeliest = np.argsort(-found, kind="stable")[:_MOST_KEPT]
        kept = [visited[n] for n in sorted({0, *likeliest[found[likeliest] > _LEAST_KEPT]})]
        # Rounded, so that the same rows in another order give an equal shortlist.
        priors = softmax(np.round([log_priors[account] for account in kept], 8))
        return Shortlist(tuple(kept), tuple(priors))

    def _recodings(self, account: Account, problem: BothDomains) -> Rivals:
        if account not in self._recoders:
            source = self.fits(account, sampled=True).problem
            self._recoders[account] = Recodings(source, account, self.seed)
        return self._recoders[account].rivals(problem)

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
        rows = [len(self.fits(side, sampled=True).problem.source) for side in sides]
        sides = [
            side if n >= _FEWEST_FOR_A_RULE else before for side, n in zip(sides, rows, strict=True)
        ]
        return AccountModel(models(sides[0]), models(sides[1]), steps, not before)

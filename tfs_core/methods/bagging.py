"""TrBagg (Kamishima et al. 2009) and Double-Bootstrap (Lin et al. 2013)."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.protocol import Learner
from tfs_core.methods.base import Fit
from tfs_core.methods.voting import Ensemble, Vote, ballots, bootstraps
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream


class TrBagg(Ensemble):
    """Bagging on both domains, keeping only the models that do the target no harm."""

    needs_classes = "its models are chosen by their votes"

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        target, schema = prepared.target, prepared.schema
        models = [learner.fit(target.X, target.y, schema)]
        draws = bootstraps(
            learner, target.joined(prepared.source), schema, stream(self.seed, "bag")
        )
        for done, model in enumerate(islice(draws, self.rounds), 1):
            models.append(model)
            if should_stop(progress, "Bagging", done, self.rounds):
                break
        chosen = filter_voters([ballots(m.predict_proba(target.X)) for m in models], target.y)
        details = {"source_rows": len(prepared.source), "voters": len(chosen)}
        vote = Vote.equal([models[index] for index in chosen])
        return Fit(vote, details, finished=done == self.rounds)


class DoubleBootstrap(Ensemble):
    """Bagging on the target and on the source rows that a bag of target models gets right."""

    needs_classes = "it keeps the source rows that are classified correctly"

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        target, source, schema = prepared.target, prepared.source, prepared.schema
        judges, tally = [], np.zeros((len(source), schema.n_classes))
        draws = bootstraps(learner, target, schema, stream(self.seed, "judges"))
        for done, model in enumerate(islice(draws, self.rounds), 1):
            judges.append(model)
            tally += ballots(model.predict_proba(source.X))
            if should_stop(progress, "Bagging", done, 2 * self.rounds):
                return Fit(Vote.equal(judges), {"source_rows": 0}, finished=False)

        kept = source.take(tally.argmax(axis=1) == source.y)
        models = []
        draws = bootstraps(learner, target.joined(kept), schema, stream(self.seed, "bag"))
        for done, model in enumerate(islice(draws, self.rounds), 1):
            models.append(model)
            if should_stop(progress, "Bagging", self.rounds + done, 2 * self.rounds):
                break
        return Fit(Vote.equal(models), {"source_rows": len(kept)}, finished=done == self.rounds)


def filter_voters(votes: Sequence[Floats], y: Ints) -> list[int]:
    """Start from the first voter; add each other, best first, that does not worsen the vote."""
    chosen, tally = [0], votes[0]
    least = _mistakes(tally, y)
    for index in sorted(range(1, len(votes)), key=lambda index: _mistakes(votes[index], y)):
        mistakes = _mistakes(tally + votes[index], y)
        if mistakes <= least + 1e-9:
            chosen.append(index)
            tally, least = tally + votes[index], mistakes
    return chosen


def _mistakes(tally: Floats, y: Ints) -> float:
    """A tied vote counts as a guess among its winners, so the order of classes does not matter."""
    winners = tally == tally.max(axis=1, keepdims=True)
    return float(np.sum(1 - winners[np.arange(len(y)), y] / winners.sum(axis=1)))

"""Feature selection for domain adaptation with a swarm (Castillo-García et al.)."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.handout import training_table
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import Result, Tables, traced
from tfs_core.swarm.fitness import PARTS, SwarmFitness
from tfs_core.swarm.options import SUITED, SwarmOptions
from tfs_core.swarm.pso import Step, sticky_swarm
from tfs_core.swarm.registry import fitness_kind
from tfs_core.wording import counted, listing

_TERMS = {"source": "source penalty", "target": "target penalty", "mmd": "MMD", "prior": "prior"}
_ENDINGS = {
    "patience": "It found them at iteration {found:,}, and ended after {}.",
    "max_iterations": "It reached its limit of {}.",
    "stopped": "This is the best so far, after {}.",
}
_MOST_FRAMES = 100
_ONE_FEATURE_NOTE = (
    "F1 and F3 see only the best single feature (F3: of each pair of classes), so the MMD term "
    "alone picks the others, and takes no account of the label."
)
_ONE_FEATURE_NOTES = {
    "f1": _ONE_FEATURE_NOTE,
    "f3": _ONE_FEATURE_NOTE,
    "c1": "C1 sees only the best single feature, so the MMD term alone picks the others.",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class SwarmResult(Result):
    kind = "swarm"
    bulky = ("replay_iterations", "replay_bits", "replay_values")

    features: list[str]
    fitness: float
    """The value of `features`. It guides the search, and is no estimate of performance."""
    history: pd.DataFrame
    """A row per iteration: iteration, best, mean, diversity, and of the best subset its
    weighted parts (source, target, mmd and any prior) and its size (n_features)."""
    ended_by: str
    """One of "patience", "max_iterations" and "stopped"."""
    candidates: list[str]
    """The features that the swarm chose among: all that are not constant."""
    replay_iterations: Ints
    """The iterations whose particles are kept: at most 100, at growing gaps, and the last."""
    replay_bits: NDArray[np.uint8]
    """Per kept iteration, the packed subsets of each particle and then of the best so far."""
    replay_values: Floats
    outcome: str = "class"

    @property
    def summary(self) -> str:
        title = fitness_kind(self.settings["fitness"], self.outcome).title
        found = int(self.history["iteration"].iloc[self.history["best"].argmin()])
        ending = _ENDINGS[self.ended_by].format(
            counted(len(self.history), "iteration"), found=found
        )
        keep = self.settings["keep"] or []
        among = f", among them {listing(keep, 4)} as you asked" if keep else ""
        return (
            f"With {title} fitness the swarm keeps {len(self.features):,} of "
            f"{counted(len({*self.candidates, *keep}), 'feature')}{among}. {ending} "
            f"{self._terms_in_words}"
        )

    @property
    def terms(self) -> dict[str, float]:
        """The weight of each term that the fitness used, among source, target, mmd and prior."""
        weights = zip(_TERMS, self.settings["weights"], strict=False)
        return {term: weight for term, weight in weights if weight}

    @property
    def _terms_in_words(self) -> str:
        added = " + ".join(f"{weight:g} × {_TERMS[term]}" for term, weight in self.terms.items())
        blind = "" if "mmd" in self.terms else ", and no MMD: it may keep a shifted feature"
        return f"It weighed {added}{blind}."

    @property
    def table(self) -> pd.DataFrame:
        """Per candidate: whether it is selected, and the share of the last particles with it."""
        return pd.DataFrame(
            {
                "feature": self.candidates,
                "selected": self.best_at(-1),
                "share_of_particles": self.particles_at(-1).mean(axis=0),
            }
        )

    def particles_at(self, frame: int) -> Bools:
        """The particles (particles, candidates) at `replay_iterations[frame]`."""
        return self._bits(frame)[:-1]

    def best_at(self, frame: int) -> Bools:
        """The best subset up to `replay_iterations[frame]`."""
        return self._bits(frame)[-1]

    def features_at(self, frame: int) -> list[str]:
        return [self.candidates[index] for index in np.flatnonzero(self.best_at(frame))]

    def _bits(self, frame: int) -> Bools:
        bits = np.unpackbits(self.replay_bits[frame], axis=1, count=len(self.candidates))
        return bits.astype(bool)

    @property
    def chosen_features(self) -> list[str]:
        return self.features

    def tables(self, d: Domains) -> Tables:
        usable = np.sort(d.problem.source.positions)
        return {
            "features": lambda: pd.DataFrame({"feature": self.features}),
            "training_table": lambda: training_table(d, self.features, usable),
            "history": self.history.copy,
        }

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {"terms": self.terms}


@traced
def run_swarm(
    d: Domains,
    fitness: str = "knn",
    weights: Sequence[float] | None = None,
    min_features: float | None = None,
    max_iterations: int = 3000,
    seed: int = 0,
    *,
    preset: str = SUITED,
    gamma: float | None = None,
    mmd_rows: int | None = 150,
    max_rows: int | None = None,
    particles: int = 50,
    patience: int | None = None,
    max_life: int = 40,
    pulls: Sequence[float] | None = None,
    keep: Sequence[str] | None = None,
    n_jobs: int = 1,
    progress: ProgressCallback | None = None,
) -> SwarmResult:
    """Select the features that serve both domains, by Sticky Binary PSO.

    Parameters
    ----------
    d : Domains
        The source and the target. Every row is looked at, so test the result with `compare`.
    fitness : str
        A complexity measure (f1, f2, f3) or a classifier's error (knn, svm, nb); for a number c1,
        c2, knn or linear.
    weights : sequence of float, optional
        Of the source penalty, the target penalty, the MMD and, if there is a fourth, the prior.
        Like every option that is None by default, it is otherwise the preset's.
    min_features : float, optional
        The least share of the features in a subset.
    max_iterations : int
        The search ends here at the latest.
    seed : int
        Fixes every random draw.
    preset : str
        Either suited, which fits the search to the table, or the paper's job: gas or tox171.
    gamma : float, optional
        Of the MMD's kernel, exp(-γ‖a - b‖²). By default it narrows from 1 as a subset widens.
    mmd_rows : int or None
        Rows of each domain in the MMD. None takes all.
    max_rows : int, optional
        Rows of each domain that a classifier sees.
    particles : int
        How many subsets each iteration scores.
    patience : int, optional
        Iterations without a better subset before the search ends.
    max_life : int
        Iterations over which a flipped bit comes unstuck.
    pulls : sequence of float, optional
        The chances of a flip from age, from a particle's own best and from the swarm's best.
    keep : sequence of str, optional
        Features that every subset must hold.
    n_jobs : int
        Cores to use; -1 for all.
    progress : callable, optional
        Gets a `Progress` at every iteration. If it returns True, the best so far is returned.

    Returns
    -------
    SwarmResult
        The `features`, their `fitness`, and the `history` of the search.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(400, 200, mirrored_features=1).domains
    >>> tfs.run_swarm(d, "nb").features
    ['x2', 'x3', 'x4']
    """
    check_domains(d)
    options = SwarmOptions.of(
        d.problem,
        fitness,
        preset,
        weights=weights,
        min_features=min_features,
        max_iterations=max_iterations,
        gamma=gamma,
        mmd_rows=mmd_rows,
        max_rows=max_rows,
        particles=particles,
        patience=patience,
        max_life=max_life,
        pulls=pulls,
        keep=keep,
    )
    return search_swarm(d.problem, options, seed, progress, n_jobs)


def search_swarm(
    problem: Problem,
    options: SwarmOptions,
    seed: int = 0,
    progress: ProgressCallback | None = None,
    n_jobs: int = 1,
    pruned: bool = False,
) -> SwarmResult:
    """`run_swarm` on a raw problem.

    A `pruned` search finds the same subset sooner, but the history's mean and the replay's values
    are then lower bounds.
    """
    started = time.perf_counter()
    keep = problem.kept_features(options.keep)
    fitness = SwarmFitness(problem, options, seed, n_jobs)
    record = _Record(problem, fitness, options.settings() | {"seed": int(seed)}, started)
    width = len(fitness.usable)
    score = fitness.pruning(options.particles) if pruned else fitness.score
    rng, fixed = stream(seed, "swarm"), np.flatnonzero(np.isin(fitness.usable, keep)).tolist()
    for step in sticky_swarm(
        score, width, options, rng, options.floor(width), fixed, fitness.start
    ):
        record.add(step)
        soonest_end = min(options.max_iterations, step.iteration - record.waited + options.patience)
        total = max(options.expected_iterations, soonest_end)
        if should_stop(progress, "Swarm", step.iteration, total, record.result):
            return record.result()
    return record.result("patience" if record.waited >= options.patience else "max_iterations")


class _Record:
    """The history of a search, and the particles of a bounded number of its iterations."""

    _last: Step

    def __init__(
        self, problem: Problem, fitness: SwarmFitness, settings: dict[str, Any], started: float
    ) -> None:
        self._fitness, self._settings, self._started = fitness, settings, started
        self._candidates = problem.feature_names(fitness.usable)
        self._problem, self._keep = problem, problem.kept_features(settings["keep"])
        self._outcome = problem.outcome.kind
        self._rows: list[tuple[float, ...]] = []
        self._frames: list[tuple[int, NDArray[np.uint8], Floats]] = []
        # Most happens early, so the gaps between kept iterations grow.
        self._growth = settings["max_iterations"] ** (1 / (_MOST_FRAMES - 2))
        self.waited = 0

    def add(self, step: Step) -> None:
        self.waited += 1
        if not self._rows or step.best_value < self._last.best_value:
            self._of_best = (*self._fitness.score_parts(step.best[None])[0], step.best.sum())
            self.waited = 0
        self._last = step
        of_swarm = (step.iteration, step.best_value, step.values.mean(), step.diversity)
        self._rows.append(of_swarm + self._of_best)
        if not self._frames or step.iteration >= self._growth * self._frames[-1][0]:
            self._frames.append(_frame(step))

    def result(self, ended_by: str = "stopped") -> SwarmResult:
        last, weights = self._last, self._fitness.weights
        earlier = [frame for frame in self._frames if frame[0] < last.iteration]
        iterations, bits, values = zip(*earlier, _frame(last), strict=True)
        columns = ["iteration", "best", "mean", "diversity", *PARTS[: len(weights)], "n_features"]
        # A constant is no candidate, but stays if the user asks.
        chosen = np.union1d(self._fitness.usable[last.best], self._keep)
        notes = list(self._fitness.notes)
        if self._fitness.name in _ONE_FEATURE_NOTES and not any(weights[3:]):
            notes.append(_ONE_FEATURE_NOTES[self._fitness.name])
        return SwarmResult(
            settings=self._settings,
            notes=notes,
            finished=ended_by != "stopped",
            seconds=time.perf_counter() - self._started,
            features=self._problem.feature_names(chosen),
            fitness=last.best_value,
            history=pd.DataFrame(self._rows, columns=columns),
            ended_by=ended_by,
            outcome=self._outcome,
            candidates=self._candidates,
            replay_iterations=np.array(iterations),
            replay_bits=np.array(bits),
            replay_values=np.array(values),
        )


def _frame(step: Step) -> tuple[int, NDArray[np.uint8], Floats]:
    return step.iteration, np.packbits(np.vstack([step.positions, step.best]), axis=1), step.values

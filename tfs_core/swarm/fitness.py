"""Fitness = sw · source penalty + tw · target penalty + stw · MMD. Lower is better.

That is the paper's. Our preset adds a fourth term, the prior.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike

from tfs_core.arrays import Bools, Floats
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.errors import InputError, check_count
from tfs_core.problem.folds import sample_rows
from tfs_core.problem.problem import Problem
from tfs_core.randomness import stream
from tfs_core.shift.screening import Screening
from tfs_core.swarm.discrepancy import LARGEST_MMD, JointMMD
from tfs_core.swarm.errors import MOST_TESTED
from tfs_core.swarm.options import SUITED, SwarmOptions
from tfs_core.swarm.pso import Fitness
from tfs_core.swarm.registry import fitness_kind, suited_fitness
from tfs_core.swarm.space import Space, scale_to_unit

PARTS = ("source", "target", "mmd", "prior")
_MOST_MMD_ROWS = 20_000
# Rows × features × classes of one domain. Naive Bayes keeps eight bytes for each.
_MOST_CELLS = 16_000_000
_MOST_SVM_ROWS = 1000
_BYTES = 16 * 2**20
# What a dict spends on an entry beside its key's content.
_ENTRY_BYTES = 130
# Kernels hold one row of sums per subset in the processor's cache.
_BATCH = 128


def swarm_fitness(
    d: Domains,
    fitness: str = "knn",
    weights: Sequence[float] | None = None,
    gamma: float | None = None,
    mmd_rows: int | None = 150,
    seed: int = 0,
    *,
    preset: str = SUITED,
    max_rows: int | None = None,
    n_jobs: int = 1,
) -> SwarmFitness:
    """The function that a swarm minimises, to score subsets of your own.

    Parameters
    ----------
    d : Domains
        The source and the target.
    fitness, weights, gamma, mmd_rows, seed, preset, max_rows, n_jobs
        As in `run_swarm`.

    Returns
    -------
    SwarmFitness
        Call it with true and false values of shape (subsets, features), for a value of each
        subset. Its `parts` gives the weighted terms, and `notes` what was sampled or left out.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(n_features=2, separation=3).domains
    >>> useful, noise = tfs.swarm_fitness(d, "nb")([[True, False], [False, True]])
    >>> bool(useful < noise)
    True
    """
    check_domains(d)
    options = SwarmOptions.of(
        d.problem,
        fitness,
        preset,
        weights=weights,
        gamma=gamma,
        mmd_rows=mmd_rows,
        max_rows=max_rows,
    )
    return SwarmFitness(d.problem, options, seed, n_jobs)


class SwarmFitness:
    """Scores subsets of a raw problem's features.

    Constant features count as not selected. A subset without any other gets the worst value.
    """

    def __init__(
        self, problem: Problem, options: SwarmOptions, seed: int = 0, n_jobs: int = 1
    ) -> None:
        check_count("seed", seed, least=0)
        if n_jobs != -1:
            check_count("n_jobs", n_jobs)
        n_jobs = effective_n_jobs(n_jobs)
        check_problem(problem, options)
        self.notes: list[str] = []
        self.name = suited_fitness(options.fitness, problem.outcome.kind)
        if self.name != options.fitness:
            self.notes.append(
                f"The fitness {options.fitness} is for another kind of outcome, so the nearest "
                f"for this one was used: {self.name}."
            )
        self.weights = options.weights
        space = scale_to_unit(problem)[0]
        self._n_features = len(problem.features)
        self.usable = np.flatnonzero(space.varies)
        """The features that are not constant."""
        if not len(self.usable):
            raise InputError("Every feature is constant: give at least one that varies.")
        if constant := self._n_features - len(self.usable):
            self.notes.append(f"Constant features are never selected: there are {constant:,}.")
            space = space.with_features(self.usable)

        self._parts: dict[int, Fitness] = {}
        self.start: Floats | float = 0.5
        """The chance that a new particle holds each usable feature."""
        if any(self.weights[3:]):
            self._parts[3] = prior = Prior(space, options, seed)
            self.start = prior.start
        self._parts |= self._penalties(space, options, seed, n_jobs)
        if self.weights[2]:
            mmd = self._discrepancy(space, options, seed)
            self._parts[2] = Memoised(mmd, LARGEST_MMD, n_jobs)

    def __call__(self, subsets: ArrayLike) -> Floats:
        return self.score(self._usable_bits(subsets))

    def parts(self, subsets: ArrayLike) -> Floats:
        """The weighted parts, as (particles, weights). They add up to the fitness."""
        return self.score_parts(self._usable_bits(subsets))

    def score_parts(self, bits: Bools) -> Floats:
        parts = np.zeros((len(bits), len(self.weights)))
        for index, part in self._parts.items():
            parts[:, index] = self.weights[index] * part(bits)
        return parts

    def score(self, bits: Bools) -> Floats:
        """The fitness of unchecked subsets of the `usable` features."""
        total = np.zeros(len(bits))
        for index, part in self._parts.items():
            total += self.weights[index] * part(bits)
        return total

    def pruning(self, n_particles: int) -> Fitness:
        """`score` for one swarm, that leaves a particle once it cannot beat its own best.

        No part is negative, so the swarm moves exactly as it would with `score`. But the value of
        a particle that was left is only a lower bound.
        """
        own_best = np.full(n_particles, np.inf)

        def score(bits: Bools) -> Floats:
            total = np.zeros(n_particles)
            for index, part in self._parts.items():
                hopeful = total < own_best
                total[hopeful] += self.weights[index] * part(bits[hopeful])
            np.minimum(own_best, total, out=own_best)
            return total

        return score

    def _usable_bits(self, subsets: ArrayLike) -> Bools:
        bits = np.asarray(subsets)
        shaped = bits.ndim == 2 and bits.shape[1] == self._n_features
        if not shaped or (bits.dtype != bool and not np.isin(bits, (0, 1)).all()):
            raise InputError(
                f"Subsets must be true or false values of shape (particles, {self._n_features}): "
                f"these are {bits.dtype} of shape {bits.shape}."
            )
        if len(self.usable) < self._n_features:
            bits = bits[:, self.usable]
        return np.ascontiguousarray(bits, dtype=bool)

    def _penalties(
        self, space: Space, options: SwarmOptions, seed: int, n_jobs: int
    ) -> dict[int, Fitness]:
        kind = fitness_kind(options.fitness, space.outcome.kind)
        if kind.is_classifier and any(self.weights[:2]):
            space, notes = sample_for_classifier(space, options.fitness, options.max_rows, seed)
            self.notes += notes
            if not space.classes and self.weights[0] and len(space.source) > MOST_TESTED:
                self.notes.append(f"The source penalty tests a seeded {MOST_TESTED} of its rows.")
        if kind.both_penalties and all(self.weights[:2]):
            both = Memoised(kind.both_penalties(space, seed), (1, 1), n_jobs)
            return {1: lambda bits: both(bits)[:, 1], 0: lambda bits: both(bits)[:, 0]}
        penalties = {}
        # The target first: it rules out most particles of a pruned search.
        for index, domain in reversed(list(enumerate(space.DOMAINS))):
            if self.weights[index]:
                penalty = kind.penalty(space, domain, seed)
                penalties[index] = Memoised(penalty, 1, n_jobs) if kind.is_classifier else penalty
        return penalties

    def _discrepancy(self, space: Space, options: SwarmOptions, seed: int) -> JointMMD:
        domains = [space.source.X, space.whole_target]
        size = options.mmd_rows
        if size is not None and size < max(map(len, domains)):
            self.notes.append(f"The MMD term uses a seeded sample of {size:,} rows per domain.")
            rng = stream(seed, "swarm mmd rows")
            domains = [X[np.sort(rng.permutation(len(X))[:size])] for X in domains]
        return JointMMD(space, domains[0], domains[1], options.gamma)


class Prior:
    """How many features a subset is expected to have wrong, by the evidence for each one alone.

    It is divided by the root of the rows that an error rate rests on. So a subset may go against
    that evidence only for a gain beyond the error's own noise.
    """

    def __init__(self, space: Space, options: SwarmOptions, seed: int) -> None:
        if not options.weights[1]:
            space = replace(space, target=space.target.take(np.arange(0)))
        self._chances = Screening(space, seed).chances()
        self._scale = min(len(space.target) or len(space.source), options.max_rows) ** -0.5
        if fitness_kind(options.fitness, space.outcome.kind).favours_few:
            # Dropping a feature gains up to 1 / features, however many rows speak for it.
            self._scale = max(self._scale, 4 / len(self._chances))

    def __call__(self, subsets: Bools) -> Floats:
        return self._scale * np.abs(subsets - self._chances).sum(axis=1)

    @property
    def start(self) -> Floats:
        """Each particle lacks some of the likely features, and tries about two of the others."""
        chances = self._chances
        return 0.8 * chances + min(0.3, 2 / len(chances)) * (1 - chances)


def check_problem(problem: Problem, options: SwarmOptions) -> None:
    """Refuse what these weights cannot be computed on."""
    source_weight, target_weight, mmd_weight = options.weights[:3]
    if not len(problem.source):
        raise InputError("The swarm needs source rows, and none is usable: give a source.")
    enough = problem.outcome.has_enough
    varied = "of two classes" if problem.classes else "whose numbers differ"
    if target_weight and not enough(problem.target.y):
        raise InputError(
            f"The swarm's target penalty needs labelled target rows {varied}: label some, or "
            "give the target a weight of 0, or leave the weights to the default preset."
        )
    if source_weight and not enough(problem.source.y):
        raise InputError(
            f"The swarm's source penalty needs source rows {varied}: add some, or give the "
            "source a weight of 0."
        )
    sizes = len(problem.source), len(problem.target) + len(problem.unlabelled)
    if mmd_weight and sum(min(n, options.mmd_rows or n) for n in sizes) > _MOST_MMD_ROWS:
        raise InputError(
            f"The MMD term takes at most {_MOST_MMD_ROWS:,} rows: let it sample "
            f"{_MOST_MMD_ROWS // 2:,} or fewer of each domain."
        )


def sample_for_classifier(
    space: Space, fitness: str, max_rows: int, seed: int
) -> tuple[Space, list[str]]:
    """Cut large domains down to what a classifier can take, and say so."""
    name, n_classes = suited_fitness(fitness, space.outcome.kind), space.schema.width
    cells = len(space.features) * (n_classes if name == "nb" else 1)
    most = min(max_rows, max(2 * n_classes, _MOST_CELLS // cells))
    limits = min(most, _MOST_SVM_ROWS) if name == "svm" else most, most
    samples, notes, title = [], [], fitness_kind(fitness, space.outcome.kind).title
    kept = "the classes'" if space.classes else "the labels'"
    for domain, limit in zip(space.DOMAINS, limits, strict=True):
        rows = space.rows(domain)
        rng = stream(seed, "swarm rows", domain)
        samples.append(rows.take(sample_rows(space.outcome.strata(rows.y), limit, rng)))
        if len(rows) > limit:
            notes.append(
                f"{title} uses a seeded sample of {limit:,} of the "
                f"{len(rows):,} {domain} rows, in {kept} proportions."
            )
    return replace(space, source=samples[0], target=samples[1]), notes


class Memoised:
    """Keeps the values of recent subsets, in bounded memory, and gives the empty one `worst`.

    `part` must give a subset the same value in any company: then neither what is remembered nor
    the number of threads changes a result.
    """

    def __init__(
        self, part: Fitness, worst: ArrayLike, n_jobs: int = 1, room: int = _BYTES
    ) -> None:
        self._part, self._worst, self._n_jobs, self._room = part, worst, n_jobs, room
        self._recent: dict[bytes, ArrayLike] = {}
        self._older: dict[bytes, ArrayLike] = {}

    def __call__(self, subsets: Bools) -> Floats:
        if not len(subsets):
            return np.zeros((0, *np.shape(self._worst)))
        packed = np.packbits(subsets, axis=1)
        entry_bytes = packed.shape[1] + _ENTRY_BYTES * np.size(self._worst)
        if 2 * len(self._recent) * entry_bytes > self._room:
            self._older, self._recent = self._recent, {}
        known = self._recent
        known[bytes(packed.shape[1])] = self._worst
        keys = [row.tobytes() for row in packed]
        new = {}
        for particle, key in enumerate(keys):
            if key in self._older:
                known[key] = self._older[key]
            elif key not in known:
                new[key] = particle
        if new:
            known.update(zip(new, self._score(subsets[list(new.values())]).tolist(), strict=True))
        return np.array([known[key] for key in keys])

    def _score(self, subsets: Bools) -> Floats:
        n_batches = max(min(self._n_jobs, len(subsets)), -(-len(subsets) // _BATCH))
        if n_batches == 1:
            return self._part(subsets)
        with ThreadPoolExecutor(self._n_jobs) as pool:
            return np.concatenate(list(pool.map(self._part, np.array_split(subsets, n_batches))))

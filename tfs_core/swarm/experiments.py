"""Repeated searches: the paper's held-out test, and several fitnesses and seeds side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.errors import InputError, check_count
from tfs_core.problem.folds import stratified_share
from tfs_core.problem.problem import Problem, Rows
from tfs_core.progress import Progress, ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import Result, traced
from tfs_core.swarm.errors import RegressorError
from tfs_core.swarm.fitness import check_problem, sample_for_classifier
from tfs_core.swarm.options import SwarmOptions
from tfs_core.swarm.registry import fitness_kind, model_fitnesses, suited_fitness
from tfs_core.swarm.search import SwarmResult, search_swarm
from tfs_core.swarm.space import scale_to_unit
from tfs_core.wording import counted

SUBSETS = ("swarm", "all features", "random subset")
_HELD_OUT = 0.3
_RANDOM_SUBSETS = 10
_SURVEY_COLUMNS = ["fitness", "seed", "value", "n_features", "iterations", "seconds"]


@dataclass(frozen=True, kw_only=True, eq=False)
class SwarmEvaluation(Result):
    kind = "swarm_evaluation"

    table: pd.DataFrame
    """Indexed by `SUBSETS`: the mean accuracy of knn, svm and nb, and share_of_features.
    For a number, the R² of knn and linear."""
    runs: pd.DataFrame
    """The same for each run, with its test_rows, and its search's iterations and seconds."""
    selections: list[list[str]]
    """The features that each run selected."""
    outcome: str = "class"

    @property
    def summary(self) -> str:
        if not self.selections:
            return "Stopped before the first run ended."
        model = suited_fitness(self.settings["fitness"], self.outcome)
        model = model if model in model_fitnesses(self.outcome) else "knn"
        is_number = self.outcome == "number"
        swarm, everything, random = (
            format(v, ".2f" if is_number else ".0%") for v in self.table[model]
        )
        does = f"has an R² of {swarm}" if is_number else f"is right {swarm} of the time"
        count = len(self.selections)
        return (
            f"On {self.runs['test_rows'].mean():,.0f} held-out target rows, "
            f"{fitness_kind(model, self.outcome).title} {does} with the swarm's features, "
            f"{everything} with all features and {random} with a random subset as large "
            f"({'one run' if count == 1 else f'mean of {count} runs'})."
        )

    def overview(self) -> list[pd.DataFrame]:
        if self.outcome == "number":
            return [self.table.rename(columns={"knn": "knn_r2", "linear": "linear_r2"})]
        return [self.table]


@traced
def evaluate_swarm(
    d: Domains,
    fitness: str = "knn",
    runs: int = 1,
    seed: int = 0,
    *,
    n_jobs: int = 1,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> SwarmEvaluation:
    """Held-out accuracy, or R², of the swarm's features, beside all features and a random subset.

    This is the paper's test. Each run splits both domains 70/30, selects on the 70s, trains on
    the source's 30 and scores on the target's 30. With a time, those are its latest rows.

    Parameters
    ----------
    d : Domains
        The source and a labelled target.
    fitness : str
        As in `run_swarm`.
    runs : int
        How many splits to average.
    seed : int
        Fixes every random draw.
    n_jobs : int
        Cores to use; -1 for all.
    progress : callable, optional
        Gets a `Progress`. If it returns True, the finished runs are returned.
    **options
        Those of `run_swarm`.

    Returns
    -------
    SwarmEvaluation
        Its `table` has the mean scores, `runs` those of each run, and `selections` the features.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(300, 200, mirrored_features=2).domains
    >>> tfs.evaluate_swarm(d, "nb").table["nb"].idxmax()
    'swarm'
    """
    check_domains(d)
    check_count("runs", runs)
    chosen = SwarmOptions.of(d.problem, fitness, **options)
    done: list[HeldOutRun] = []

    def result() -> SwarmEvaluation:
        columns = [*model_fitnesses(d.outcome.kind), "share_of_features"]
        tables = [run.table.assign(run=number) for number, run in enumerate(done)]
        by_run = pd.concat(tables or [pd.DataFrame(columns=["subset", *columns])])
        return SwarmEvaluation(
            settings=chosen.settings() | {"runs": int(runs), "seed": int(seed)},
            notes=list(dict.fromkeys(note for run in done for note in run.notes)),
            finished=len(done) == runs,
            table=by_run.groupby("subset", sort=False)[columns].mean(),
            runs=by_run.reset_index(drop=True),
            selections=[run.features for run in done],
            outcome=d.outcome.kind,
        )

    def report(step: Progress) -> bool:
        stage, each = f"Run {len(done) + 1} of {runs}", chosen.expected_iterations
        so_far = len(done) * each + min(step.done, each)
        return should_stop(progress, stage, so_far, runs * each, result)

    for number in range(runs):
        run = hold_out_once(d.problem, chosen, run_seed(seed, number), report, n_jobs)
        if run is None:
            break
        done.append(run)
    return result()


@dataclass(frozen=True, eq=False)
class HeldOutRun:
    table: pd.DataFrame
    features: list[str]
    notes: list[str]


def run_seed(seed: int, run: int) -> int:
    """Seeds of different runs, and of different `seed`s, do not overlap."""
    return int(stream(seed, "swarm run", run).integers(2**31))


def hold_out_once(
    problem: Problem,
    options: SwarmOptions,
    seed: int,
    progress: ProgressCallback | None = None,
    n_jobs: int = 1,
) -> HeldOutRun | None:
    """One run of the protocol, or None if it was stopped."""
    selecting, train, test, notes = split_domains(problem, seed)
    search = search_swarm(selecting, options, seed, progress, n_jobs, pruned=True)
    if not search.finished:
        return None
    subsets = _with_controls(problem, search, seed)
    space, scaling = scale_to_unit(selecting)
    space = replace(
        space,
        source=replace(train, X=scaling.apply(train.X)),
        target=replace(test, X=scaling.apply(test.X)),
    )
    notes, columns = notes + search.notes, {}
    for name in model_fitnesses(problem.outcome.kind):
        sampled, said = sample_for_classifier(space, name, options.max_rows, seed)
        error = fitness_kind(name, problem.outcome.kind).penalty(sampled, "target", seed)
        columns[name] = (
            error.scores(subsets) if isinstance(error, RegressorError) else 1 - error(subsets)
        )
        notes += said
    columns["share_of_features"] = subsets.sum(axis=1) / len(search.candidates)
    names = pd.Index(SUBSETS, name="subset").repeat([1, 1, _RANDOM_SUBSETS])
    table = pd.DataFrame(columns).groupby(names, sort=False).mean().reset_index()
    costs = {"iterations": len(search.history), "seconds": search.seconds}
    return HeldOutRun(table.assign(test_rows=len(test), **costs), search.features, notes)


def split_domains(problem: Problem, seed: int) -> tuple[Problem, Rows, Rows, list[str]]:
    """What the swarm may see, source rows to train on, target rows to test on, and notes."""
    problem.require_labels("Held-out accuracy" if problem.classes else "A held-out R²")

    def held_out(rows: Rows, domain: str) -> Bools:
        rng = stream(seed, "swarm split", domain)
        return stratified_share(problem.outcome.strata(rows.y), rows.groups, _HELD_OUT, rng)

    if problem.clock is None:
        (rest, test), notes = problem.hold_out(held_out(problem.target, "target")), []
    else:
        folds = problem.folds(3, 1, stream(seed, "swarm split", "target"))
        rest, test = problem.hold_out(folds.numbers[0] == folds.numbers.max(), folds.in_order)
        latest = f"The latest target rows by {problem.clock.name!r} are the ones held out."
        notes = [latest] if folds.in_order else folds.notes
    trains = held_out(rest.source, "source")
    testable = len(test) if problem.classes else problem.outcome.has_enough(test.y)
    if not (testable and problem.outcome.has_enough(rest.source.y[trains])):
        least = "two rows, or groups, of each of two classes"
        raise InputError(
            "There are too few rows to hold out 30% of each domain: give at least "
            f"{least if problem.classes else 'ten rows, or groups, with different labels'} in both."
        )
    return rest.with_source(~trains), rest.source.take(trains), test, notes


def _with_controls(problem: Problem, search: SwarmResult, seed: int) -> Bools:
    """The swarm's subset, all candidates, and random ones as large, which also hold `keep`."""
    candidates = problem.feature_indices(search.candidates)
    subsets = np.zeros((2 + _RANDOM_SUBSETS, len(problem.features)), dtype=bool)
    subsets[0, np.intersect1d(problem.feature_indices(search.features), candidates)] = True
    subsets[1, candidates] = True
    rng = stream(seed, "random subsets")
    keep = np.intersect1d(problem.kept_features(search.settings["keep"]), candidates)
    free, count = np.setdiff1d(candidates, keep), subsets[0, candidates].sum() - len(keep)
    subsets[2:, keep] = True
    for subset in subsets[2:]:
        subset[rng.choice(free, count, replace=False)] = True
    return subsets


@dataclass(frozen=True, kw_only=True, eq=False)
class SwarmSurvey(Result):
    kind = "swarm_survey"

    table: pd.DataFrame
    """A row per search. Values of different fitnesses cannot be compared."""
    frequency: pd.DataFrame
    """Features by fitnesses, the most chosen first: the share of searches that selected each."""
    outcome: str = "class"

    @property
    def summary(self) -> str:
        if self.table.empty:
            return "Stopped before the first search ended."
        always = int((self.frequency == 1).all(axis=1).sum())
        never = int((self.frequency == 0).all(axis=1).sum())
        searches = "1 search" if len(self.table) == 1 else f"{len(self.table)} searches"
        return (
            f"Of {counted(len(self.frequency), 'feature')}, {always:,} came out every time and "
            f"{never:,} never, in {searches}."
        )

    def overview(self) -> list[pd.DataFrame]:
        return [self.table]


@traced
def survey_swarms(
    d: Domains,
    fitnesses: Sequence[str] = ("f1", "f2", "f3", "knn"),
    runs: int = 3,
    seed: int = 0,
    *,
    n_jobs: int = 1,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> SwarmSurvey:
    """`run_swarm` with several fitnesses and seeds: which features do the searches agree on?

    Parameters
    ----------
    d : Domains
        The source and the target.
    fitnesses : sequence of str
        As in `run_swarm`. One for the other kind of label stands for its counterpart.
    runs : int
        Searches with each fitness.
    seed : int
        That of the first run. The next has `seed` + 1, and so on.
    n_jobs : int
        Cores to use; -1 for all.
    progress : callable, optional
        Gets a `Progress`. If it returns True, the finished searches are returned.
    **options
        Those of `run_swarm`.

    Returns
    -------
    SwarmSurvey
        Its `table` has a row for each search, and `frequency` how often each feature was chosen.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(300, 200).domains
    >>> tfs.survey_swarms(d, ["f1", "nb"], runs=2).frequency.loc["x1"].tolist()
    [1.0, 1.0]
    """
    check_domains(d)
    check_count("runs", runs)
    check_count("seed", seed, least=0)
    names = list(dict.fromkeys([fitnesses] if isinstance(fitnesses, str) else fitnesses))
    if not names:
        raise InputError("No fitness was chosen: choose at least one.")
    problem = d.problem
    asked = [SwarmOptions.of(problem, **options | {"fitness": name}).fitness for name in names]
    names = list(dict.fromkeys(suited_fitness(name, d.outcome.kind) for name in asked))
    variants = [SwarmOptions.of(problem, **options | {"fitness": name}) for name in names]
    for variant in variants:
        check_problem(problem, variant)
    plain = {name: np.asarray(value).tolist() for name, value in options.items()}
    total = runs * len(names)
    rows: list[tuple[Any, ...]] = []
    chosen: list[Bools] = []
    notes: list[str] = []

    def result() -> SwarmSurvey:
        table = pd.DataFrame(rows, columns=_SURVEY_COLUMNS)
        picks = pd.DataFrame(chosen, columns=pd.Index(problem.features, name="feature"))
        frequency = picks.astype(float).groupby(table["fitness"].to_numpy(), sort=False).mean().T
        return SwarmSurvey(
            settings=plain | {"fitnesses": names, "runs": int(runs), "seed": int(seed)},
            notes=list(dict.fromkeys(notes)),
            finished=len(rows) == total,
            table=table,
            outcome=d.outcome.kind,
            frequency=frequency.iloc[np.argsort(-frequency.sum(axis=1).to_numpy(), kind="stable")],
        )

    def report(step: Progress) -> bool:
        stage = f"Search {len(rows) + 1} of {total}"
        return should_stop(progress, stage, len(rows), total, result)

    for own_seed, variant in product(range(seed, seed + runs), variants):
        search = search_swarm(problem, variant, own_seed, report, n_jobs, pruned=True)
        if not search.finished:
            break
        sizes = len(search.features), len(search.history)
        rows.append((variant.fitness, own_seed, search.fitness, *sizes, search.seconds))
        chosen.append(np.isin(problem.features, search.features))
        notes += search.notes
    return result()

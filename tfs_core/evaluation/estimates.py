"""How long an analysis will take.

A small part of the real work is timed, on at most 2,000 rows, and carried forward to all its rows
and steps. Expect to be off by a factor of two or three: no search knows its steps beforehand.

The methods are imported late: scikit-learn would keep a search's estimate waiting for a second.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import partial
from inspect import signature
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tfs_core.conformal.scoring import RowScorer
from tfs_core.conformal.search import MOST_FEATURES, Search, SearchOptions, sampled_sizes
from tfs_core.domains.domains import Domains
from tfs_core.learners.registry import LearnerKind, get_learner, learner_kind
from tfs_core.methods.base import source_limit
from tfs_core.problem.preparation import prepare
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback
from tfs_core.running.pace import Pace, measure_pace
from tfs_core.swarm.fitness import check_problem, mmd_sizes, row_limits
from tfs_core.swarm.options import SwarmOptions
from tfs_core.swarm.registry import fitness_kind
from tfs_core.swarm.search import search_swarm

Settings = Mapping[str, Any]
Work = Callable[[ProgressCallback], object]

_TRIAL_TARGET, _TRIAL_SOURCE, _TRIAL_CELLS = 500, (400, 1500), 30_000
_TRIAL_PAIR_CELLS = 20_000_000
_FOLDS_AFRESH = 4
_WITH_PLACEBOS = 1.5
"""Some methods, and not others, are run a second time."""
_PACES: WeakKeyDictionary[Domains, dict[str, Pace]] = WeakKeyDictionary()


def estimate_seconds(analysis: Callable[..., Any], d: Domains, **settings: Any) -> float:
    """The rough CPU time of `analysis(d, **settings)`, or the `InputError` that a trial meets."""
    estimator = _ESTIMATORS.get(analysis.__name__, _one_pass)
    return max(1e-3, estimator(d, with_defaults(analysis, settings)))


def with_defaults(analysis: Callable[..., Any], settings: Settings) -> dict[str, Any]:
    arguments = signature(analysis).parameters.values()
    return {a.name: a.default for a in arguments if a.default is not a.empty} | dict(settings)


def _one_pass(d: Domains, settings: Settings) -> float:
    """Work that is linear in the table, and too quick to be worth a trial."""
    width = len(d.features)
    return 0.3 + (len(d.source) + len(d.target)) * width / 3e6 + width / 2000


def _cut(d: Domains, settings: Settings) -> float:
    d.problem.require_labels("Scoring source rows")
    classifier, whole = settings["classifier"], d.problem
    learner, kind = get_learner(classifier, 0, d.outcome.kind), _kind(d, classifier)
    target, source = sizes = _trial_sizes(whole)

    def work(_: ProgressCallback) -> None:
        small, _preparation = prepare(whole.sampled(sizes[0], sizes[1], seed=0), learner.takes_gaps)
        RowScorer(small, learner, 0).scores(np.arange(len(small.features)))

    more_target, more_source = len(whole.target) / target, len(whole.source) / max(1, source)
    growth = max(more_target**kind.growth, more_source * more_target**kind.compares_rows)
    return growth * _pace(d, work, "cut", classifier).seconds(1)


def _relevance(d: Domains, settings: Settings) -> float:
    """The sources are fitted once, and the target's labels once for each source and for all."""
    fits = len(d.source_names) + 1.5 if len(d.source_names) > 1 else 1.5
    each = 0.05 + (min(len(d.problem.target), 2000) / 600) ** 2 / 2
    rows = min(len(d.source), 20_000)
    return _one_pass(d, settings) + rows / 1e4 + fits * each * max(2, d.outcome.width) / 2


def _diagnosis(d: Domains, settings: Settings) -> float:
    linear = 2 * _one_pass(d, settings) + _relevance(d, settings)
    return linear + (_cut(d, settings) if len(d.problem.target) else 0)


def _wrapper(d: Domains, settings: Settings) -> float:
    d.problem.require_labels("The wrapper")
    options, classifier = SearchOptions.from_settings(dict(settings)), settings["classifier"]
    whole, width = d.problem if options.use_source else d.problem.without_source(), len(d.features)
    width = width if options.exact else min(width, MOST_FEATURES)
    options.check_width(width)
    options = options.suited_to(_kind(d, classifier))
    if options.direction == "forward":
        whole = whole.with_features(np.arange(min(width, 8)))
    learner, sizes = get_learner(classifier, 0, d.outcome.kind), _trial_sizes(whole)

    def work(progress: ProgressCallback) -> None:
        small, _ = prepare(whole.sampled(sizes[0], sizes[1], seed=0), learner.takes_gaps)
        Search(small, learner, SearchOptions(max_evaluations=5), 0).run(progress)

    pace = _pace(d, work, "wrapper", classifier, options.direction, options.use_source)
    rows, kind = sum(sampled_sizes(whole, options.max_rows)), _kind(d, classifier)
    afresh = _FOLDS_AFRESH if rows > (kind.folds_share_up_to or rows) else 1
    return (
        afresh * (rows / sum(sizes)) ** kind.growth * pace.seconds(_usual_subsets(width, settings))
    )


def _usual_subsets(width: int, settings: Settings) -> int:
    """Best-first search tends to change about a third of the features."""
    expansions = width // 3 + settings.get("patience", 1)
    return min(settings.get("max_evaluations", 5000), width * expansions, 2**width)


def _swarm(d: Domains, settings: Settings) -> float:
    given = {f.name: settings[f.name] for f in fields(SwarmOptions) if f.name in settings}
    options, problem, width = SwarmOptions.of(d.problem, **given), d.problem, len(d.features)
    check_problem(problem, options)
    *penalties, mmd = options.weights[:3]
    kind = fitness_kind(options.fitness, d.outcome.kind)
    rows = int(np.clip(np.sqrt(_TRIAL_PAIR_CELLS / width), 200, 1000))
    trial = SwarmOptions.of(problem, options.fitness, max_iterations=4, max_rows=rows)

    def size(of: SwarmOptions) -> float:
        limits = row_limits(of.fitness, of.max_rows, width, problem.schema.width)
        source, target = np.minimum([len(problem.source), len(problem.target)], limits)
        return float((source + target) * source**kind.compares_rows) if kind.is_classifier else 1.0

    iterations = options.expected_iterations
    # Particles that have begun to agree cost half, and with few features they repeat each other.
    steps = min(iterations, 1 + 2 ** min(width, 40) / 25) * options.particles / trial.particles / 2
    parts = {
        (*(float(weight > 0) for weight in penalties), 0.0): size(options) / size(trial),
        (0.0, 0.0, float(mmd > 0)): np.square(
            sum(mmd_sizes(problem, options)) / sum(mmd_sizes(problem, trial))
        ),
    }
    seconds = 5e-4 * iterations
    for weights, growth in parts.items():
        if any(weights):
            work = partial(search_swarm, problem, replace(trial, weights=weights), 0)
            pace = _pace(d, work, "swarm", options.fitness if any(weights[:2]) else "", weights)
            seconds += pace.seconds(growth * steps)
    return seconds


def _held_out_swarms(d: Domains, settings: Settings) -> float:
    return 0.6 * settings["runs"] * _swarm(d, settings)


def _survey(d: Domains, settings: Settings) -> float:
    each = (_swarm(d, {**settings, "fitness": name}) for name in settings["fitnesses"])
    return settings["runs"] * sum(each)


def fit_seconds(d: Domains, method: Any, classifier: Any, one_source: bool = False) -> float:
    """One fit of a method, with all the sources or an average one. 0 if the method fails."""
    from tfs_core.evaluation.candidates import make_candidate

    method = "auto" if method is None else method
    candidate, whole = make_candidate(method, classifier, 0, d.outcome.kind), d.problem
    estimator, n_source = candidate.estimator, len(whole.source)
    n_source //= len(d.source_names) if one_source else 1
    limit = source_limit(classifier, getattr(estimator, "many_fits", False), d.outcome.kind)
    n_source = min(n_source, limit or n_source) * getattr(estimator, "uses_source", True)
    sizes = np.minimum(_trial_sizes(whole), [len(whole.target), n_source])

    def work(progress: ProgressCallback) -> None:
        small = whole.sampled(sizes[0], sizes[1], seed=0)
        candidate.predict(small, small.target.X[::10], d.encoding, progress)

    try:
        pace = _pace(d, work, "fit", candidate.identity, one_source)
    except Exception:  # A comparison reports a method's fault, and goes on without it.
        return 0.0
    steps = pace.steps or _usual_subsets(len(d.features), estimator.get_params())
    more = (len(whole.target) + n_source) / sizes.sum()
    return more ** _kind(d, classifier).growth * pace.seconds(steps)


def _comparison(d: Domains, settings: Settings) -> float:
    from tfs_core.evaluation.candidates import make_candidates

    classifier = settings["classifier"]
    named = settings["methods"] or ["pooled", "source_only", "pass"]
    methods = make_candidates(named, classifier, 0, d.outcome.kind).values()
    folds = _count_folds(d, settings)
    each = sum(fit_seconds(d, method.estimator, classifier) for method in methods)
    each *= _WITH_PLACEBOS
    if settings.get("best_sources"):
        each += _relevance(d, settings)
    return folds * each


def _count_folds(d: Domains, settings: Settings) -> int:
    return settings["folds"] * settings["repeats"]


def _prediction(d: Domains, settings: Settings) -> float:
    from tfs_core.prediction.predicting import count_fits

    fits = count_fits(d.problem, settings["coverage"])
    return fits * fit_seconds(d, settings["method"], settings["classifier"])


def _label_curve(d: Domains, settings: Settings) -> float:
    fits = settings["draws"] * len(settings["sizes"] or range(5))
    return fits * fit_seconds(d, settings["method"], settings["classifier"])


_ESTIMATORS: dict[str, Callable[[Domains, Settings], float]] = {
    "relevance": _relevance,
    "select_source": _cut,
    "diagnose": _diagnosis,
    "run_wrapper": _wrapper,
    "run_swarm": _swarm,
    "evaluate_swarm": _held_out_swarms,
    "survey_swarms": _survey,
    "compare": _comparison,
    "rank_sources": _relevance,
    "predict": _prediction,
    "gain_by_labels": _label_curve,
}


def _pace(d: Domains, work: Work, *key: object) -> Pace:
    """Kept for as long as the data is, so that other settings need no new trial."""
    known = _PACES.setdefault(d, {})
    if repr(key) not in known:
        known[repr(key)] = measure_pace(work)
    return known[repr(key)]


def _kind(d: Domains, classifier: Any) -> LearnerKind:
    return learner_kind(classifier, d.outcome.kind)


def _trial_sizes(problem: Problem) -> tuple[int, int]:
    source = int(np.clip(_TRIAL_CELLS // len(problem.features), *_TRIAL_SOURCE))
    return min(len(problem.target), _TRIAL_TARGET), min(len(problem.source), source)

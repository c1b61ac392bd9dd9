"""How long an analysis will take: how often it repeats some work, times that work's measured pace.

The work is run for a moment on ever larger samples of the rows, and its growth between the last two
is carried on to all rows. Expect to be off by a factor of two or three: no search knows its steps
beforehand.

The analyses are imported late: scikit-learn would keep a search's estimate waiting for a second.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tfs_core.domains.domains import Domains
from tfs_core.progress import ProgressCallback
from tfs_core.running.pace import measure_pace
from tfs_core.running.reuse import reusing_fits

Work = Callable[[Domains, ProgressCallback], object]

_FIRST_ROWS, _GROWTH = 500, 4
# Once work takes this long to reach its first step, a larger trial would keep the user waiting.
_LONGEST_STEP = 0.1
_WITH_PLACEBOS = 1.5
"""Some methods, and not others, are run a second time."""
_USUAL_SIZES = 5
_ROWS_FOR_TREES, _WINDOWS_AND_FOLDS = 1_000, 12
"""With a time, `auto` learns the source anew for each of those."""
_NOT_OF_THE_WORK = ("n_jobs", "scheduler", "resume", "progress")
_MEASURED: WeakKeyDictionary[Domains, dict[str, float]] = WeakKeyDictionary()


def estimate_seconds(analysis: Callable[..., Any], d: Domains, **settings: Any) -> float:
    """The rough CPU time of `analysis(d, **settings)`, or the `InputError` that a trial meets."""
    parameters = signature(analysis).parameters.values()
    given = {each.name: each.default for each in parameters if each.default is not each.empty}
    given = {k: v for k, v in (given | settings).items() if k not in _NOT_OF_THE_WORK}
    match analysis.__name__:
        case "select_source" | "run_wrapper" | "run_swarm" | "evaluate_swarm":
            return _run_seconds(analysis, d, given)
        case "survey_swarms":
            from tfs_core.swarm.search import run_swarm

            fitnesses, runs = given.pop("fitnesses"), given.pop("runs")
            return runs * sum(_run_seconds(run_swarm, d, given | {"fitness": f}) for f in fitnesses)
        case "compare":
            each = sum(method_seconds(d, given["methods"], given["classifier"]).values())
            each = _WITH_PLACEBOS * each + (_one_pass(d) if given["best_sources"] else 0)
            return _one_pass(d, fits=2) + given["folds"] * given["repeats"] * each
        case "gain_by_labels":
            draws = given["draws"] if d.time is None else 1
            fits = draws * len(given["sizes"] or range(_USUAL_SIZES))
            with reusing_fits():
                return fits * _fit_seconds(d, given["method"] or "auto", given["classifier"])
        case "predict" if given["method"] != "auto":
            from tfs_core.prediction.predicting import count_fits

            fits = count_fits(d.problem, given["coverage"])
            return fits * _fit_seconds(d, given["method"], given["classifier"])
        case "relevance" | "rank_sources" | "diagnose":
            return _one_pass(d, fits=1 + len(d.source_names))
    return _one_pass(d, fits=1)


def method_seconds(d: Domains, methods: Any, classifier: Any) -> dict[str, float]:
    """One fit of each of `compare`'s methods that takes the folds, by label."""
    from tfs_core.evaluation.candidates import DEFAULT_METHODS, make_candidates

    candidates = make_candidates(methods or DEFAULT_METHODS, classifier, 0, d.outcome.kind)
    return {
        label: _fit_seconds(d, candidate.estimator, classifier)
        for label, candidate in candidates.items()
        if not candidate.is_auto
    }


def _one_pass(d: Domains, fits: int = 0) -> float:
    """Work that reads the table once and fits `auto` so often. A trial would take as long."""
    width, labels = len(d.features), min(len(d.problem.target), 2000)
    fit = (0.05 + (labels / 600) ** 2 / 2) * max(2, d.outcome.width) / 2
    reading = 0.3 + (len(d.source) + len(d.target)) * width / 3e6 + width / 2000
    source = 0.0
    if fits and len(d.source) >= _ROWS_FOR_TREES:
        source = 0.3 + min(len(d.source), 20_000) * min(width, 200) / 3e5
    return reading + fits * fit + source * (1 if d.time is None else _WINDOWS_AND_FOLDS)


def _run_seconds(analysis: Callable[..., Any], d: Domains, settings: dict[str, Any]) -> float:
    def work(sample: Domains, progress: ProgressCallback) -> None:
        analysis(sample, **settings, progress=progress)

    return _measured(d, work, repr((analysis.__name__, sorted(settings.items()))))


def _fit_seconds(d: Domains, method: Any, classifier: Any) -> float:
    """0 if the method fails."""
    from tfs_core.evaluation.candidates import make_candidate

    candidate = make_candidate(method, classifier, 0, d.outcome.kind)

    def work(sample: Domains, progress: ProgressCallback) -> None:
        candidate.predict(sample.problem, sample.problem.target.X[::10], d.encoding, progress)

    try:
        return _measured(d, work, candidate.identity)
    except Exception:  # The analysis reports a method's fault, and a comparison goes on without it.
        return 0.0


def _measured(d: Domains, work: Work, key: str) -> float:
    """Kept for as long as the data is."""
    known = _MEASURED.setdefault(d, {})
    if key not in known:
        known[key] = max(1e-3, _extrapolated(d, work))
    return known[key]


def _extrapolated(d: Domains, work: Work) -> float:
    whole = np.array([len(d.problem.target), len(d.problem.source)])
    rows = _FIRST_ROWS if whole.max() > _FIRST_ROWS * _GROWTH else int(whole.max())
    sizes, seconds = [], []
    while True:
        pace = measure_pace(partial(work, _sample(d, rows)))
        sizes.append(np.minimum(whole, rows).sum())
        seconds.append(max(pace.seconds(pace.steps or 1), 1e-6))
        if rows >= whole.max():
            return seconds[-1]
        if len(sizes) > 1 and pace.seconds(1) > _LONGEST_STEP:
            power = np.log(seconds[-1] / seconds[-2]) / np.log(sizes[-1] / sizes[-2])
            return float(seconds[-1] * (whole.sum() / sizes[-1]) ** np.clip(power, 0, 2))
        rows *= _GROWTH


def _sample(d: Domains, rows: int) -> Domains:
    """With at most so many rows of each domain in its problem, and nothing matched again."""
    _ = d.digest  # Found once, and not again for each copy.
    sample, problem = copy(d), d.problem.sampled(rows, rows, seed=0)
    sample.problem = replace(problem, unlabelled=problem.unlabelled[:rows])
    return sample

"""How long a comparison, ranking or prediction will take, from a short trial of each method."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.domains.domains import Domains
from tfs_core.evaluation.best_sources import FITS_PER_SOURCE
from tfs_core.evaluation.candidates import Candidate, Methods, make_candidate, make_candidates
from tfs_core.evaluation.splits import Splits, plan_splits
from tfs_core.evaluation.trials import Entrant, Material, trial_units
from tfs_core.progress import Progress
from tfs_core.running.units import Unit, perform

_TRIAL_SECONDS = 0.25
_DESCRIBING_SECONDS = 0.1


def estimate_seconds(
    d: Domains,
    methods: Methods = ("pooled", "blend"),
    classifier: Any = "nb",
    folds: int = 10,
    repeats: int = 10,
    seed: int = 0,
) -> pd.DataFrame:
    """By method: the rough `seconds` of `compare` on one core, or the `error` that rules it out.

    Each method runs on the first fold for a moment, and its pace is carried forward.
    """
    splits = plan_splits(d.problem, folds, repeats, seed)
    candidates = make_candidates(methods, classifier, seed)
    entrants = {label: Entrant(candidate) for label, candidate in candidates.items()}
    material, rows = Material.of(d), {}
    first_fold = trial_units(material.digest, entrants, Splits(splits.folds[:1], []))
    for (label, candidate), unit in zip(candidates.items(), first_fold, strict=False):
        seconds, error = _time_warm(unit, material, candidate)
        rows[label] = (0.0 if error else seconds * len(splits.places), error or "")
    index = pd.Index(list(rows), name="method")
    return pd.DataFrame(list(rows.values()), index, ["seconds", "error"])


def prediction_seconds(
    d: Domains, method: str = "blend", classifier: Any = "nb", seed: int = 0
) -> float:
    """The rough time of `predict`: ten folds and one fit to all rows."""
    d.problem.require_labels("Prediction")
    material = Material.of(d)
    held_out = np.arange(len(d.problem.target)) == 0
    candidate = make_candidate(method, classifier, seed)
    unit = trial_units(material.digest, {"": Entrant(candidate)}, Splits(held_out[None] - 1, []))[0]
    return 11 * _time_warm(unit, material, candidate)[0]


def picking_seconds(d: Domains, classifier: Any = "nb", folds: int = 10, seed: int = 0) -> float:
    """What `best_sources` adds to one repeat of `compare`."""
    n_folds = len(plan_splits(d.problem, folds, 1, seed).places)
    return n_folds * FITS_PER_SOURCE * len(d.source_names) * _one_source(d, classifier, seed)


def ranking_seconds(d: Domains, classifier: Any = "nb", seed: int = 0) -> float:
    """The rough time of `rank_sources` with its defaults."""
    fits = len(plan_splits(d.problem, 10, 3, seed).places)
    return len(d.source_names) * (fits * _one_source(d, classifier, seed) + _DESCRIBING_SECONDS)


def _one_source(d: Domains, classifier: Any, seed: int) -> float:
    """One fold of the target pooled with a source of middling size."""
    material = Material.of(d)
    by_size = np.argsort(np.bincount(material.problem.origin))
    entrant = Entrant(
        make_candidate("pooled", classifier, seed), sources=[int(by_size[len(by_size) // 2])]
    )
    unit = trial_units(material.digest, {"": entrant}, plan_splits(d.problem, 10, 1, seed))[0]
    return _time_warm(unit, material, entrant.candidate)[0]


def _time_warm(unit: Unit, material: Material, candidate: Candidate) -> tuple[float, str | None]:
    steps = _usual_steps(len(material.problem.features), candidate.estimator.get_params())
    seconds, error = _time_unit(unit, material, steps)
    if error is None and seconds > _TRIAL_SECONDS / 5:
        # The first try may have spent its time on compiling.
        seconds = min(seconds, _time_unit(unit, material, steps)[0])
    return seconds, error


def _time_unit(unit: Unit, material: Material, usual_steps: int) -> tuple[float, str | None]:
    start = time.thread_time()
    reports: list[tuple[float, Progress]] = []

    def listen(step: Progress) -> bool:
        reports.append((time.thread_time(), step))
        return len(reports) > 1 and reports[-1][0] - start > _TRIAL_SECONDS

    error = perform(unit, material, listen).error
    # CPU time: a moment in which the machine was busy would be carried forward to every fold.
    seconds = time.thread_time() - start
    if len(reports) < 2:
        return seconds, error
    (began, first), (ended, last) = reports[0], reports[-1]
    left = max(0, (last.total or usual_steps) - last.done) if ended - start > _TRIAL_SECONDS else 0
    return seconds + left * (ended - began) / max(1, last.done - first.done), error


def _usual_steps(n_features: int, options: Mapping[str, Any]) -> int:
    """For a search whose end is not known: best-first search changes about a third of them."""
    expansions = n_features // 3 + options.get("patience", 1)
    return min(options.get("max_evaluations", 5000), n_features * expansions, 2**n_features)

"""How long a comparison will take, from a short trial of each method."""

import time
from collections.abc import Mapping
from typing import Any

import pandas as pd

from tfs_core.data.domains import Domains
from tfs_core.evaluation.candidates import Methods, make_candidates
from tfs_core.evaluation.splits import Splits, plan_splits
from tfs_core.evaluation.trials import Entrant, Material, trial_units
from tfs_core.evaluation.units import Unit, perform
from tfs_core.progress import Progress

_TRIAL_SECONDS = 0.25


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
        steps = _usual_steps(len(d.features), candidate.estimator.get_params())
        seconds, error = _time_unit(unit, material, steps)
        if error is None and seconds > _TRIAL_SECONDS / 5:
            # The first try may have spent its time on compiling.
            seconds = min(seconds, _time_unit(unit, material, steps)[0])
        rows[label] = (0.0 if error else seconds * len(splits.places), error or "")
    index = pd.Index(list(rows), name="method")
    return pd.DataFrame(list(rows.values()), index, ["seconds", "error"])


def _time_unit(unit: Unit, material: Material, usual_steps: int) -> tuple[float, str | None]:
    start = time.perf_counter()
    reports: list[tuple[float, Progress]] = []

    def listen(step: Progress) -> bool:
        reports.append((time.perf_counter(), step))
        return len(reports) > 1 and reports[-1][0] - start > _TRIAL_SECONDS

    outcome = perform(unit, material, listen)
    if len(reports) < 2:
        return outcome.seconds, outcome.error
    (began, first), (ended, last) = reports[0], reports[-1]
    left = max(0, (last.total or usual_steps) - last.done) if ended - start > _TRIAL_SECONDS else 0
    return outcome.seconds + left * (ended - began) / max(1, last.done - first.done), outcome.error


def _usual_steps(n_features: int, options: Mapping[str, Any]) -> int:
    """For a search whose end is not known: best-first search changes about a third of them."""
    expansions = n_features // 3 + options.get("patience", 1)
    return min(options.get("max_evaluations", 5000), n_features * expansions, 2**n_features)

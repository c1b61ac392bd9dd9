"""Whether copies of target rows make noise seem to help, and what the guard costs honest data.

The mean gain in AUC from pooling with `knn`, which copies flatter most. "Copied": the labels are
noise, and the target is drawn from the source's rows. "Honest": both are drawn apart, by one rule.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tfs_core import Domains
from tfs_core.learners.registry import get_learner
from tfs_core.problem.preparation import prepare
from tfs_core.randomness import stream

Alter = Callable[[pd.DataFrame], pd.DataFrame]
_EFFECTS = np.array([1.5, -1.0, 1.0, 0.7])
# Yes-or-no columns or not, how many, source rows, target rows, and what saving did to the source.
_CASES: dict[str, tuple[bool, int, int, int, Alter]] = {
    "5 numbers, to 1 decimal": (False, 5, 200, 60, lambda rows: rows.round(1)),
    "8 yes-or-no": (True, 8, 200, 60, lambda rows: rows),
    "6 yes-or-no": (True, 6, 200, 60, lambda rows: rows),
    "4 yes-or-no": (True, 4, 200, 60, lambda rows: rows),
    "4 yes-or-no, 400 source rows": (True, 4, 400, 60, lambda rows: rows),
}


def draw(case: str, copied: bool, seed: int) -> Domains:
    binary, width, n_source, n_target, alter = _CASES[case]
    rng = stream(seed, "copies", case)
    X = rng.normal(size=(n_source + n_target, width))
    X = np.sign(X) if binary else X
    odds = np.exp(X[:, :4] @ _EFFECTS[:width] * (not copied))
    rows = (
        pd.DataFrame(X).add_prefix("x").assign(y=rng.random(len(X)) < odds / (1 + odds), site="B")
    )
    source = rows[:n_source]
    target = source.sample(n_target, random_state=seed) if copied else rows[n_source:]
    return Domains(alter(source), target)


def gain(d: Domains) -> float:
    """The held-out AUC with the source, less that of the target alone."""
    problem, learner = d.problem, get_learner("knn")
    [folds] = problem.folds(10, 1, stream(0, "folds")).numbers
    pooled, alone = np.empty((2, len(folds), 2))
    for fold in np.unique(folds):
        training, test = problem.hold_out(folds == fold)
        rows, preparation = prepare(training)
        for found, some in ((pooled, rows.target.joined(rows.source)), (alone, rows.target)):
            model = learner.fit(some.X, some.y, rows.schema)
            found[folds == fold] = model.predict_proba(preparation.apply(test.X))
    return d.outcome.score(problem.target.y, pooled) - d.outcome.score(problem.target.y, alone)


def measure(case: str, draws: int) -> dict[str, object]:
    found: dict[str, object] = {"case": case}
    for data, guard in (("copied", False), ("copied", True), ("honest", False), ("honest", True)):
        domains = (draw(case, data == "copied", seed) for seed in range(draws))
        gains = [gain(d.replace(group_duplicates=guard)) for d in domains]
        found[f"{data}, {'guarded' if guard else 'unguarded'}"] = round(np.mean(gains), 3)
    return found


def run(quick: bool) -> pd.DataFrame:
    return pd.DataFrame(measure(case, 3 if quick else 30) for case in _CASES)

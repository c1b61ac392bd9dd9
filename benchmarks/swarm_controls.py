"""When the swarm's features beat all features and random ones, and when they do not."""

from typing import Any

import numpy as np
import pandas as pd

from tfs_core import Domains, evaluate_swarm, make_method, make_planted, run_swarm
from tfs_core.arrays import Ints
from tfs_core.problem.problem import Rows
from tfs_core.randomness import stream
from tfs_core.shift.screening import Screening

SMALL: dict[str, Any] = {"n_source": 400, "n_target": 200, "n_features": 12, "n_informative": 6}
TOUR = {"n_source": 500, "n_target": 80, "n_features": 10, "n_informative": 6, "separation": 0.8}
CASES: dict[str, dict[str, Any]] = {
    "three features reversed": SMALL | {"mirrored_features": 3},
    "a sound source": SMALL,
    "a sound source, 30 labels": SMALL | {"n_target": 30},
    "as the sample tour": TOUR
    | {"flipped_labels": 0.15, "mirrored_features": 1, "shifted_features": 1},
}
DRAWS = 20


def run(quick: bool) -> pd.DataFrame:
    """The AUC of 5-NN, trained on the source, on 1,000 new target rows; and `evaluate_swarm`.

    The filter takes the features that the prior alone holds likelier useful than not.
    """
    lines = []
    for case, dials in CASES.items():
        larger: dict[str, Any] = dials | {"n_target": 1000}
        new = make_planted(**larger, seed=100).domains.problem.target
        for seed in range(3 if quick else DRAWS):
            d = make_planted(**dials, seed=seed).domains
            width, rng = len(d.features), stream(seed, "random subsets")
            found = d.problem.feature_indices(run_swarm(d, seed=seed).features)
            chances = Screening(d.problem, seed).chances()
            random = [_auc(d, rng.permutation(width)[: len(found)], new) for _ in range(5)]
            swarm, papers = _auc(d, found, new), evaluate_swarm(d, seed=seed).table["knn"]
            line = {
                "case": case,
                "swarm": swarm,
                "filter": _auc(d, np.flatnonzero(chances >= min(0.5, chances.max())), new),
                "all": _auc(d, np.arange(width), new),
                "random": np.mean(random),
                "beats random": swarm > np.mean(random),
                "in the paper's test": papers["swarm"] > papers["random subset"],
            }
            lines.append(line)
    return pd.DataFrame(lines).groupby("case", sort=False).mean()


def _auc(d: Domains, features: Ints, new: Rows) -> float:
    model = make_method("source_only", "knn").fit_problem(d.problem.with_features(features))
    return d.outcome.score(new.y, model.predict_encoded(new.X[:, features]))

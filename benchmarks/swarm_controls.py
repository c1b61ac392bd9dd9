"""When the swarm's features beat all features and random ones, and when they do not."""

from typing import Any

import numpy as np
import pandas as pd

from tfs_core import Domains, make_method, make_planted, run_swarm
from tfs_core.arrays import Ints
from tfs_core.problem.problem import Rows
from tfs_core.randomness import stream

SMALL: dict[str, Any] = {"n_source": 400, "n_target": 200, "n_features": 12, "n_informative": 6}
TOUR = {"n_source": 500, "n_target": 80, "n_features": 10, "n_informative": 6, "separation": 0.8}
CASES: dict[str, dict[str, Any]] = {
    "three features reversed": SMALL | {"mirrored_features": 3},
    "a sound source": SMALL,
    "a sound source, 30 labels": SMALL | {"n_target": 30},
    "as the sample tour": TOUR
    | {"flipped_labels": 0.15, "mirrored_features": 1, "shifted_features": 1},
}
PRESETS = ("suited", "gas")


def run(quick: bool) -> pd.DataFrame:
    """The AUC of 5-NN, trained on the source, on 1,000 new target rows."""
    seeds, lines = range(5 if quick else 20), []
    for case, dials in CASES.items():
        new = make_planted(**dials | {"n_target": 1000}, seed=len(seeds)).domains.problem.target
        for seed in seeds:
            d = make_planted(**dials, seed=seed).domains
            width, rng = len(d.features), stream(seed, "random subsets")
            for preset in PRESETS:
                found = run_swarm(d, seed=seed, preset=preset).features
                swarm = _auc(d, d.problem.feature_indices(found), new)
                random = np.mean(
                    [_auc(d, rng.permutation(width)[: len(found)], new) for _ in range(5)]
                )
                scores = {"swarm": swarm, "all": _auc(d, np.arange(width), new), "random": random}
                lines.append(
                    {"case": case, "preset": preset, **scores, "beats random": swarm > random}
                )
    return pd.DataFrame(lines).groupby(["case", "preset"], sort=False).mean().reset_index()


def _auc(d: Domains, features: Ints, new: Rows) -> float:
    model = make_method("source_only", "knn").fit_problem(d.problem.with_features(features))
    return d.outcome.score(new.y, model.predict_encoded(new.X[:, features]))

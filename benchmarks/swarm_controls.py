"""When the swarm's features beat all features and random ones, and when they do not."""

from typing import Any

import pandas as pd

from tfs_core import evaluate_swarm, load_task, make_planted

PLANTED: dict[str, Any] = {"n_source": 400, "n_target": 200, "n_features": 12, "n_informative": 6}
REVERSED = {"mirrored_features": 3}
CASES: dict[str, tuple[str, dict[str, Any] | None]] = {
    "three features reversed": ("nb", REVERSED),
    "the same, fitness knn": ("knn", REVERSED),
    "the same, fitness f1": ("f1", REVERSED),
    "a sound source": ("nb", {}),
    "a sound source, 30 target labels": ("nb", {"n_target": 30}),
    "the sample tour, fitness knn": ("knn", None),
}


def run(quick: bool) -> pd.DataFrame:
    seeds, lines = range(10 if quick else 40), []
    for case, (fitness, dials) in CASES.items():
        judge = "knn" if fitness == "knn" else "nb"
        scores = []
        for seed in seeds:
            if dials is None:
                d = load_task("tour")
            else:
                d = make_planted(**PLANTED | dials, seed=seed).domains
            scores.append(evaluate_swarm(d, fitness, seed=seed, max_iterations=50).table[judge])
        table = pd.DataFrame(scores)
        wins = {
            f"beats {control}": f"{(table['swarm'] > table[control]).sum()} of {len(seeds)}"
            for control in ("all features", "random subset")
        }
        lines.append({"case": case, **table.mean().to_dict(), **wins})
    return pd.DataFrame(lines)

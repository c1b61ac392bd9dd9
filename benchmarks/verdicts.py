"""How often `compare` finds a gain, and how often its interval holds the true gain.

Each draw is a new planted pair. The true gain is the mean, over the draws, of what the method
gains on 2,000 fresh target rows after learning from all of a draw's labels; "own gain" is that of
the draw itself. The factors in `evaluation/verdicts.py` were set on seeds under 1,000, which are
not used here.

`python -m benchmarks.verdicts` makes five times the draws of `python -m benchmarks verdicts`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.__main__ import as_markdown
from tfs_core import compare, make_method, make_planted
from tfs_core.problem.class_scores import auc

FIRST_SEED = 10_000

# 400 source rows, 60 target rows and 8 features, 4 of them with class means 1 apart, unless said.
SCENARIOS: dict[str, dict[str, Any]] = {
    "pure noise": {"separation": 0},
    "noise, one feature, 45 labels": {"separation": 0, "n_features": 1, "n_target": 45},
    "noise, 9 of 150 positive": {"separation": 0, "n_target": 150, "balance": [141, 9]},
    "noise, three classes": {"separation": 0, "n_classes": 3, "n_target": 62},
    "four source rows": {"n_source": 4},
    "75% of source labels shuffled": {"shuffled_labels": 0.75},
    "means 0.5 apart, 80% shuffled": {"separation": 0.5, "shuffled_labels": 0.8},
    "all source labels shuffled": {"shuffled_labels": 1.0},
    "one feature mirrored": {"mirrored_features": 1},
    "all source labels flipped": {"flipped_labels": 1.0},
    "same distribution": {},
    "same, means 0.7 apart": {"separation": 0.7},
    "same, means 0.5 apart": {"separation": 0.5},
    "same, means 0.3 apart": {"separation": 0.3},
    "same, three classes": {"n_classes": 3, "separation": 0.6},
}
_SHORT_LIST = ("pure noise", "four source rows", "same distribution")


@dataclass(frozen=True)
class Cell:
    scenario: str
    method: str = "pooled"
    classifier: str = "nb"
    folds: int = 10
    repeats: int = 1
    draws: int = 60


CELLS = [
    *(Cell(name) for name in SCENARIOS),
    *(Cell(name, repeats=10, draws=40) for name in ("pure noise", "same distribution")),
    *(Cell(name, classifier=c, draws=20) for c in ("knn", "svm", "c45") for name in _SHORT_LIST),
    *(Cell("pure noise", method=method, draws=20) for method in ("pass", "cfswit")),
    *(
        Cell(name, method="blend", folds=5, draws=20)
        for name in ("same distribution", "pure noise", "all source labels shuffled")
    ),
]


def simulate(cell: Cell, draws: int) -> dict[str, Any]:
    dials = SCENARIOS[cell.scenario]
    many: dict[str, Any] = dials | {"n_target": 2000}
    fresh = make_planted(**many, seed=FIRST_SEED - 1)[0].problem.target
    rows, true_gains = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + draws):
        d = make_planted(**dials, seed=seed)[0]
        result = compare(
            d, [cell.method], cell.classifier, cell.folds, cell.repeats, seed, placebo=False
        )
        rows.append(result.table.loc[cell.method])
        models = (make_method(name, cell.classifier, seed) for name in ("target_only", cell.method))
        alone, helped = (
            auc(fresh.y, m.fit_problem(d.problem).predict_encoded(fresh.X)) for m in models
        )
        true_gains.append(helped - alone)
    found, truth = pd.DataFrame(rows), np.mean(true_gains)

    def covered(gain: Any) -> str:
        return f"{((found['low'] <= gain) & (gain <= found['high'])).mean():.1%}"

    return {
        "scenario": cell.scenario,
        "method": f"{cell.method}, {cell.classifier}, {cell.repeats}×{cell.folds}",
        "draws": draws,
        "true gain": f"{truth:+.3f}",
        "mean estimate": f"{found['gain'].mean():+.3f}",
        "beats the baseline": f"{(found['low'] > 0).mean():.1%}",
        "hurts": f"{(found['verdict'] == 'hurts').mean():.1%}",
        "covered": covered(truth),
        "own gain covered": covered(np.array(true_gains)),
    }


def run(quick: bool = False) -> pd.DataFrame:
    return pd.DataFrame([simulate(cell, 2 if quick else cell.draws) for cell in CELLS])


if __name__ == "__main__":
    print(as_markdown(pd.DataFrame([simulate(cell, 5 * cell.draws) for cell in CELLS])))

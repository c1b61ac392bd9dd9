"""What the wrapper does about each planted fault, and what that earns on fresh target rows."""

from typing import Any

import pandas as pd
from sklearn.metrics import roc_auc_score

from tfs_core import make_method, make_planted, run_wrapper

PLANTED: dict[str, Any] = {"n_features": 3, "n_informative": 2, "separation": 1.5}
CASES: dict[str, tuple[dict[str, Any], str]] = {
    "30% wrong labels": ({"flipped_labels": 0.3}, "pooled"),
    "x1 reversed": ({"mirrored_features": 1}, "pooled"),
    "x1 reversed, scored on the target": ({"mirrored_features": 1}, "target"),
}


def run(quick: bool) -> pd.DataFrame:
    seeds, lines = 10 if quick else 40, []
    fresh = make_planted(10, 2000, **PLANTED, seed=seeds).domains.target
    for case, (dials, score_on) in CASES.items():
        for seed in range(seeds):
            d = make_planted(200, 60, **PLANTED, **dials, seed=seed).domains
            search = run_wrapper(d, patience=1, score_on=score_on)
            line: dict[str, Any] = {f"keeps {x}": x in search.features for x in d.features}
            line |= {"rows kept": len(search.kept), "search score": search.history["best"].max()}
            for name, features, source in (
                ("wrapper", search.features, d.source.iloc[search.kept]),
                ("pooled", d.features, d.source),
                ("target_only", d.features, d.source),
            ):
                model = make_method("pooled" if name == "wrapper" else name)
                model.fit(d.target[features], d.target["y"], source=(source[features], source["y"]))
                line[name] = roc_auc_score(fresh["y"], model.predict_proba(fresh[features])[:, 1])
            lines.append({"case": case, **line})
    return pd.DataFrame(lines).groupby("case", sort=False).mean()

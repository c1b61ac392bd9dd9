"""How often the 95% band of a feature's curve holds its planted effect, at the target's values."""

import numpy as np
import pandas as pd

import tfs_core as tfs

EFFECTS = {
    "bent": lambda x: 0.8 * x**2,
    "shared": lambda x: 1.2 * x,
    "own": lambda x: 1.2 * x,
    "nothing": lambda x: 0 * x,
}


def run(quick: bool = False) -> pd.DataFrame:
    seeds = range(4 if quick else 10)
    lines = {
        (kind, labels): pd.DataFrame([_held(kind, labels, seed) for seed in seeds]).mean()
        for kind in ("number", "class")
        for labels in (40, 200)
    }
    return pd.DataFrame(lines).T.rename_axis(["label", "target labels"])


def _held(kind: str, labels: int, seed: int) -> dict[str, float]:
    rng, tables = np.random.default_rng(seed), []
    for size, left_out in (600, "own"), (labels, ""):
        X = pd.DataFrame(rng.normal(size=(size, len(EFFECTS))), columns=list(EFFECTS))
        total = sum(f(X[name]) for name, f in EFFECTS.items() if name != left_out) - 0.8
        noisy = total + (rng.normal if kind == "number" else rng.logistic)(size=size)
        tables.append(X.assign(y=noisy if kind == "number" else noisy > 0))
    curves, held = tfs.explain(tfs.Domains(*tables)).curves, {}
    for name, effect in EFFECTS.items():
        curve = curves[curves["feature"] == name]
        truth = effect(curve["value"]) - effect(tables[1][name]).mean()
        held[name] = curve["share"] @ truth.between(curve["low"], curve["high"])
    return held

"""How often the default cures act on a planted fault, and on honest data that resembles one.

Each draw has 300 source rows and 60 target rows, whose three features explain 90% of a signal.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tfs_core import Domains
from tfs_core.arrays import Floats
from tfs_core.randomness import stream

Label = Callable[[Floats, np.random.Generator], Floats]
_LABELS: dict[str, Label] = {
    "bell-shaped": lambda signal, _: 50 + 9 * signal,
    "bell-shaped, unrelated to the features": lambda signal, rng: rng.normal(50, 9, len(signal)),
    "lognormal, σ = 0.5": lambda signal, _: np.exp(10 + signal / 2),
    "lognormal, σ = 1": lambda signal, _: np.exp(10 + signal),
    "lognormal, σ = 1, unrelated": lambda signal, rng: rng.lognormal(10, 1, len(signal)),
    "power law (index 1.5), unrelated": lambda signal, rng: 1 + rng.pareto(1.5, len(signal)),
    "heavy noise (t, 2 degrees)": lambda s, rng: 50 + 9 * s + 3 * rng.standard_t(2, len(s)),
    "counts": lambda signal, rng: rng.poisson(np.exp(2 + signal)) * 1.0,
}
_SLIPS = {"× 100": 100, "× 10": 10, "÷ 100": 0.01}


def measure(name: str, draws: int) -> dict[str, object]:
    found = dict.fromkeys(["honest: any label lost", *_SLIPS], 0.0)
    for seed in range(draws):
        rng = stream(seed, "cures", name)
        frame = pd.DataFrame(rng.normal(size=(360, 3)), columns=["a", "b", "c"])
        signal = 0.85 * frame["a"] + 0.42 * frame["b"] + rng.normal(0, 0.32, 360)
        y = _LABELS[name](signal.to_numpy(), rng)
        for case in found:
            frame["y"] = np.where(frame.index == 300, y * _SLIPS.get(case, 1), y)
            d = Domains(frame[:300], frame[300:], outcome="number")
            lost = pd.concat([d.target["y"], d.source["y"]]).isna()
            found[case] += (lost.iloc[0] if case in _SLIPS else lost.any()) / draws
    return {"label": name, **found}


def run(quick: bool) -> pd.DataFrame:
    return pd.DataFrame(measure(name, 3 if quick else 50) for name in _LABELS)

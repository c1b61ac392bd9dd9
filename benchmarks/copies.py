"""Whether copies of target rows make noise seem to help, and what the guard costs honest data.

Pooling with `knn`, which copies flatter most, in ten folds. "Copied": the labels are noise, and the
target is drawn from the source's rows. "Honest": both are drawn apart, from one rule.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tfs_core import Domains, compare
from tfs_core.randomness import stream

Alter = Callable[[pd.DataFrame], pd.DataFrame]
_EFFECTS = np.array([1.5, -1.0, 1.0, 0.7])
# Yes-or-no columns or not, how many, source rows, target rows, and what saving did to the source.
_CASES: dict[str, tuple[bool, int, int, int, Alter]] = {
    "5 numbers, to 1 decimal": (False, 5, 200, 60, lambda rows: rows.round(1)),
    "5 numbers, a site column": (False, 5, 200, 60, lambda rows: rows.assign(site="A")),
    "8 yes-or-no": (True, 8, 200, 60, lambda rows: rows),
    "6 yes-or-no": (True, 6, 200, 60, lambda rows: rows),
    "4 yes-or-no": (True, 4, 200, 60, lambda rows: rows),
    "4 yes-or-no, 400 source rows": (True, 4, 400, 60, lambda rows: rows),
    "3 yes-or-no": (True, 3, 200, 60, lambda rows: rows),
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


def measure(case: str, draws: int) -> dict[str, object]:
    found: dict[str, object] = {"case": case}
    for data, guard in (("copied", False), ("copied", True), ("honest", False), ("honest", True)):
        domains = (draw(case, data == "copied", seed) for seed in range(draws))
        pooled = pd.DataFrame(
            compare(d.replace(group_duplicates=guard), ["pooled"], "knn").table.loc["pooled"]
            for d in domains
        )
        name = f"{data}, {'guarded' if guard else 'unguarded'}"
        found[f"{name}: helps"] = (pooled["verdict"] == "helps").mean()
        if data == "honest":
            found[f"{name}: gain"] = pooled["gain"].mean()
    return found


def run(quick: bool) -> pd.DataFrame:
    return pd.DataFrame(measure(case, 3 if quick else 40) for case in _CASES)

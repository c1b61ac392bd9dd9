"""What sizes, overlap, reasons and resampling add to the shift and the cut, and how they grow."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from benchmarks.timing import cpu_seconds
from tfs_core import Domains, feature_shift, make_planted, select_source
from tfs_core.conformal.selection import cut_source
from tfs_core.shift.features import measure_features

STEPS: dict[str, Callable[[Domains], object]] = {
    "shift, without overlap": measure_features,
    "shift": feature_shift,
    "cut, without rule or resamples": cut_source,
    "cut": select_source,
    "cut, 30 resamples": partial(select_source, resamples=30),
}


def _domains(rows: int, outcome: str) -> Domains:
    d = make_planted(
        rows, rows // 10, n_features=20, shifted_features=2, flipped_labels=0.2
    ).domains
    if outcome == "class":
        return d
    return Domains(*(f.assign(y=f["y"] + f["x3"]) for f in (d.source, d.target)), outcome=outcome)


def run(quick: bool) -> pd.DataFrame:
    sizes, lines = (2_000, 20_000) if quick else (10_000, 100_000), []
    for outcome in ("class", "number"):
        pair = [_domains(rows, outcome) for rows in sizes]
        for name, step in STEPS.items():
            few, many = (
                cpu_seconds(partial(step, d), n) for d, n in zip(pair, (2, 1), strict=True)
            )
            times = {f"{sizes[0]:,} rows (ms)": 1000 * few, "10× rows": many / few}
            lines.append({"outcome": outcome, "step": name} | times)
    return pd.DataFrame(lines)

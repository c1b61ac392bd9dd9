"""Ways to spoil part of a real source whose label is `y`, each with its truth."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools
from tfs_core.randomness import stream

HARMS = (
    "none",
    "subgroup reversed",
    "subgroup shuffled",
    "run shuffled",
    "scattered",
    "units",
    "feature reversed",
    "run shuffled + feature reversed",
    "subgroup reversed + units",
)


class Spoiled(NamedTuple):
    source: pd.DataFrame
    rows: Bools
    """Those whose label is now wrong."""
    columns: set[tuple[str, str]]
    """The findings about columns that it calls for, as kind and feature."""


def spoil(sound: pd.DataFrame, kind: str, harms: str, seed: int) -> Spoiled:
    source, wrong, columns = sound.copy(), np.zeros(len(sound), dtype=bool), set()
    for harm in harms.split(" + "):
        rng, name = (
            stream(seed, "harm", harm.split()[0], *sound.columns),
            _most_telling(sound, kind),
        )
        values = sound[name].astype(np.float64)
        if harm == "units":
            source[name] = values * np.where(rng.random(len(sound)) < 0.4, 10, 1)
            columns.add(("units", name))
        elif harm == "feature reversed":
            source[name] = 2 * values.mean() - values
            columns.add(("reversed feature", name))
        elif harm != "none":
            wrong = _rows(sound, harm, rng)
            source["y"] = _labels(sound["y"], wrong, kind, harm, rng)
    return Spoiled(source, wrong, columns)


def _rows(source: pd.DataFrame, harm: str, rng: np.random.Generator) -> Bools:
    """A tenth at random, two fifths in a run, or a side of a column with 25 to 55% of the rows."""
    if harm == "scattered":
        return rng.random(len(source)) < 0.1
    if harm.startswith("run"):
        place = np.arange(len(source)) / len(source) - rng.uniform(0, 0.6)
        return (place >= 0) & (place < 0.4)
    sides = []
    for _, column in source.drop(columns="y").items():
        is_number = column.dtype.kind in "iuf"
        side = column > column.quantile(0.6) if is_number else column == column.mode()[0]
        if 0.25 <= side.mean() <= 0.55:
            sides.append(side.to_numpy(dtype=bool))
    return sides[rng.integers(len(sides))]


def _labels(y: pd.Series, rows: Bools, kind: str, harm: str, rng: np.random.Generator) -> pd.Series:
    if harm.endswith("shuffled"):
        order = np.arange(len(y))
        order[rows] = rng.permutation(order[rows])
        return y.iloc[order].set_axis(y.index)
    if kind == "class":
        names = np.sort(y.unique())
        return y.mask(rows, y.map(dict(zip(names, np.roll(names, -1), strict=True))))
    if harm == "scattered":
        return y + rows * rng.choice([-2.5, 2.5], len(y)) * y.std()
    return y.astype(np.float64).mask(rows, 2 * y[rows].mean() - y)


def _most_telling(source: pd.DataFrame, kind: str) -> str:
    """The graded column that follows the label best."""
    y = source["y"] if kind == "number" else source["y"] == source["y"].mode()[0]
    numbers = source.drop(columns="y").select_dtypes("number")
    ranks = numbers.loc[:, numbers.nunique() > 2].rank()
    return str(ranks.corrwith(y.rank()).abs().idxmax())

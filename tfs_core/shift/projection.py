"""Both domains on one plane, for the eye only: nothing is learned from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from tfs_core.arrays import Floats, Ints
from tfs_core.domains.domains import Domains
from tfs_core.errors import check_count
from tfs_core.problem.preparation import one_hot, prepare
from tfs_core.randomness import stream
from tfs_core.result import Result, traced

_MOST_CELLS = 2_000_000
# In standard deviations: further out, one feature would take an axis for itself.
_FURTHEST = 8.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Projection(Result):
    kind = "projection"

    table: pd.DataFrame
    """A row per point: `domain` ("source" or "target"), `position` in that domain's table,
    `label` (the class or band as text; a gap if it has none), `x` and `y`."""
    explained: list[float]
    """Each axis's share of the variance."""
    leading: list[list[str]]
    """The features that weigh most on each axis."""

    @property
    def summary(self) -> str:
        return f"The two axes show {sum(self.explained):.0%} of the variation."


@traced
def project(
    d: Domains, features: Sequence[str] | None = None, max_rows: int = 3000, seed: int = 0
) -> Projection:
    """The first two principal components of up to `max_rows` rows a domain.

    A feature is scaled by its spread in the domain where that is wider, so a shift stays in view.
    Each domain weighs the same, however many rows it has.
    """
    return _project(d, features, max_rows, seed)[0]


def source_places(
    d: Domains, features: Sequence[str] | None = None, max_rows: int = 3000, seed: int = 0
) -> pd.DataFrame:
    """The `x` and `y` of every usable source row on the plane of `project`, by position."""
    place = _project(d, features, max_rows, seed)[1]
    source = d.problem.with_features(d.problem.feature_indices(features)).source
    # In pieces, as categories spread over many columns.
    pieces = [place(source.X[start : start + 2000]) for start in range(0, len(source), 2000)]
    return pd.DataFrame(np.vstack(pieces), source.positions, ["x", "y"])


def _project(
    d: Domains, features: Sequence[str] | None, max_rows: int, seed: int
) -> tuple[Projection, Callable[[Floats], Floats]]:
    """Also the means to place further encoded rows."""
    check_count("max_rows", max_rows)
    problem = d.problem.with_features(d.problem.feature_indices(features))
    most = min(max_rows, max(100, _MOST_CELLS // int(np.maximum(problem.schema.levels, 1).sum())))
    shown = _sample(len(problem.source), most, stream(seed, "projection", "source"))
    prepared, preparation = prepare(problem.with_source(shown))

    unlabelled = np.setdiff1d(np.arange(len(d.target)), problem.target.positions)
    rows = _sample(len(d.target), most, stream(seed, "projection", "target"))
    strata, y = problem.outcome.strata, np.concatenate([problem.target.y, problem.source.y])
    X_target = prepared.whole_target[rows]
    y_target = np.concatenate([strata(prepared.target.y, y), np.full(len(unlabelled), -1)])[rows]
    positions = np.concatenate([prepared.target.positions, unlabelled])[rows]

    sizes, levels = [len(shown), len(rows)], prepared.schema.levels
    spread = np.where(levels == 0, np.maximum(1, prepared.source.X.std(axis=0)), 1)

    def spread_out(ready: Floats) -> Floats:
        return one_hot(ready / spread, levels).clip(-_FURTHEST, _FURTHEST)

    X = spread_out(np.vstack([prepared.source.X, X_target]))
    weights = np.repeat(0.5 / np.array(sizes), sizes)
    centre = weights @ X
    points, axes, explained = _principal_plane(X - centre, weights)

    names = np.array([*map(str, problem.outcome.stratum_names(y)), None], dtype=object)
    table = pd.DataFrame(
        {
            "domain": np.repeat(["source", "target"], sizes),
            "position": np.concatenate([prepared.source.positions, positions]),
            "label": names[np.concatenate([strata(prepared.source.y, y), y_target])],
            "x": points[:, 0],
            "y": points[:, 1],
        }
    )
    owners = np.repeat(np.arange(len(levels)), np.maximum(levels, 1))
    totals = {"source": len(problem.source), "target": len(d.target)}
    projection = Projection(
        settings={
            "features": None if features is None else list(problem.features),
            "max_rows": max_rows,
            "seed": seed,
        },
        notes=[
            f"The projection shows a random {size:,} of the {total:,} {domain} rows."
            for size, (domain, total) in zip(sizes, totals.items(), strict=True)
            if size < total
        ],
        table=table,
        explained=explained.tolist(),
        leading=[
            problem.feature_names(_leading(np.bincount(owners, axis**2).astype(float)))
            for axis in axes
        ],
    )
    return projection, lambda encoded: (spread_out(preparation.apply(encoded)) - centre) @ axes.T


def _sample(n_rows: int, most: int, rng: np.random.Generator) -> Ints:
    return np.sort(rng.choice(n_rows, min(most, n_rows), replace=False))


def _principal_plane(centred: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Points, axes and shares of variance. An axis that the data lacks is all 0."""
    scaled = centred * np.sqrt(weights)[:, None]
    wide = centred.shape[1] > len(centred)
    gram = scaled @ scaled.T if wide else scaled.T @ scaled
    values, vectors = eigh(gram, subset_by_index=(max(0, len(gram) - 2), len(gram) - 1))

    axes, explained = np.zeros((2, centred.shape[1])), np.zeros(2)
    for index, (value, vector) in enumerate(zip(values[::-1], vectors.T[::-1], strict=True)):
        if value > 1e-12:
            axis = vector @ scaled / np.sqrt(value) if wide else vector
            axes[index] = axis * np.sign(axis[np.abs(axis).argmax()])
            explained[index] = value / np.trace(gram)
    return centred @ axes.T, axes, explained


def _leading(shares: Floats) -> Ints:
    """Up to two features, each with at least a fifth of an axis."""
    first = np.argsort(-shares, kind="stable")[:2]
    return first[shares[first] >= 0.2]

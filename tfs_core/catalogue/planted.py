"""Domains with a planted difference, and the truth about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains
from tfs_core.errors import InputError, check_count, check_share
from tfs_core.randomness import stream


@dataclass(frozen=True, eq=False)
class Truth:
    """What was planted."""

    conforming: Bools
    """Per source row: whether it still carries the label of the class that it was drawn from."""
    informative: tuple[str, ...]
    """The features that tell the target's classes apart."""
    shifted: tuple[str, ...]
    """The features whose values were moved in the source."""
    mirrored: tuple[str, ...]
    """The features whose meaning is flipped in the source."""


class Planted(NamedTuple):
    domains: Domains
    truth: Truth


def make_planted(
    n_source: int = 400,
    n_target: int = 60,
    *,
    n_features: int = 8,
    n_informative: int | None = None,
    n_classes: int = 2,
    separation: float = 1.0,
    balance: Sequence[float] | None = None,
    source_balance: Sequence[float] | None = None,
    flipped_labels: float = 0.0,
    shuffled_labels: float = 0.0,
    shifted_features: int = 0,
    shift: float = 2.0,
    mirrored_features: int = 0,
    seed: int = 0,
) -> Planted:
    """Draw Gaussian classes 0, 1, ... in column `y`, then spoil the source as the dials say.

    Features `x1`, `x2`, ... have unit spread. No dial of the source alters the target.

    Parameters
    ----------
    n_source, n_target, n_features, n_classes : int
        How many of each.
    n_informative : int, optional
        How many of the first features tell the classes apart: by default half, and at most 4.
    separation : float
        How far apart neighbouring classes lie on each of those.
    balance, source_balance : list of float, optional
        A weight for each class, in both domains or in the source alone.
    flipped_labels, shuffled_labels : float
        The share of source rows whose label is wrong, or drawn at random.
    mirrored_features : int
        How many of the first features change sign in the source.
    shifted_features : int
        How many of the next move by `shift` there.
    shift : float
    seed : int
        Picks the rows, never the population.

    Returns
    -------
    Planted
        The `domains`, and the `truth` about them.

    Examples
    --------
    >>> domains, truth = make_planted(100, 20, flipped_labels=0.3, shifted_features=1)
    >>> int(truth.conforming.sum()), truth.shifted
    (70, ('x1',))
    """
    check_count("n_features", n_features)
    check_count("n_classes", n_classes, least=2)
    check_count("n_source", n_source)
    check_count("n_target", n_target, least=n_classes)
    check_share("flipped_labels", flipped_labels)
    check_share("shuffled_labels", shuffled_labels)
    check_count("shifted_features", shifted_features, least=0)
    check_count("mirrored_features", mirrored_features, least=0)
    if n_informative is None:
        n_informative = min(4, (n_features + 1) // 2)
    check_count("n_informative", n_informative, least=0)
    for name, value in {"separation": separation, "shift": shift}.items():
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise InputError(f"{name} must be a finite number, not {value!r}.")
    if max(n_informative, mirrored_features + shifted_features) > n_features:
        raise InputError(
            f"There are only {n_features} features: ask for fewer informative ones, or for fewer "
            "that are mirrored or shifted."
        )

    means = _class_means(n_classes, n_features, n_informative) * separation
    X_target, y_target = _draw(n_target, means, balance, stream(seed, "planted target"))
    source_balance = balance if source_balance is None else source_balance
    X_source, y_true = _draw(n_source, means, source_balance, stream(seed, "planted source"))

    mirrored = slice(mirrored_features)
    shifted = slice(mirrored_features, mirrored_features + shifted_features)
    X_source[:, mirrored] *= -1
    X_source[:, shifted] += shift
    y_source = _spoil(y_true, n_classes, flipped_labels, shuffled_labels, seed)

    names = tuple(f"x{number}" for number in range(1, n_features + 1))
    domains = Domains(
        pd.DataFrame(X_source, columns=names).assign(y=y_source),
        pd.DataFrame(X_target, columns=names).assign(y=y_target),
        label="y",
    )
    truth = Truth(y_source == y_true, names[:n_informative], names[shifted], names[mirrored])
    return Planted(domains, truth)


def _class_means(n_classes: int, n_features: int, n_informative: int) -> Floats:
    """Evenly spaced around 0, so that mirroring keeps a balanced feature's histogram."""
    places = np.arange(n_classes) - (n_classes - 1) / 2
    means = np.zeros((n_classes, n_features))
    for feature in range(n_informative):
        means[:, feature] = np.roll(places, feature)
    return means


def _draw(
    n_rows: int, means: Floats, balance: Sequence[float] | None, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Rows whose class counts follow `balance` as closely as whole numbers can."""
    weights = np.ones(len(means)) if balance is None else np.asarray(balance)
    numbers = weights.dtype.kind in "iuf" and weights.shape == (len(means),)
    if not (numbers and np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError(
            f"A class balance needs {len(means)} weights, one a class, none negative and not all "
            f"0, not {balance!r}."
        )
    ends = np.round(np.cumsum(weights) / weights.sum() * n_rows).astype(np.int64)
    y = rng.permutation(np.repeat(np.arange(len(means)), np.diff(ends, prepend=0)))
    return means[y] + rng.standard_normal((n_rows, means.shape[1])), y


def _spoil(y_true: Ints, n_classes: int, flipped: float, shuffled: float, seed: int) -> Ints:
    y = y_true.copy()
    rows = stream(seed, "planted flips").permutation(len(y))[: round(flipped * len(y))]
    y[rows] = (y[rows] + 1) % n_classes
    rng = stream(seed, "planted shuffle")
    rows = rng.permutation(len(y))[: round(shuffled * len(y))]
    y[rows] = rng.permutation(y[rows])
    return y

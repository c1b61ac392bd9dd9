"""Each feature's effect in the source and in the target, and whether the labels tell them apart.

An effect is a correlation with the label, one feature at a time: few labels cannot say what a
feature adds to all the others.
"""

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, norm, t

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.borrowing.basis import Scale
from tfs_core.borrowing.likelihoods import class_of_column
from tfs_core.borrowing.ridges import standardised
from tfs_core.borrowing.source_models import SourceFits
from tfs_core.problem.problem import Problem
from tfs_core.result import ERROR_RATE

COLUMNS = ["source", "target", "low", "high", "q", "differs", "effect", "contrast"]
_NEARLY_ONE = 1 - 1e-6
# Many rows can prove a correlation, or a difference between two, that is too small to matter.
_SLIGHT = 0.1


def feature_effects(
    problem: Problem, fits: SourceFits, design: Floats, labels: Floats
) -> pd.DataFrame:
    """`design` and `labels` are the target's, centred. The strongest source effect comes first."""
    source, scales, groups = fits.together, fits.basis.scales, problem.target.groups
    owner = np.repeat(np.arange(len(scales)), [scale.width for scale in scales])
    sides = [
        (standardised(rows[:, : len(owner)]), standardised(y))
        for rows, y in ((source.design, source.labels), (design, labels))
    ]
    # A category, or several classes, offer many contrasts. The one that stands for the feature is
    # chosen on all rows together, which favours no difference between the domains.
    strength = np.abs(sum(x.T @ y for x, y in sides)).round(6)
    chosen = pd.Series(strength.max(axis=1))[::-1].groupby(owner[::-1]).idxmax().to_numpy()
    features, versus = owner[chosen], strength.argmax(axis=1)[chosen]
    contrasts = np.bincount(owner)[features] * labels.shape[1]

    columns = chosen - np.searchsorted(owner, features)
    of_gaps = np.array([_marks_gap(scales[f], c) for f, c in zip(features, columns, strict=True)])
    values = problem.target.X[:, features]
    x = design[:, chosen]
    # On the source's scale, a number that lies beyond the source's range would be flat.
    for place in np.flatnonzero(~of_gaps & (problem.schema.levels[features] == 0)):
        own = Scale.of(values[:, place], is_category=False)
        x[:, place] = 0 if own.ranks is None else own.columns(values[:, place])[:, 0]

    # A gap says nothing of an effect, and would thin it on the side that has more of them.
    known = [~np.isnan(X) | of_gaps for X in (fits.problem.source.X[:, features], values)]
    theirs, their_error = _fisher_z(
        source.design[:, chosen], source.labels[:, versus], known[0], source.groups
    )
    ours, our_error = _fisher_z(x, labels[:, versus], known[1], groups)
    # Few rows can miss the rare ones that carry an effect, and so understate their own error.
    their_rows, our_rows = (np.maximum(rows.sum(axis=0), 1) for rows in known)
    our_error = np.maximum(
        our_error, np.nan_to_num(their_error, posinf=0) * np.sqrt(their_rows / our_rows)
    )
    errors = t(max(problem.target.n_groups - 3, 1))
    q = false_discovery_control(
        2 * errors.sf(np.abs(ours - theirs) / np.hypot(our_error, their_error))
    )
    taught = _found(2 * contrasts * norm.sf(np.abs(theirs) / their_error))
    along = np.sign(theirs) * ours / our_error
    carried = np.zeros(len(q), dtype=bool)
    carried[taught] = _found(errors.sf(along[taught]))
    differs = (q < ERROR_RATE) & (np.abs(np.tanh(ours) - np.tanh(theirs)) >= _SLIGHT)
    clear = taught & (np.minimum(np.abs(ours), np.abs(theirs)) >= _SLIGHT)
    reverses = differs & clear & (errors.cdf(along) < ERROR_RATE / 2)
    margin = errors.isf(ERROR_RATE / 2) * our_error

    table = pd.DataFrame(
        {
            "source": np.tanh(theirs),
            "target": np.where(np.isinf(our_error), np.nan, np.tanh(ours)),
            "low": np.tanh(ours - margin),
            "high": np.tanh(ours + margin),
            "q": q,
            "effect": np.select(
                [reverses, differs, carried], ["reverses", "differs", "carries over"], "unclear"
            ),
            "contrast": [
                _contrast(problem, fits, *place)
                for place in zip(features, columns, versus, strict=True)
            ],
        },
        problem.feature_names(features),
    ).reindex(pd.Index(problem.features, name="feature"))
    table = table.fillna({"effect": "unclear", "contrast": "constant in the source"})
    table = table.assign(differs=table["effect"].isin(["differs", "reverses"]))[COLUMNS]
    return table.sort_values("source", key=np.abs, ascending=False, kind="stable")


def _fisher_z(x: Floats, y: Floats, known: Bools, groups: Ints) -> tuple[Floats, Floats]:
    """Of each column's correlation, with an error that allows for groups and for skewed values.

    The error is infinite where a side is constant, or the rows are too few.
    """
    x, y, rows = standardised(x, known), standardised(y, known), np.maximum(known.sum(axis=0), 1)
    r = np.clip(np.sum(x * y, axis=0) / rows, -_NEARLY_ONE, _NEARLY_ONE)
    influence = (x * y - r * (x**2 + y**2) / 2) / (1 - r**2) / rows
    by_group = pd.DataFrame(influence).groupby(groups).sum().to_numpy()
    error = np.maximum(np.linalg.norm(by_group, axis=0), 1 / np.sqrt(np.maximum(rows - 3, 1)))
    return np.arctanh(r), np.where(x.any(axis=0) & y.any(axis=0) & (rows > 3), error, np.inf)


def _marks_gap(scale: Scale, column: int) -> bool:
    return scale.marks_gaps and column == scale.width - 1


def _found(p: Floats) -> Bools:
    return false_discovery_control(np.minimum(p, 1)) < ERROR_RATE


def _contrast(problem: Problem, fits: SourceFits, feature: int, column: int, versus: int) -> str:
    """What a positive effect means: `red → yes`."""
    scale = fits.basis.scales[feature]
    if _marks_gap(scale, column):
        cause = "missing"
    elif scale.ranks is None and problem.schema.columns is not None:
        cause = problem.schema.columns[feature].categories[int(scale.values[column])]
    else:
        cause = "higher"
    return f"{cause} → {class_of_column(problem.outcome, versus) if problem.classes else 'higher'}"

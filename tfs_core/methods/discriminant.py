"""A learner on Fisher's discriminant axes, which both domains estimate together."""

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.protocol import Learner, Model
from tfs_core.methods.alignment import Columns
from tfs_core.problem.problem import Prepared


@dataclass(frozen=True, eq=False)
class ProjectedModel:
    model: Model
    columns: Columns
    centre: Floats
    axes: Floats

    def predict_proba(self, X: Floats) -> Floats:
        # Unlike a matrix product, this gives a row the same last bits in any company.
        cells = self.columns.read(X) - self.centre
        return self.model.predict_proba(np.einsum("ij,jk->ik", cells, self.axes))


def fit_projected(prepared: Prepared, learner: Learner, columns: Columns, ridge: float) -> Model:
    """The learner on target and source together, in the discriminant axes of `columns`."""
    rows = prepared.target.joined(prepared.source)
    cells = columns.read(rows.X)
    centre = cells.mean(axis=0)
    cells -= centre
    # A source in far larger units would leave the ridge without effect.
    scale = np.maximum(cells.std(axis=0), 1)
    axes = discriminant_axes(cells / scale, rows.y, ridge) / scale[:, None]
    Z = np.einsum("ij,jk->ik", cells, axes)
    # One scale for all axes keeps their geometry.
    size = float(np.sqrt(np.mean(Z**2))) or 1.0
    schema = prepared.schema.of_components(Z.shape[1])
    return ProjectedModel(learner.fit(Z / size, rows.y, schema), columns, centre, axes / size)


def discriminant_axes(X: Floats, y: Ints, ridge: float) -> Floats:
    """The eigenvectors A of B a = λ (W + ridge·I) a with λ > 0, scaled to Aᵀ(W + ridge·I)A = I.

    B and W are the covariances of the centred `X` between and within classes. B has the rank of
    the classes, so the eigenproblem is only that large. Without any such axis, one of zeros.
    """
    members = (y == np.unique(y)[:, None]).astype(np.float64)
    between = members @ X / np.sqrt(members.sum(axis=1, keepdims=True) * len(y))
    within = X.T @ X / len(y) - between.T @ between + ridge * np.eye(X.shape[1])
    directions = np.linalg.solve(within, between.T)
    values, vectors = np.linalg.eigh(between @ directions)
    real = values > 1e-9
    if not real.any():
        return np.zeros((X.shape[1], 1))
    return directions @ vectors[:, real] / np.sqrt(values[real])

"""What the algorithms ask of a classifier or a regressor.

Rows arrive prepared (`problem.preparation`): numbers standardised, categories as codes, and gaps
only for a learner that `takes_gaps`. Scores have `schema.width` columns: a classifier's one for
every class, seen in training or not, which sum to 1; a regressor's one, the predicted number.
"""

from typing import Protocol

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.problem.problem import Schema


class Model(Protocol):
    """A fitted learner. It can be pickled. Its one method has this name for numbers too."""

    def predict_proba(self, X: Floats) -> Floats: ...


class Session(Protocol):
    """A learner tied to one table, to be asked many times about subsets of it.

    `features`, `rows`, `train` and `test` are ascending indices into that table. A session may keep
    whatever speeds up the next question, but the answer never depends on the earlier ones.
    It serves one thread.
    """

    def predict(self, features: Ints, train: Ints, test: Ints) -> Floats:
        """Scores (test, width) from the model of `train`."""

    def leave_one_out(self, features: Ints, rows: Ints, groups: Ints) -> Floats:
        """Scores (rows, width), each from the model of those `rows` outside its group."""

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        """Out-of-fold scores (repeats, rows, width), for `folds` of shape (repeats, rows)."""


class Learner(Protocol):
    """A way to make models. It holds settings only, and can be pickled."""

    @property
    def takes_gaps(self) -> bool: ...

    def fit(self, X: Floats, y: Labels, schema: Schema, weights: Floats | None = None) -> Model:
        """Only the ratios of `weights` matter: the learner scales them to mean 1."""

    def session(self, X: Floats, y: Labels, schema: Schema) -> Session: ...

"""Compiling the kernels before the first visitor needs them."""

import logging
import os

import numpy as np

from tfs_core.data.problem import Schema
from tfs_core.randomness import stream


def warm_up() -> None:
    if os.environ.get("TFS_WARM_UP") == "0":
        return
    try:
        _warm_learners()
    except Exception:
        logging.getLogger(__name__).exception("Warming up failed")


def _warm_learners() -> None:
    from tfs_core.learners.registry import LEARNERS, get_learner

    rows, features = np.arange(40), np.arange(3)
    X, y, schema = stream(0, "warm-up").normal(size=(40, 3)), rows % 2, Schema(0 * features, 2)
    for name in LEARNERS:
        session = get_learner(name).session(X, y, schema)
        session.leave_one_out(features, rows, rows)
        session.predict(features, rows[:30], rows[30:])
        session.cross_validate(features, rows, (rows % 5)[None])

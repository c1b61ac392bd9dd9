from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.j48 import Dataset, has_j48, run_j48
from tests.needs import need

TASKS = ("landmine", "wine", "heart", "student1", "student2")


@pytest.fixture(scope="module")
def scores(data_dir):
    """Ours and J48's held-out scores, by case."""
    need(has_j48(), "Debian's weka and a JDK are not installed")
    datasets = {task: Dataset.of(task) for task in TASKS}
    students, mines = datasets["student2"], datasets["landmine"]
    gaps = np.random.default_rng(0).random(students.X.shape) < 0.2
    datasets["student2 with gaps"] = replace(students, X=np.where(gaps, np.nan, students.X))
    datasets["landmine, spread out"] = mines.spread_out()
    answers = run_j48(list(datasets.values()))
    return {
        name: (dataset.our_scores(), theirs)
        for (name, dataset), (theirs, _) in zip(datasets.items(), answers, strict=True)
    }


@pytest.mark.parametrize("task", TASKS)
def test_the_same_class_for_at_least_95_percent_of_held_out_rows(scores, task):
    ours, theirs = scores[task]
    assert np.mean(ours.argmax(axis=1) == theirs.argmax(axis=1)) >= 0.95


@pytest.mark.parametrize("case", [*TASKS[1:], "student2 with gaps", "landmine, spread out"])
def test_the_very_same_scores_where_no_two_values_nearly_tie(scores, case):
    # J48 never cuts between values less than 1e-5 apart. We do, so that units do not matter.
    assert_allclose(*scores[case], atol=1e-6)

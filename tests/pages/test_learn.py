"""Each lesson draws, and what it tells the class to expect is what the core computes."""

import numpy as np
import pytest

from pages.lessons import (
    cut,
    flattery,
    measures,
    mmd,
    more_data,
    p_value,
    placebo,
    sticky,
    together,
)
from pages.lessons.catalogue import LESSONS
from tests.pages.harness import charts, open_page, words, workspace_of
from tfs_core import complexity, set_p_value

seeds = pytest.mark.parametrize("seed", [0, 1, 2])


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_opens_by_its_address_and_marks_a_prediction(name):
    lesson, app = LESSONS[name], open_page("learn", lesson=name)
    assert app.title[0].value == lesson.title
    assert charts(app)
    assert lesson.prediction.why not in words(app)
    app.radio[0].set_value(lesson.prediction.right).run()
    assert f"Right.**] {lesson.prediction.why}" in words(app)


def test_the_papers_six_numbers():
    app = open_page("learn", lesson="p-value")
    assert "**8 of 10** sets" in words(app)
    assert "**0.80**" in words(app)
    app = open_page("learn", lesson="p-value", tested=3, s1=7, s2=8, s3=20)
    assert "**1 of 20** sets" in words(app)
    assert "**0.05**" in words(app)


def test_counting_subsets_with_ties_gives_the_cores_p_value():
    target, tested = [2, 2, 5], [2, 5]
    sums = np.array([total for total, _ in p_value.subsets(target, tested)])
    assert np.mean(sums >= 7) == set_p_value(target, tested) == 0.7


def test_a_turned_source_helps_few_labels_and_hurts_many():
    assert more_data.learning_curve(90, 10, 0)[-1] < 0.6
    few, many = (more_data.learning_curve(30, labels, 0) for labels in (6, 60))
    assert few[-1] > few[0]
    assert many[-1] < many[0]


@seeds
def test_a_strict_cut_leaves_the_rows_far_from_the_boundary(seed):
    made = cut.cut(60, 0.8, "nb", seed)
    depth = np.abs(made.problem.source.X @ [1, -1])
    assert depth[made.kept].mean() > 1.3 * depth.mean()
    assert cut.cut(100, 0.5, "nb", seed).kept.any()


@seeds
def test_the_rows_kept_depend_on_the_features(seed):
    found = together.cuts(seed)[1]
    assert found["x2", "x3"][0].sum() > 2 * found["x1", "x2", "x3"][0].sum()
    kept, score = found["x3",]
    assert kept.mean() > 0.5
    assert score < 0.55


def test_mmd_misses_a_flipped_meaning_unless_it_looks_within_classes():
    flipped = mmd.tested("meaning", 300, 0)[1]
    assert flipped["class_q"] < 0.05 < flipped["p"]
    assert mmd.tested("spread", 300, 0)[1]["p"] < 0.05 < mmd.tested("spread", 10, 0)[1]["p"]


@seeds
def test_only_f2_sees_a_second_feature_and_f1_best_bears_a_stray_row(seed):
    def three(*cloud):
        return np.array([complexity(*measures.clouds(*cloud, seed), m) for m in measures.NAMES])

    assert np.isclose(three(3, 0, False), three(3, 2, False)).tolist() == [True, False, True]
    assert np.argmin(three(6, 0, True) - three(6, 0, False)) == 0


@seeds
def test_a_sticky_swarm_settles_sooner(seed):
    assert sticky.flight(100, seed)[14].diversity < sticky.flight(1, seed)[14].diversity


def test_on_noise_the_search_score_flatters_and_the_nested_test_does_not():
    found = [flattery.scores("none", 60, seed) for seed in range(5)]
    assert all(scores.search[-1] > scores.fresh[-1] + 0.05 for scores in found)
    assert np.mean([scores.nested for scores in found]) == pytest.approx(0.5, abs=0.08)


def test_the_playground_becomes_the_current_data():
    app = open_page("learn", lesson="playground", n_source=150, n_target=200, mirrored_features=2)
    assert "only within a class" in words(app)
    app.button(key="use_playground").click().run()
    space = workspace_of(app)
    assert len(space.own.source) == 150
    assert space.truths[space.own.digest].mirrored == ("x1", "x2")
    assert app.selectbox(key="task").value == "own"


def test_the_glossary_can_be_searched():
    app = open_page("learn", lesson="glossary").text_input(key="term").set_value("hochberg").run()
    assert "**q-value**" in words(app)
    assert "**Seed**" not in words(app)


def test_a_blend_of_trees_gains_from_a_shuffled_source_and_no_more_than_from_a_placebo():
    alone, with_placebo, shuffled = placebo.scores(100, 0)
    assert shuffled - alone > 0.05
    assert abs(shuffled - with_placebo) < 0.03

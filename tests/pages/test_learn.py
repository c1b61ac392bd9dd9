"""Each lesson draws, and what it tells the class to expect is what the core computes."""

import numpy as np
import pytest

from pages.lessons import (
    cut,
    flattery,
    frame,
    measures,
    mmd,
    more_data,
    p_value,
    placebo,
    playground,
    seams,
    sticky,
    together,
)
from pages.lessons.catalogue import LESSONS
from pages.server.workspace import POOL, Workspace
from tests.pages.harness import charts, data_menu, open_page, words, workspace_of
from tfs_core import find_conflicts, set_p_value
from tfs_core.catalogue import make_planted

seeds = pytest.mark.parametrize("seed", [0, 1, 2])
ONCE_TRIED = {
    "more-data": "The source **hurts**",
    "p-value": "**10 of 20** sets",
    "cut": "of 200** rows, which raises the AUC",
    "together": "**better than** the target alone",
    "mmd": "finds **no difference** (p = 1.000). Class by class it finds **a difference**",
    "complexity": "but not **F1** and **F3**",
    "swarm": "The best so far is **x3, x4, x5",
    "search-score": "The search score is **0.2",
    "placebo": "That leaves **+0.00** for the source",
    "seams": "of the swapped rows and",
}


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_opens_by_its_address_and_trying_a_prediction_bears_it_out(name):
    lesson, app = LESSONS[name], open_page("learn", lesson=name)
    assert app.title[0].value == lesson.title
    assert charts(app)
    app.radio[0].set_value(lesson.prediction.right).run()
    assert lesson.prediction.why not in words(app)
    app.button(key="try").click().run()
    assert f"Right.**] {lesson.prediction.why}" in words(app)
    assert ONCE_TRIED[name] in words(app)


def test_trying_a_wrong_prediction_says_so_and_undoes_other_settings():
    app = open_page("learn", lesson="p-value", t1=19)
    app.radio[0].set_value("It rises").run().button(key="try").click().run()
    assert "No.**]" in words(app)
    assert ONCE_TRIED["p-value"] in words(app)


@seeds
def test_pass_keeps_many_swapped_rows_that_the_search_leaves_out(seed):
    wrong, by_pass, by_search = seams.dropped(200, seed)
    assert by_pass[wrong].mean() < 0.75
    assert (by_search == wrong).mean() > 0.95
    kept = find_conflicts(seams.spoiled(200, seed)[0], seed).kept
    assert np.flatnonzero(~by_search).tolist() == kept.tolist()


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


@seeds
def test_a_turned_source_helps_few_labels_and_hurts_many(seed):
    assert more_data.learning_curve(90, 10, seed)[-1] < 0.56
    few, many = (more_data.learning_curve(30, labels, seed) for labels in (6, 60))
    assert few[-1] > few[0] + 0.02
    assert many[-1] < many[0] - 0.01


def test_the_first_lesson_draws_the_rows_that_it_speaks_of():
    rows, curve, _ = more_data.figures(0, 10, 0)
    assert sum(len(t.x) for t in rows.data if t.legendgroup == "source") == curve.data[1].x[-1]


@seeds
def test_the_cut_mends_the_model_and_a_strict_one_leaves_the_rows_far_from_the_boundary(seed):
    before, after, _ = cut.figures(cut.cut(60, 0.5, seed))[2]
    assert after > before + 0.03
    made = cut.cut(60, 0.8, seed)
    depth = np.abs(made.problem.source.X @ [1, -1])
    assert depth[made.kept].mean() > 1.2 * depth.mean()
    assert cut.cut(100, 0.5, seed).kept.any()


@seeds
def test_without_the_reversed_feature_more_rows_conform_and_the_source_helps(seed):
    every, sound, noise = (
        together.cuts(chosen, seed) for chosen in (("x1", "x2", "x3"), ("x2", "x3"), ("x3",))
    )
    assert sound.share_kept > every.share_kept + 0.15
    alone, cut_first, cut_again = sound.scores.mean(axis=0)
    assert every.scores[:, 2].mean() < alone < cut_first < cut_again
    assert noise.share_kept > 0.9
    assert noise.scores[:, 2].mean() < 0.55


@seeds
def test_mmd_misses_a_flipped_meaning_unless_it_looks_within_classes(seed):
    flipped = mmd.tested("meaning", 300, seed)[1]
    assert flipped["class_q"] < 0.05 < flipped["p"]
    many, few = (mmd.tested("spread", rows, seed)[1]["p"] for rows in (300, 10))
    assert many < 0.05 < few


@seeds
def test_only_f2_sees_a_second_feature_and_f1_best_bears_a_stray_row(seed):
    def three(*cloud):
        return np.array(measures.measured(*cloud, seed))

    assert np.isclose(three(3, 0, False), three(3, 2, False)).tolist() == [True, False, True]
    clean, strayed = three(4, 0, False), three(4, 0, True)
    assert ((strayed - clean) < 0.03).tolist() == [True, False, False]
    assert ((strayed / clean) < 1.2).tolist() == [True, False, False]


@seeds
def test_a_sticky_swarm_settles_sooner_and_finds_the_sound_features(seed):
    stuck, loose = (sticky.flight(life, seed) for life in (100, 1))
    assert stuck[9].diversity < sticky.SETTLED < loose[9].diversity
    last = sticky.flight(40, seed)[-1]
    assert last.best[:5].tolist() == [False, False, True, True, True]
    agreeing = last.flip_chance[last.flip_chance < 0.4]
    assert 0.05 < agreeing.max() < 0.12


@seeds
def test_on_noise_the_search_score_flatters_and_the_held_out_test_does_not(seed):
    few, many = (flattery.scores("none", rows, seed) for rows in (20, 200))
    for search, tested, truth in (few.mean(axis=0), many.mean(axis=0)):
        assert truth == pytest.approx(0.5, abs=0.02)
        assert search - truth > 2 * abs(tested - truth)
    assert few[:, 0].mean() > many[:, 0].mean()
    assert few[:, 1].std() > many[:, 1].std()


@seeds
def test_a_blend_of_trees_gains_from_a_placebo_and_more_from_the_source(seed):
    alone, with_placebo, real = placebo.scores(0, seed).mean(axis=0)
    assert with_placebo - alone > 0.05
    assert real - with_placebo > 0.02


def test_the_playground_tests_on_the_population_that_it_draws_from():
    target = make_planted(1, 4000, n_features=8, n_informative=4).domains.problem.target
    apart = target.X[target.y == 1].mean(axis=0) - target.X[target.y == 0].mean(axis=0)
    assert apart == pytest.approx(playground.POPULATION.separations, abs=0.12)


def test_the_playground_becomes_the_current_data():
    app = open_page("learn", lesson="playground", n_source=150, n_target=200, mirrored_features=2)
    assert "only within a class" in words(app.toggle(key="findings").set_value(True).run())
    app.button(key="use_playground").click().run()
    space = workspace_of(app)
    assert len(space.own.source) == 150
    assert space.data.truth.mirrored == ("x1", "x2")
    assert data_menu(app).value == "own"


def test_the_glossary_can_be_searched():
    app = open_page("learn", lesson="glossary").text_input(key="term").set_value("hochberg").run()
    assert "**q-value**" in words(app)
    assert "**Seed**" not in words(app)


MADE = []


def noted(stop, seed):
    MADE.append(stop)
    return [stop, seed]


def test_the_stops_beside_a_slider_are_made_ahead_and_only_once(monkeypatch):
    monkeypatch.setattr(frame, "_PREPARER", Workspace())
    for stop in (50, 60):
        slider = frame.Slider(stop, range(0, 101, 10))
        assert frame.at_sliders(noted, stop=slider, seed=7) == [stop, 7]
        assert all(job.ended.wait(60) for job in POOL.jobs)
    assert MADE == [50, 60, 40, 70, 30, 80]

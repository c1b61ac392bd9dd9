"""What the browser plays at each stop is what the plain figure of that stop shows."""

import base64
import json

import numpy as np
import pandas as pd
import pytest

import tfs_core as tfs
from tfs_core.conformal.recutting import recut, sweep_cut
from tfs_core.plots import conformal, cut_animations, swarm, theme
from tfs_core.plots.animation import inside
from tfs_core.shift.projection import project, source_places

THRESHOLDS = [0.0, 0.3, 0.5, 0.555, 0.8, 1.0]


@pytest.fixture(scope="module")
def d():
    planted = tfs.make_planted(120, 40, n_features=4, n_classes=3, flipped_labels=0.3).domains
    source = planted.source.assign(y=planted.source["y"].mask(planted.source.index == 5))
    return tfs.Domains({"a": source[:70], "b": source[70:]}, planted.target, "y")


def assert_same_cuts(selection, **rule):
    sweep = sweep_cut(selection, THRESHOLDS, **rule)
    for threshold, summary in zip(THRESHOLDS, sweep.summaries(), strict=True):
        quick, plain = sweep.at(threshold), recut(selection, threshold=threshold, **rule)
        assert (summary, quick.summary, quick.settings) == (*[plain.summary] * 2, plain.settings)
        np.testing.assert_array_equal(quick.kept, plain.kept)
        pd.testing.assert_frame_equal(quick.rows, plain.rows)
        pd.testing.assert_frame_equal(quick.by_class, plain.by_class)


@pytest.mark.parametrize(
    ("classifier", "rule"),
    [
        ("nb", {}),
        ("knn", {"ties": "paper", "correction": True}),
        ("knn", {"per_class": True, "correction": True}),
        ("nb", {"cut_by": "set_p"}),
    ],
)
def test_a_sweep_gives_the_cuts_that_recutting_gives(d, classifier, rule):
    assert_same_cuts(tfs.select_source(d, classifier), **rule)


@pytest.mark.parametrize("remove_offset", [False, True])
def test_so_it_does_for_a_number_with_an_offset(d, remove_offset):
    source, target = (f.assign(y=f["x1"] + 0.3 * f["x2"] ** 2) for f in (d.source, d.target))
    numbers = tfs.Domains(source.assign(y=source["y"] + 2), target, "y", outcome="number")
    assert_same_cuts(tfs.select_source(numbers), per_class=True, remove_offset=remove_offset)


@pytest.mark.parametrize("per_class", [False, True])
def test_each_frame_of_the_cut_is_the_plain_figure(d, per_class):
    selection, plane = tfs.select_source(d, per_class=per_class), project(d)
    sweep = sweep_cut(selection, THRESHOLDS)
    for name, *more in (
        ("p_curves",),
        ("cut_in_projection", plane),
        ("kept_by", "label"),
        ("kept_by", "source"),
        ("score_histograms",),
    ):
        animation = json.loads(getattr(cut_animations, name)(sweep, *more).to_json())
        for stop in (1, 4):
            plain = getattr(conformal, name)(recut(selection, threshold=THRESHOLDS[stop]), *more)
            frame, marks = animation["frames"][stop], animation.get("marks")
            if name == "p_curves":
                band = conformal.BAND_TRACE
                assert frame["data"][band]["y"] == list(plain.data[band].y)
            parts = (
                frame["data"]
                if not marks
                else [
                    {
                        column: np.compress(
                            (np.array(marks["last"]) >= stop) == kept, values
                        ).tolist()
                        for column, values in marks["columns"].items()
                    }
                    for kept in (True, False)
                ]
            )
            for trace, part in zip(plain.data[:2], parts, strict=True):
                assert part
                assert part == {column: list(trace[column]) for column in part}
            layout = plain.to_dict()["layout"]
            for drawn in ("shapes", "annotations"):
                assert frame.get("layout", {}).get(drawn) == layout.get(drawn)


def test_each_frame_of_the_replay_is_the_plain_figure(d):
    result = tfs.run_swarm(d, "f1", max_iterations=5, particles=6)
    animation = swarm.particles_animation(result)
    assert animation.stops == [1, 2, 3, 4, 5]
    for stop, frame in enumerate(animation.frames):
        for trace, part in zip(swarm.particles(result, stop).data, frame["data"], strict=True):
            assert base64.b64decode(part["z"]["bdata"]) == trace.z.tobytes(order="C")


def test_rows_that_a_projection_leaves_out_have_their_places_too(d):
    drawn = project(d, max_rows=30).table.query("domain == 'source'").set_index("position")
    places = source_places(d, max_rows=30)
    assert (len(drawn), len(places)) == (30, 119)
    np.testing.assert_allclose(places.loc[drawn.index], drawn[["x", "y"]], atol=1e-9)


def test_a_lasso_may_be_concave():
    x, y = (axis.ravel() + 0.5 for axis in np.mgrid[-1:5, -1:5])
    in_the_l = (x > 0) & (y > 0) & (((x < 4) & (y < 1)) | ((x < 1) & (y < 3)))
    np.testing.assert_array_equal(inside([0, 4, 4, 1, 1, 0], [0, 0, 1, 1, 3, 3], x, y), in_the_l)


def test_long_names_keep_the_part_in_which_they_differ():
    parts = ["systolic", "diastolic", "sodium_1", "sodium_2"]
    names = [f"patient_measurement_{part}_at_baseline_visit" for part in parts]
    assert theme.labels([*names, "<b>"], 22) == [*(f"patie…{p}…" for p in parts), "&lt;b&gt;"]
    alike = ["a" * 90, "a" * 91, "a" * 40 + "b" + "a" * 40]
    assert len(set(theme.labels(alike, 14))) == 3

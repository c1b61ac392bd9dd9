"""The diagnosis, the projection and their pictures."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from tests.domains.frames import table, with_column
from tfs_core import Domains, make_planted
from tfs_core.evaluation.diagnosis import diagnose
from tfs_core.plots.domains import balance_figure, projection_figure
from tfs_core.shift.projection import project


def found(d):
    """The differences. That a planted source is related is none."""
    lines = diagnose(d).table.query("topic != 'relevance'")
    return dict(lines.loc[lines["found"], ["topic", "feature"]].to_numpy().tolist())


@pytest.mark.parametrize(
    ("dials", "topic", "feature"),
    [
        ({"source_balance": [1, 5]}, "balance", ""),
        ({"shifted_features": 1}, "moved", "x1"),
        ({"mirrored_features": 1}, "meaning", "x1"),
    ],
)
def test_the_diagnosis_finds_what_was_planted(dials, topic, feature):
    assert found(make_planted(400, 120, **dials).domains)[topic] == feature


def test_the_diagnosis_seldom_finds_what_is_not_there():
    # Four topics at 5% each: at most 2 findings are expected in 10 draws.
    assert sum(len(found(make_planted(200, seed=seed).domains)) for seed in range(10)) <= 5


def test_the_diagnosis_sees_gaps_and_needs_no_labels():
    d = make_planted().domains
    source = d.source.assign(x5=d.source["x5"].mask(d.source.index < 200))
    unlabelled = Domains(source, d.target.drop(columns="y"))
    assert found(unlabelled) == {"gaps": "x5"}
    assert set(diagnose(unlabelled).table["topic"]) == {"relevance", "moved", "gaps"}


def test_a_stopped_diagnosis_skips_the_rows_and_says_that_it_is_unfinished():
    stopped = diagnose(make_planted(shifted_features=2).domains, progress=lambda _: True)
    assert not stopped.finished
    assert "conflict" not in set(stopped.table["topic"])


@pytest.mark.parametrize("n_features", [5, 200])
def test_the_projection_is_pca_of_the_scaled_rows(n_features):
    d = make_planted(40, 40, n_features=n_features, shifted_features=1).domains
    projection = project(d)
    frames = {"source": d.source[d.features], "target": d.target[d.features]}
    spread = np.maximum(*(frame.std(ddof=0) for frame in frames.values()))
    points = projection.table
    X = pd.DataFrame([frames[p.domain].iloc[p.position] for p in points.itertuples()]) / spread
    reference = PCA(2, svd_solver="full").fit(X)
    np.testing.assert_allclose(points[["x", "y"]].abs(), abs(reference.transform(X)), atol=1e-8)
    np.testing.assert_allclose(projection.explained, reference.explained_variance_ratio_)


def test_a_large_projection_says_that_it_is_a_sample_and_keeps_each_rows_label():
    d = Domains(table(500, 0, ("no", "yes", "other")), table(90, 1, ("no", "yes", None)))
    projection = project(d, max_rows=100)
    assert projection.notes == ["The projection shows a random 100 of the 334 source rows."]
    for domain, points in projection.table.groupby("domain"):
        labels = getattr(d, domain)["y"].iloc[points["position"]]
        assert points["label"].fillna("").tolist() == labels.fillna("").tolist()


def test_one_feature_still_has_a_plane():
    d = with_column(["x", "z"] * 10, ["x", "z"] * 10)
    assert project(d, ["a"]).explained == pytest.approx([1, 0])
    assert project(d, ["c"]).leading[0] == ["c"]


def test_the_pictures_show_every_row_and_keep_names_as_text():
    classes = ("<b>x</b>", "$y$")
    d = Domains(table(30, 0, (*classes, classes[0])), table(20, 1, classes))
    bars = balance_figure(d)
    assert [list(trace.customdata) for trace in bars.data] == [[20, 10], [10, 10]]
    for figure in (projection_figure(project(d)), projection_figure(project(d), d.classes)):
        assert sum(len(trace.x) for trace in figure.data) == 50
        assert not any("<b>" in text for trace in figure.data for text in trace.text)
    assert not any("<" in text or "$" in text for text in bars.layout.xaxis.ticktext)


def test_a_column_that_is_blank_far_more_often_in_the_target_is_a_finding():
    source, target = table(500, 0), table(200, 1)
    source.loc[:9, "b"] = target.loc[:69, "b"] = np.nan
    assert found(Domains(source, target))["gaps"] == "b"

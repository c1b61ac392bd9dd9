"""One small result of every kind, on planted data with awkward names."""

from functools import cache

import numpy as np

import tfs_core as tfs
from tfs_core.evaluation.diagnosis import diagnose
from tfs_core.evaluation.label_curve import gain_by_labels
from tfs_core.papers.stored import Reproduction, published
from tfs_core.shift.projection import project
from tfs_core.swarm.experiments import survey_swarms

NAMES = {"x1": "<b>x</b>", "x2": "*a*", "x3": "=1+1", "x4": "p", "y": "</script>'y\""}
LABEL = NAMES["y"]


@cache
def awkward_domains(source_rows=80, target_rows=40):
    """Two sources, identifiers, a row without a label on each side, and a class named `=no`."""
    planted, _ = tfs.make_planted(
        source_rows, target_rows, n_features=4, flipped_labels=0.3, shifted_features=1
    )
    frames = []
    for prefix, frame in (("S", planted.source), ("T", planted.target)):
        labels = np.where(frame["y"] == planted.classes[0], "=no", "<i>yes</i>")
        frame = frame.assign(y=labels, id=[f"{prefix}-secret-{n}" for n in range(len(frame))])
        frame.loc[3, "y"] = None
        frames.append(frame.rename(columns=NAMES))
    source, target = frames
    return tfs.Domains({"<u>a</u>": source[:50], "b": source[50:]}, target, LABEL, drop=["id"])


@cache
def every_result():
    return analyse(awkward_domains())


@cache
def number_prediction():
    """With its own domains, as no others can have this kind."""
    d = awkward_domains()
    d = d.replace(label="p", source=d.given_sources["b"])
    return d, tfs.predict(d, d.given_target[:3], "pooled", "linear", coverage=0.8)


def analyse(d):
    brief = {"max_iterations": 3, "particles": 4}
    first = d.features[-1:]
    cells = (
        published("conformal").head(2).assign(low=0.0, high=1.0, repeats=1, seconds=0.0, note="")
    )
    return {
        "relevance": tfs.relevance(d),
        "conflicts": tfs.find_conflicts(d),
        "compare": tfs.compare(d, ["pooled", "blend"], "nb", folds=3, repeats=1),
        "curve": gain_by_labels(d, "pooled", sizes=[10, 20], draws=2),
        "rank": tfs.rank_sources(d, "nb"),
        "diagnosis": diagnose(d),
        "projection": project(d),
        "shift": tfs.feature_shift(d),
        "pass": tfs.select_source(d, seed=1, threshold=0.55),
        "wrapper": tfs.run_wrapper(d, max_evaluations=6, seed=2, direction="forward", keep=first),
        "swarm": tfs.run_swarm(d, "f1", seed=3, keep=first, **brief),
        "held out": tfs.evaluate_swarm(d, "f1", **brief),
        "survey": survey_swarms(d, ["f1"], runs=2, **brief),
        "predict": tfs.predict(d, method="pooled", coverage=0.8),
        "explain": tfs.explain(d),
        "scorecard": tfs.scorecard(d),
        "next labels": tfs.next_labels(d, 1),
        "papers": Reproduction(paper="conformal", table=cells, settings={"seed": 0}),
    }

"""Projects that releases saved, and the values that every later release must find in them.

    python tests/export/released.py

saves those of a release's format; run it with that release's `tfs_core`. The files are a record of
what users have on disk, so they are never made again.
"""

import json
from pathlib import Path

import tfs_core as tfs
from tfs_core.export.upgrades import current_version
from tfs_core.papers.stored import Reproduction, published
from tfs_core.shift.projection import project

FOLDER = Path(__file__).parent
SETTINGS = {"controls": [["pass", "threshold", 0.55]]}


def noted_values(d, results):
    """What a user relies on, through the public fields. Every release must find these again."""

    def columns(frame, *names):
        return {name: frame[name].round(9).fillna(-1).tolist() for name in names}

    r = results
    return {
        "data": {
            "sources": d.source_names,
            "label": d.label,
            "features": d.features,
            "classes": d.classes,
            "first target row": list(d.target.iloc[0].to_dict().values()),
            "last source row": list(d.source.iloc[-1].to_dict().values()),
        },
        "seeds": {name: result.settings["seed"] for name, result in r.items()},
        "compare": [
            r["compare"].table["verdict"].to_dict(),
            columns(r["compare"].table, "auc", "gain", "low", "high"),
        ],
        "curve": columns(r["curve"].table, "labels", "gain"),
        "rank": [r["rank"].table["source"].tolist(), columns(r["rank"].table, "gain")],
        "diagnosis": r["diagnosis"].table["text"].tolist(),
        "projection": columns(r["projection"].table.head(3), "x", "y"),
        "shift": columns(r["shift"].table, "mmd2", "p", "q"),
        "pass": [r["pass"].kept.tolist(), columns(r["pass"].rows.head(5), "score", "p")],
        "wrapper": [
            r["wrapper"].features,
            r["wrapper"].kept.tolist(),
            columns(r["wrapper"].history, "score"),
        ],
        "swarm": [r["swarm"].features, r["swarm"].fitness, columns(r["swarm"].history, "best")],
        "held out": columns(r["held out"].table, "knn", "svm", "nb"),
        "survey": r["survey"].frequency["f1"].to_dict(),
        "predict": r["predict"].probabilities.tolist(),
        "papers": columns(r["papers"].table, "value"),
    }


def noted_numbers(d, results):
    """The same where the label is a number."""
    return {
        "data": [d.label, d.features, d.classes, len(d.source), len(d.target)],
        "pass": results["pass"].kept.tolist(),
        "predict": results["predict"].values.tolist(),
        "relevance": results["relevance"].table["gain"].tolist(),
        "compare": results["compare"].table["r2"].to_dict(),
    }


def _of_classes():
    d = tfs.load_task("penguins")
    brief, first = {"max_iterations": 3, "particles": 4}, d.features[-1:]
    d = d.replace(
        target=d.given_target.assign(sex=d.given_target["sex"].mask(lambda s: s.index < 3))
    )
    cells = published("conformal").head(2)
    cells = cells.assign(low=0.0, high=1.0, repeats=1, seconds=0.0, note="")
    return d, {
        "relevance": tfs.relevance(d),
        "compare": tfs.compare(d, ["pooled", "blend"], folds=3, repeats=1),
        "curve": tfs.gain_by_labels(d, "pooled", sizes=[10, 20], draws=2),
        "rank": tfs.rank_sources(d),
        "diagnosis": tfs.diagnose(d),
        "projection": project(d),
        "shift": tfs.feature_shift(d),
        "pass": tfs.select_source(d, seed=1, threshold=0.55, resamples=5),
        "wrapper": tfs.run_wrapper(d, max_evaluations=6, seed=2, direction="forward", keep=first),
        "swarm": tfs.run_swarm(d, "f1", seed=3, keep=first, **brief),
        "held out": tfs.evaluate_swarm(d, "f1", **brief),
        "survey": tfs.survey_swarms(d, ["f1"], runs=2, **brief),
        "predict": tfs.predict(d, method="pooled", coverage=0.8),
        "next labels": tfs.next_labels(d, 1),
        "papers": Reproduction(paper="conformal", table=cells, settings={"seed": 0}),
    }


def _of_a_number():
    d = tfs.load_task("progression")
    return d, {
        "relevance": tfs.relevance(d),
        "compare": tfs.compare(d, ["pooled", "auto"], "linear", folds=3, repeats=1),
        "shift": tfs.feature_shift(d),
        "pass": tfs.select_source(d, "linear", remove_offset=True, resamples=0),
        "predict": tfs.predict(d, d.source[:3], "pooled", "linear", coverage=0.8),
    }


if __name__ == "__main__":
    for suffix, make, note in (
        ("", _of_classes, noted_values),
        ("_number", _of_a_number, noted_numbers),
    ):
        path = FOLDER / f"version_{current_version()}{suffix}.tfs"
        assert not path.exists(), f"{path} is released"
        d, results = make()
        tfs.save_project(path, d, results, SETTINGS)
        lines = [f"{json.dumps(k)}: {json.dumps(v)}" for k, v in note(d, results).items()]
        path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")

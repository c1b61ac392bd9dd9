"""Save the version 1 fixture: `python -m tests.export.make_version_1`.

Once that format is released the file is a record of what users have on disk. Never make it again:
a later format gets a fixture of its own beside it.
"""

import json
from pathlib import Path

import tfs_core as tfs
from tests.export.analyses import awkward_domains, every_result
from tfs_core.export.schema import current_version

PROJECT = Path(__file__).with_name("version_1.tfs")
VALUES = Path(__file__).with_name("version_1.json")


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
            "first target row": d.target.iloc[0].tolist(),
            "last source row": d.source.iloc[-1].tolist(),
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


if __name__ == "__main__":
    assert current_version() == 1, "this release no longer writes version 1"
    d, results = awkward_domains(), every_result()
    tfs.save_project(PROJECT, d, results, {"controls": [["pass", "threshold", 0.55]]})
    lines = [f"{json.dumps(k)}: {json.dumps(v)}" for k, v in noted_values(d, results).items()]
    VALUES.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")

"""From users' files to a report and a project, through every library. It prints the figures."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
from sklearn.linear_model import LogisticRegression

import tfs_core as tfs
from tfs_core.export.report import make_report
from tfs_core.export.tables import write_tables


def rows(count, seed):
    rng, y = np.random.default_rng(seed), np.arange(count) % 2
    frame = pd.DataFrame(rng.normal(size=(count, 2)).round(3) + y[:, None], columns=["a", "b"])
    frame["ward"] = rng.choice(["café", "north"], count)
    return frame.mask(rng.random(frame.shape) < 0.1).assign(y=np.array(["no", "yes"])[y])


def figures(folder):
    rows(60, 0).to_csv(folder / "target.csv", index=False)
    rows(40, 1).to_csv(folder / "old.csv", index=False, sep=";", decimal=",", encoding="cp1252")
    rows(40, 2).to_excel(folder / "old.xlsx", index=False, engine="xlsxwriter")
    rows(40, 3).to_parquet(folder / "old.parquet")
    pyreadstat.write_sav(rows(40, 4), str(folder / "old.sav"))
    sources = {path.name: tfs.read_table(path).frame for path in sorted(folder.glob("old.*"))}
    d = tfs.Domains(sources, tfs.read_table(folder / "target.csv").frame, label="y")

    own = tfs.make_method("tradaboost", LogisticRegression(class_weight={"yes": 2}), rounds=3)
    settings = {"methods": ["pooled", "blend"], "folds": 3, "repeats": 1, "resume": folder / "kept"}
    tfs.compare(d, **settings)
    results = {
        "compare": tfs.compare(d, **settings),
        "shift": tfs.feature_shift(d),
        "pass": tfs.select_source(d),
    }
    tfs.save_project(folder / "study.tfs", d, results)
    saved = tfs.open_project(folder / "study.tfs").results
    assert saved["pass"].summary.split()[-1] in make_report(d, saved, rows=True)
    write_tables(folder / "kept.xlsx", d, saved["pass"])
    own.fit(d.target[d.features], d.target["y"], source=(d.source[d.features], d.source["y"]))
    return [
        *saved["compare"].table["auc"],
        *saved["shift"].table["mmd2"],
        *saved["pass"].kept.tolist(),
        *d.source.isna().sum().tolist(),
        len(tfs.read_table(folder / "kept.xlsx", sheet="kept_rows").frame),
        own.score(d.target[d.features], d.target["y"]),
    ]


if __name__ == "__main__":
    print(json.dumps(figures(Path.cwd())))

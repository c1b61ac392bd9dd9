"""Ranking many real sources from a few labels, checked on target rows that the ranking never saw.

Each target keeps a seeded sample of its labels. The other rows give each source's true gain: that
of pooling it with the sample. "Best 3" is the true gain of pooling the three ranked first.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from tfs_core import Domains, make_method, rank_sources
from tfs_core.catalogue import datasets
from tfs_core.problem.class_scores import auc
from tfs_core.problem.folds import stratified_share
from tfs_core.randomness import stream

BEST = 3


def measure(
    kind: str,
    load: Callable[[int], pd.DataFrame],
    numbers: Sequence[int],
    target: int,
    labels: int,
) -> dict[str, Any]:
    frame = load(target)
    label = frame.columns[-1]
    y = pd.factorize(frame[label])[0]
    copies = pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]
    known = stratified_share(y, copies, labels / len(frame), stream(0, "labelled rows"))
    d = Domains({str(n): load(n) for n in numbers if n != target}, frame[known], label)
    X, truth = d.encode(frame[~known]), pd.Index(d.classes).get_indexer(frame.loc[~known, label])

    def true_auc(sources: Sequence[str]) -> float:
        chosen = np.isin(d.origin[d.problem.source.positions], sources)
        model = make_method("pooled").fit_problem(d.problem.with_source(chosen))
        return auc(truth[truth >= 0], model.predict_encoded(X[truth >= 0]))

    start = time.process_time()
    table = rank_sources(d).table
    seconds = time.process_time() - start
    alone, names = true_auc([]), table["source"].tolist()
    gains = np.array([true_auc([name]) - alone for name in names])
    helps, hurts = (table["verdict"] == verdict for verdict in ("helps", "hurts"))
    return {
        "target": f"{kind} {target}",
        "labels": int(known.sum()),
        "sources": len(names),
        "ranked first": ", ".join(names[:BEST]),
        "helps (truly)": f"{helps.sum()} ({(gains[helps] > 0).sum()})",
        "hurts (truly)": f"{hurts.sum()} ({(gains[hurts] < 0).sum()})",
        "rank correlation": f"{spearmanr(table['gain'], gains).statistic:+.2f}",
        "target-only AUC": f"{alone:.3f}",
        f"best {BEST}": f"{true_auc(names[:BEST]) - alone:+.3f}",
        "all sources": f"{true_auc(names) - alone:+.3f}",
        "CPU seconds": f"{seconds:.1f}",
    }


def run(quick: bool = False) -> pd.DataFrame:
    fields, batches = datasets.LANDMINE_FIELDS, tuple(datasets.gas_batches_at_hand())
    cases = [("landmine", datasets.landmine_field, fields, n, 150) for n in (29, 1, 8, 15, 22)]
    cases += [("gas", datasets.gas_batch, batches, n, 40) for n in (2, 4, 5, 8, 9) if n in batches]
    return pd.DataFrame([measure(*case) for case in (cases[::5] if quick else cases)])

"""The user's own rows as they are handed back, with what an analysis found beside them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tfs_core.arrays import Ints
from tfs_core.domains.domains import Domains


def beside(own: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """The user's columns keep their names; one of ours gives way."""

    def free(name: str) -> str:
        return free(f"tfs_{name}") if name in own else name

    return pd.concat([own, added.rename(columns=free)], axis=1)


def source_table(d: Domains, found: pd.DataFrame) -> pd.DataFrame:
    """Every source row as it was given, then `source`, `row` and the columns of `found`.

    `row` counts from 0 through all sources, as a result's `kept` does.
    """
    added = pd.DataFrame({"source": d.origin, "row": np.arange(len(d.source))}).join(found)
    return beside(pd.concat(d.given_sources.values(), ignore_index=True), added)


def training_table(
    d: Domains, features: list[str], kept: Ints, offsets: Mapping[str, float] | None = None
) -> pd.DataFrame:
    """The labelled target rows and the `kept` source rows, matched, and less any `offsets`."""
    columns = [*features, *([] if d.group in (None, *features) else [d.group]), d.label]
    target = d.target.reindex(columns=columns).iloc[d.problem.target.positions]
    source = d.source.reindex(columns=columns).iloc[kept]
    if offsets:
        moved = d.outcome.encode(source[d.label]) - [offsets[name] for name in d.origin[kept]]
        source = source.assign(**{str(d.label): d.outcome.decode(moved)})
    rows = pd.concat([target, source], ignore_index=True)
    domain = np.repeat(["target", "source"], [len(target), len(source)])
    return beside(rows, pd.DataFrame({"domain": domain}))

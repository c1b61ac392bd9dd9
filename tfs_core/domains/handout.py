"""The user's own rows as they are handed back, with what an analysis found beside them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Ints
from tfs_core.domains.columns import applicable_options
from tfs_core.domains.domains import Domains
from tfs_core.domains.spelling import column_key
from tfs_core.files.table import replaced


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


def with_mended_source(d: Domains, kept: Bools, columns: Mapping[str, pd.Series]) -> Domains:
    """With only those source rows, and with these values in place of some columns of `d.source`.

    The values are spelled and scaled as the target's, so what once made them so is dropped.
    """
    sources, options = {}, d.options
    for name, given in d.given_sources.items():
        rows, own_names = d.origin == name, d.matched_names[name]
        mended = {
            own: columns[now].to_numpy()[rows] for own, now in own_names.items() if now in columns
        }
        if kept[rows].any():
            sources[name] = replaced(given, mended)[kept[rows]].reset_index(drop=True)
        for column in columns:
            options["rescale"].get(name, {}).pop(column, None)
        for column, edit in options["edits"].get(name, {}).items():
            if column_key(column) in map(column_key, mended):
                edit.pop("values", None)
                edit.pop("missing", None)
    options["rescale"] = {name: lines for name, lines in options["rescale"].items() if lines}
    options["edits"] = {
        name: {column: edit for column, edit in edits.items() if edit}
        for name, edits in options["edits"].items()
    }
    # Fewer rows must not change the guess.
    options["outcome"] = d.outcome.kind
    return Domains(sources, d.given_target, **applicable_options(options, sources, d.given_target))


def training_table(
    d: Domains, features: list[str], kept: Ints, offsets: Mapping[str, float] | None = None
) -> pd.DataFrame:
    """The labelled target rows and the `kept` source rows, matched, and less any `offsets`."""
    columns = [*features, *([] if d.group in (None, *features) else [d.group]), d.label]
    target = d.target.reindex(columns=columns).iloc[d.problem.target.positions]
    source = d.source.reindex(columns=columns).iloc[kept]
    if offsets:
        moved = d.outcome.encode(source[d.label]) - [offsets[name] for name in d.origin[kept]]
        source = replaced(source, {d.label: d.outcome.decode(moved)})
    rows = pd.concat([target, source], ignore_index=True)
    domain = np.repeat(["target", "source"], [len(target), len(source)])
    return beside(rows, pd.DataFrame({"domain": domain}))

"""Two domains at a glance: in a sentence, by class and by column."""

import numpy as np
import pandas as pd

from tfs_core.domains.domains import Domains
from tfs_core.wording import counted


def describe(d: Domains) -> str:
    labelled = len(d.problem.target)
    labels, aim = "", "with no label and"
    if d.label is not None:
        labels = "" if labelled == len(d.target) else f", {labelled or 'none'} labelled"
        aim = f"predicting {d.label} ({d.outcome.description}) from"
    return (
        f"From {d.source_name} ({counted(len(d.source), 'row')}) to {d.target_name} "
        f"({counted(len(d.target), 'row')}{labels}), {aim} {counted(len(d.features), 'feature')}."
    )


def class_balance(d: Domains) -> pd.DataFrame:
    """A row per class, or band of a number: its usable rows, and their share, in each domain."""
    y = d.problem.source.joined(d.problem.target).y
    table = pd.DataFrame({"label": [str(name) for name in d.outcome.stratum_names(y)]})
    parts = np.split(d.outcome.strata(y), [len(d.problem.source)])
    for domain, rows in zip(("source", "target"), parts, strict=True):
        table[f"{domain}_rows"] = np.bincount(rows, minlength=len(table))
        table[f"{domain}_share"] = table[f"{domain}_rows"] / max(1, len(rows))
    return table


def column_table(d: Domains) -> pd.DataFrame:
    """A row per column: how it is used, its share of gaps in each domain, and any warning.

    The label, the group and the columns with something to say come first.
    """
    roles = ((d.label, "label"), (d.group, "group"), (d.time, "time"))
    uses = {name: role for name, role in roles if name is not None}
    for name, count in zip(d.features, d.encoding.levels.tolist(), strict=True):
        uses[name] = f"category ({count})" if count else "number"
    uses |= dict.fromkeys(d.left_out, "left out")

    remarks = {name: [f"{why[0].upper()}{why[1:]}."] for name, why in d.left_out.items()}
    for advice in d.advice:
        if advice.column is not None:
            remarks.setdefault(advice.column, []).append(advice.text)

    names = sorted(
        uses, key=lambda name: (name not in (d.label, d.group, d.time), name not in remarks)
    )
    return pd.DataFrame(
        {
            "column": names,
            "used_as": [uses[name] for name in names],
            "missing_source": d.source.isna().mean().reindex(names, fill_value=1.0).to_numpy(),
            "missing_target": d.target.isna().mean().reindex(names, fill_value=1.0).to_numpy(),
            "remark": [" ".join(remarks.get(name, [])) for name in names],
        }
    )

"""A source and a target, matched column by column and class by class."""

from collections.abc import Mapping, Sequence

import pandas as pd

from tfs_core.data.encoding import Encoding, build_problem


class Domains:
    def __init__(
        self,
        source: pd.DataFrame | Mapping[str, pd.DataFrame],
        target: pd.DataFrame,
        label: str = "y",
        drop: Sequence[str] = (),
        categorical: Sequence[str] = (),
        group: str | None = None,
        group_duplicates: bool = True,
        target_name: str = "target",
        notes: Sequence[str] = (),
    ) -> None:
        sources = {"source": source} if isinstance(source, pd.DataFrame) else dict(source)
        self.source = pd.concat(sources.values(), ignore_index=True)
        self.source_names = list(sources)
        self.origin = pd.Index(list(sources)).repeat([len(s) for s in sources.values()]).to_numpy()
        self.target, self.label, self.group = target, label, group
        self.features = [c for c in target.columns if c not in {label, group, *drop}]
        self.classes = sorted(target[label].dropna().unique().tolist())
        self.notes, self.target_name = list(notes), target_name
        self.set_aside: dict[int, str] = {}
        text = [c for c in self.features if not pd.api.types.is_numeric_dtype(target[c])]
        self.encoding = Encoding.of([target, self.source], self.features, {*categorical, *text})
        classes = pd.Index(self.classes)
        self.problem = build_problem(
            self.encoding,
            self.classes,
            (target, classes.get_indexer(target[label])),
            (self.source, classes.get_indexer(self.source[label])),
            None if group is None else pd.concat([target[group], self.source[group]]),
            group_duplicates,
        )

"""The tables that a user takes away from a result."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd

from tfs_core.arrays import Ints
from tfs_core.borrowing.labelling import NextLabels
from tfs_core.conformal.cut import CutRule
from tfs_core.conformal.selection import Selection, cut_source
from tfs_core.conformal.wrapper import WrapperResult
from tfs_core.domains.domains import Domains
from tfs_core.domains.sheet import label_sheet
from tfs_core.errors import InputError
from tfs_core.evaluation.comparison import Comparison
from tfs_core.export.kinds import checked_results, kind_of
from tfs_core.export.spreadsheets import csv_bytes, xlsx_bytes
from tfs_core.learners.registry import is_named
from tfs_core.prediction.results import Predicted
from tfs_core.result import Result
from tfs_core.swarm.result import SwarmResult
from tfs_core.writing import is_stream, same_file, write_atomically

Tables = dict[str, Callable[[], pd.DataFrame]]
"""By name, the main one first. Each is made only when called, as some are large."""
_OTHER_FORMATS = {".xls", ".ods", ".tsv", ".txt", ".json", ".parquet", ".html", ".zip", ".tfs"}
"""A path that ends so was not meant as a folder."""


def result_tables(d: Domains, result: Result) -> Tables:
    """Those of a stopped run have a column that says how much of it was done."""

    def marked(make: Callable[[], pd.DataFrame]) -> Callable[[], pd.DataFrame]:
        return lambda: result.marked(make())

    return {name: marked(make) for name, make in _tables(d, result).items()}


def _tables(d: Domains, result: Result) -> Tables:
    if isinstance(result, Selection | WrapperResult):
        tables: Tables = {
            "kept_rows": lambda: source_rows(d, result).iloc[result.kept],
            "dropped_rows": lambda: source_rows(d, result).drop(index=result.kept),
            "features": lambda: pd.DataFrame({"feature": result.features}),
            "training_table": lambda: training_table(
                d, result.features, result.kept, _removed(result)
            ),
        }
        if isinstance(result, WrapperResult):
            tables["history"] = lambda: result.history
        return tables
    if isinstance(result, SwarmResult):
        usable = np.sort(d.problem.source.positions)
        return {
            "features": lambda: pd.DataFrame({"feature": result.features}),
            "training_table": lambda: training_table(d, result.features, usable),
            "history": lambda: result.history,
        }
    if isinstance(result, Predicted):
        return {"predictions": lambda: _predictions(d, result)}
    if isinstance(result, NextLabels):
        return {"rows_to_label": lambda: label_sheet(d, result.rows)}
    if isinstance(result, Comparison):
        return {"comparison": lambda: result.table, "folds": lambda: result.folds}
    frames = {field.name: getattr(result, field.name) for field in fields(result)}
    return {
        kind_of(result).name if name == "table" else name: frame.copy
        for name, frame in frames.items()
        if isinstance(frame, pd.DataFrame)
    }


def all_tables(d: Domains, results: Result | Mapping[str, Result]) -> dict[str, pd.DataFrame]:
    """Every table of the results.

    With several results, a table's name starts with its result's kind, or with the result's own
    name where the kind is there twice.
    """
    named = checked_results(d, results)
    kinds = [kind_of(result).name for result in named.values()]
    tables: dict[str, pd.DataFrame] = {}
    for (name, result), kind in zip(named.items(), kinds, strict=True):
        stem = kind if kinds.count(kind) == 1 else re.sub(r"[^\w-]+", "_", name.lower())[:60]
        for part, make in result_tables(d, result).items():
            title = f"{stem}_{part}" if len(named) > 1 else part
            if len(named) > 1 and part.startswith(kind):
                title = stem + part.removeprefix(kind)
            while title in tables:
                title += "_"
            tables[title] = make()
    return tables


def write_tables(
    path: str | os.PathLike[str],
    d: Domains,
    results: Result | Mapping[str, Result],
    spare: Sequence[str] = (),
) -> list[Path]:
    """Write a workbook (`.xlsx`), the main table alone (`.csv`), or else a folder of CSV files.

    In a folder, a table takes another name rather than replace one of the files `spare`.
    """
    path, tables = Path(path).expanduser(), all_tables(d, results)
    if not tables:
        raise InputError("There is no result to write: run an analysis first.")
    if names_a_folder(path):
        return [
            write_atomically(_free_name(path / f"{name}.csv", spare), csv_bytes(table))
            for name, table in tables.items()
        ]
    if path.suffix.lower() == ".xlsx":
        return [write_atomically(path, xlsx_bytes(tables))]
    return [write_atomically(path, csv_bytes(next(iter(tables.values()))))]


def names_a_folder(path: Path) -> bool:
    """False for a file that tables can be written to. Any other format is refused."""
    if is_stream(path):
        return False
    if path.suffix.lower() in _OTHER_FORMATS and not os.path.isdir(path):
        raise InputError(f"Tables cannot be written as {path.suffix}: name a .csv or .xlsx file.")
    return path.suffix.lower() not in (".csv", ".xlsx")


def _free_name(path: Path, taken: Sequence[str]) -> Path:
    while any(same_file(path, other) for other in taken):
        path = path.with_stem(f"{path.stem}_out")
    return path


def source_rows(d: Domains, result: Selection | WrapperResult) -> pd.DataFrame:
    """Every source row as it was given, with its score, p-value and fate.

    `row` counts from 0 through all sources, as `kept` does.
    """
    positions = np.arange(len(d.source))
    added = pd.DataFrame({"source": d.origin, "row": positions})
    if (selection := _selection_behind(d, result)) is not None:
        told = ["predicted", "score", "p", "status", "reason"]
        resampled = ["kept_share"] if len(selection.kept_counts) else []
        added = added.join(selection.rows.filter(told + resampled))
    else:
        added["status"] = np.where(np.isin(positions, result.kept), "kept", "dropped")
        added["reason"] = pd.Series(d.set_aside, dtype="str")
    return _beside(pd.concat(d.given_sources.values(), ignore_index=True), added)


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
    return _beside(rows, pd.DataFrame({"domain": domain}))


def _removed(result: Selection | WrapperResult) -> dict[str, float]:
    return result.offsets if result.settings.get("remove_offset") else {}


def _predictions(d: Domains, result: Predicted) -> pd.DataFrame:
    given = d.given_target if result.later is None else result.later
    return _beside(given.iloc[result.rows].reset_index(drop=True), result.table)


def _selection_behind(d: Domains, result: Selection | WrapperResult) -> Selection | None:
    """A wrapper's rows are the PASS cut on its features, so that cut has their scores."""
    if isinstance(result, Selection):
        return result
    settings = result.settings
    if not is_named(settings["classifier"]) or not settings["use_source"]:
        return None
    rule = {field.name: settings[field.name] for field in fields(CutRule)}
    how = settings["seed"], CutRule(**rule), settings.get("remove_offset", False)
    selection = cut_source(d, settings["classifier"], result.features, *how)
    return selection if np.array_equal(selection.kept, result.kept) else None


def _beside(own: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """The user's columns keep their names; one of ours gives way."""

    def free(name: str) -> str:
        return free(f"tfs_{name}") if name in own else name

    return pd.concat([own, added.rename(columns=free)], axis=1)

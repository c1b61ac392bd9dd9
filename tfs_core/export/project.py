"""A project file: domains, results and settings in one zip of JSON and Parquet.

Nothing that a file names is ever imported or run. Results are built only through `ANALYSES`,
and `schema.txt` lists the names that are saved.
"""

import io
import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.api.types import is_numeric_dtype

from tfs_core.analyses import ANALYSES
from tfs_core.domains.domains import Domains
from tfs_core.errors import InputError
from tfs_core.export.encoding import TAG, frame_to_table, from_json, table_to_frame, to_json
from tfs_core.export.results import checked_results
from tfs_core.export.upgrades import (
    OPTIONS,
    completed,
    current_version,
    saved_fields,
    saved_names,
    upgraded,
)
from tfs_core.files.limits import MAX_BYTES, MEGABYTE, ZIP_MARK, open_zip, read_member
from tfs_core.files.parquet import flat_columns
from tfs_core.files.reading import File, name_of, read_bytes, refusing
from tfs_core.learners.registry import is_named
from tfs_core.prediction.predicting import PAGE_COVERAGE
from tfs_core.prediction.results import Predicted
from tfs_core.result import UNSAVED, Result, result_class
from tfs_core.version import __version__
from tfs_core.writing import write_atomically

FORMAT = "tfs project"
MAX_PROJECT_BYTES = 4 * MAX_BYTES
"""Of all that a project holds, once loaded."""
_MANIFEST = "project.json"
_JSON_GROWTH = 20
"""About how much more room JSON can take as Python objects than as text."""
_NO_PROJECT = "it is not a tfs project: choose a file that was saved as one."
_NEWER = "it was saved by a newer release of tfs: upgrade tfs to open it."
_TOO_LARGE = (
    f"more than the limit of {MAX_PROJECT_BYTES // MEGABYTE:,} MB once loaded: save fewer rows or "
    "results."
)


@dataclass(frozen=True, eq=False)
class Project:
    domains: Domains
    results: dict[str, Any]
    settings: dict[str, Any]
    """Whatever was saved with them, such as the dashboard's controls."""
    notes: list[str]
    """A warning, if this release understands the data otherwise than the one that saved it."""


def save_project(
    path: str | os.PathLike[str] | IO[bytes],
    d: Domains,
    results: Mapping[str, Result] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Save domains with their results. The file holds all rows of the data, and no pickle.

    Parameters
    ----------
    path : path or binary file
        A path holds the whole new file afterwards, or else what it held before.
    d : Domains
        Its tables are saved as they were given, with its options.
    results : dict of str to Result, optional
        Results on `d`, under names of your choice.
    settings : dict, optional
        Any plain values, which come back as `project.settings`.

    Returns
    -------
    None

    Examples
    --------
    >>> import io, tfs_core as tfs
    >>> d, file = tfs.load_task("tour"), io.BytesIO()
    >>> tfs.save_project(file, d, settings={"ward": 7})
    >>> tfs.open_project(file).settings
    {'ward': 7}
    """
    content = project_bytes(d, results, settings)
    if isinstance(path, str | os.PathLike):
        write_atomically(path, content)
    elif hasattr(path, "write") and not isinstance(path, io.TextIOBase):
        path.write(content)
    else:
        raise InputError("A project is saved to a path or a binary file: give one of those.")


def project_bytes(
    d: Domains,
    results: Mapping[str, Result] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> bytes:
    named = checked_results(d, results)
    options = {name: d.options[name] for name in saved_names()[OPTIONS]}
    contents = {
        "domains": {"sources": d.given_sources, "target": d.given_target, "options": options},
        "understood": _understanding(d),
        "results": named,
        "settings": dict(settings or {}),
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        writer = _Writer(archive)
        manifest = {"format": FORMAT, "version": current_version(), "written_by": __version__}
        text = json.dumps(manifest | writer.encode(contents), allow_nan=False).encode()
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text, zipfile.ZIP_DEFLATED)
    if writer.size + _JSON_GROWTH * len(text) > MAX_PROJECT_BYTES:
        raise InputError(f"The project would hold {_TOO_LARGE}")
    return file.getvalue()


def open_project(path: File, *, name: str | None = None) -> Project:
    """Open a project that this release or an earlier one saved. No code in it is run.

    Parameters
    ----------
    path : path, bytes or binary file
        What `save_project` wrote.
    name : str, optional
        What errors call the file.

    Returns
    -------
    Project
        With `domains`, `results` by name, `settings`, and `notes` if this release understands the
        data otherwise than the one that saved it.

    Examples
    --------
    >>> import io, tfs_core as tfs
    >>> d, file = tfs.load_task("tour"), io.BytesIO()
    >>> tfs.save_project(file, d, {"cut": tfs.select_source(d, "nb")})
    >>> project = tfs.open_project(file)
    >>> project.domains.digest == d.digest, list(project.results)
    (True, ['cut'])
    """
    with refusing(name or name_of(path)):
        content = read_bytes(path, MAX_PROJECT_BYTES)
        if not content.startswith(ZIP_MARK):
            raise InputError(_NO_PROJECT)
        reader = _Reader(open_zip(io.BytesIO(content), MAX_PROJECT_BYTES))
        manifest = reader.manifest()
        given = reader.decode(manifest["domains"])
        then = reader.decode(manifest["understood"])
        d = Domains(given["sources"], given["target"], **reader.options(given["options"]))
        d = _as_understood(d, then["features"], then["classes"])
        results, now = checked_results(d, reader.decode(manifest["results"])), _understanding(d)
        if reader.version == 1:
            results = {name: completed(d, result) for name, result in results.items()}
        results = {name: _with_domains(result, d) for name, result in results.items()}
        # Reading the summaries finds out now, and not on some page, if the fields make no sense.
        if not all(r.summary and isinstance(r.settings, dict) for r in results.values()):
            raise ValueError("an incomplete result")
        notes = [
            f"This release finds other {what} in the data than the one that saved it: run the "
            "analyses again before you set them beside new ones."
            for what in now
            if then.get(what, now[what]) != now[what]
        ]
        return Project(d, results, dict(reader.decode(manifest["settings"])), notes)


def prediction_settings(project: Project, **changes: Any) -> dict[str, Any]:
    """The arguments of `predict` that a project stands for, with `changes`. It holds no model."""
    saved = [result for result in project.results.values() if isinstance(result, Predicted)]
    # The dashboard shows the prediction of a later file for as long as it has one.
    saved.sort(key=lambda result: result.later is not None)
    settings = dict(saved[-1].settings) if saved else _as_the_page_would(project)
    if changes.get("method", settings.get("method")) != settings.get("method"):
        common = ("classifier", "seed", "threshold", "coverage")
        settings = {name: value for name, value in settings.items() if name in common}
    settings |= changes
    if "classifier" not in changes and not is_named(settings.get("classifier", "nb")):
        raise InputError(
            "The project's prediction used an estimator of its author's own, which a project only "
            "describes: choose a classifier, or ask for that estimator."
        )
    return settings


def _as_the_page_would(project: Project) -> dict[str, Any]:
    """Nothing for a project that the dashboard did not save."""
    try:
        controls = {(page, key): value for page, key, value in project.settings["controls"]}
    except (KeyError, TypeError, ValueError):
        return {}
    d = project.domains
    settings = {"method": controls.get(("predict", "method"), "auto")}
    # Up to version 2 the learner was the sidebar's.
    for page, key in (("", "seed"), ("", "classifier"), ("predict", "classifier")):
        if (page, key) in controls:
            settings[key] = controls[page, key]
    if d.outcome.has_enough(d.problem.target.y):
        settings["coverage"] = controls.get(("predict", "coverage"), PAGE_COVERAGE)
    if len(d.classes) == 2:
        settings["threshold"] = controls.get(("predict", "threshold"))
    return settings


def _with_domains(result: Result, d: Domains) -> Result:
    wanted: dict[str, Any] = {each.name: d for each in fields(result) if each.metadata == UNSAVED}
    return replace(result, **wanted) if wanted else result


def _understanding(d: Domains) -> dict[str, Any]:
    """The tables are saved as given, so each release matches them anew."""
    rows = [len(d.problem.source), len(d.problem.target)]
    return {"features": d.features, "classes": d.classes, "usable rows": rows}


def _as_understood(d: Domains, features: list[str], classes: list[Any]) -> Domains:
    """Saved results speak of the saved features and outcome, whatever this release would guess."""
    options = d.options
    lost = [n for n in features if n in d.target and n not in (*d.features, *options["drop"])]
    gained = [name for name in d.features if name not in features]
    for name in lost:
        options["numeric" if is_numeric_dtype(d.target[name]) else "categorical"].append(name)
    options["drop"] += gained
    if other_outcome := bool(classes) != bool(d.classes):
        options["outcome"] = "class" if classes else "number"
    try:
        return d.replace(**options) if lost or gained or other_outcome else d
    except InputError:  # The project's notes then say what differs.
        return d


def _text_size(table: pa.Table, layout: Mapping[str, Any]) -> int:
    """The room that its texts take once loaded, beyond the 8 bytes of every cell."""
    return sum(
        column.nbytes * (_JSON_GROWTH // 2 if kind["as"] == "json" else 1)
        for column, kind in zip(table.columns, layout["types"], strict=True)
        if not pa.types.is_primitive(column.type)
    )


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.size = archive, 0

    def encode(self, value: object) -> Any:
        return to_json(value, self._encode_large)

    def _encode_large(self, value: object) -> dict[str, Any]:
        if isinstance(value, Result):
            parts = {name: getattr(value, name) for name in saved_fields(value.kind)}
            return {TAG: "result", "kind": value.kind, "fields": self.encode(parts)}
        if isinstance(value, pd.DataFrame):
            return {TAG: "frame", **self._write(value)}
        if isinstance(value, np.ndarray):
            dtype = object if value.dtype.kind in "OU" else None
            flat = pd.Series(value.ravel(), dtype=dtype).to_frame("values")
            return {TAG: "array", "shape": list(value.shape), **self._write(flat)}
        raise InputError(
            f"A {type(value).__name__} cannot be saved in a project: give numbers, texts, lists "
            "and dicts."
        )

    def _write(self, frame: pd.DataFrame) -> dict[str, Any]:
        table, layout = frame_to_table(frame)
        self.size += 8 * table.num_rows * table.num_columns + _text_size(table, layout)
        member = f"tables/{len(self.archive.filelist)}.parquet"
        file = io.BytesIO()
        pq.write_table(table, file, compression="zstd", write_statistics=False)
        self.archive.writestr(zipfile.ZipInfo(member), file.getvalue())
        return {"file": member, **layout}


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.room = archive, MAX_PROJECT_BYTES
        self.unread, self.version = set(archive.namelist()), 0

    def manifest(self) -> dict[str, Any]:
        if _MANIFEST not in self.unread:
            raise InputError(_NO_PROJECT)
        self._claim(_JSON_GROWTH * self.archive.getinfo(_MANIFEST).file_size)
        manifest = json.loads(read_member(self.archive, _MANIFEST))
        if manifest.get("format") != FORMAT:
            raise InputError(_NO_PROJECT)
        self.version = manifest["version"]
        if self.version > current_version():
            raise InputError(_NEWER)
        if self.version not in range(1, current_version() + 1):
            raise ValueError("no such version")
        return manifest

    def options(self, saved: dict[str, Any]) -> dict[str, Any]:
        if saved.keys() - saved_names(self.version)[OPTIONS]:
            raise InputError(_NEWER)
        saved = upgraded(OPTIONS, saved, self.version)
        return {name: saved[name] for name in saved_names()[OPTIONS] if name in saved}

    def decode(self, value: Any) -> Any:
        return from_json(value, self._decode_large)

    def _decode_large(self, stored: dict[str, Any]) -> object:
        if stored[TAG] == "result":
            return self._result(stored)
        if stored[TAG] == "array":
            return self._read(stored)["values"].to_numpy(copy=True).reshape(stored["shape"])
        if stored[TAG] == "frame":
            return self._read(stored)
        raise InputError(_NEWER)

    def _result(self, stored: dict[str, Any]) -> Result:
        if (kind := stored["kind"]) not in ANALYSES:
            raise InputError(_NEWER)
        saved = upgraded(kind, self.decode(stored["fields"]), self.version)
        known = saved.keys() & saved_fields(kind)
        return result_class(kind)(**{name: saved[name] for name in known})

    def _read(self, layout: dict[str, Any]) -> pd.DataFrame:
        self.unread.remove(layout["file"])  # No table is read twice.
        content = read_member(self.archive, layout["file"])
        metadata = pq.read_metadata(pa.BufferReader(content))
        self._claim(8 * max(metadata.num_rows, layout["rows"]) * max(1, metadata.num_columns))
        table = flat_columns(content, MAX_PROJECT_BYTES)[0]
        self._claim(_text_size(table, layout))
        return table_to_frame(table, layout)

    def _claim(self, size: int) -> None:
        self.room -= max(0, size)
        if self.room < 0:
            raise InputError(f"it holds {_TOO_LARGE}")

"""The code, the written schema and the files of released versions agree on every name."""

import json
import zipfile
from collections import defaultdict
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest

from tests.export.analyses import awkward_domains, every_result, number_prediction
from tfs_core.analyses import ANALYSES
from tfs_core.export.upgrades import EVERY_RESULT, OPTIONS, current_version, saved_names
from tfs_core.result import UNSAVED, Result, result_class


def names_in_the_code():
    common = [field.name for field in fields(Result)]
    found = defaultdict(list, {OPTIONS: list(awkward_domains().options), EVERY_RESULT: common})
    for kind in ANALYSES:
        saved = [f.name for f in fields(result_class(kind)) if f.metadata != UNSAVED]
        found[kind] = [name for name in saved if name not in common]
    for result in (*every_result().values(), number_prediction()[1]):
        kind = result.kind
        found[f"{kind}.settings"] += result.settings
        for name in found[kind]:
            if isinstance(frame := getattr(result, name), pd.DataFrame):
                found[f"{kind}.{name}"] += [*filter(None, frame.index.names), *frame.columns]
    return found


def names_in_a_file(manifest):
    found = defaultdict(list, {OPTIONS: list(manifest["domains"]["options"])})
    common = saved_names(manifest["version"])[EVERY_RESULT]
    for result in manifest["results"].values():
        kind = result["kind"]
        found[f"{kind}.settings"] += result["fields"]["settings"]
        for name, value in result["fields"].items():
            found[EVERY_RESULT if name in common else kind].append(name)
            if name not in common and isinstance(value, dict) and value.get("$") == "frame":
                columns = [*filter(None, value["index_names"]), *value["columns"]["values"]]
                found[f"{kind}.{name}"] += columns
    return found


def differences(found, schema):
    """The lines that would make the schema say what was found."""
    lines = []
    for place in {**schema, **found}:
        has, listed = list(dict.fromkeys(found.get(place, []))), schema.get(place, [])
        changes = [n for n in has if n not in listed] + [f"-{n}" for n in listed if n not in has]
        if (changes or place not in schema) and listed != ["*"]:
            lines.append(f"{place}: {' '.join(changes)}")
    return lines


def test_the_schema_lists_the_names_of_the_code():
    lines = differences(names_in_the_code(), saved_names())
    advice = "Add to the end of tfs_core/export/schema.txt:\n\n" + "\n".join(lines)
    if any(" -" in line for line in lines):
        advice += (
            "\n\nBut saved projects hold the names marked with -. Put them back, or else carry "
            "them over in tfs_core/export/upgrades.py."
        )
    assert not lines, advice


@pytest.mark.parametrize("version", range(1, current_version()))
def test_the_schema_of_a_released_version_is_what_its_files_hold(version):
    found = {}
    for path in sorted(Path(__file__).parent.glob(f"version_{version}*.tfs"), reverse=True):
        with zipfile.ZipFile(path) as archive:
            found |= names_in_a_file(json.loads(archive.read("project.json")))
    assert not differences(found, saved_names(version)), (
        f"Version {version} is released: make your change to "
        "tfs_core/export/schema.txt under a later [version N], at the end."
    )


def test_a_renamed_name_is_found():
    found = names_in_the_code()
    for place, old in ((OPTIONS, "cuts"), ("wrapper", "score"), ("shift.table", "mmd2")):
        found[place] = ["new" if name == old else name for name in found[place]]
    assert differences(found, names_in_the_code()) == [
        "options: new -cuts",
        "wrapper: new -score",
        "shift.table: new -mmd2",
    ]

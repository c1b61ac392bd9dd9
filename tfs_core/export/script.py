"""A Python script that makes the results again."""

import json
import keyword
import re
from collections.abc import Mapping
from pathlib import PurePath
from pkgutil import resolve_name
from pprint import pformat
from typing import Any

from tfs_core.domains.domains import Domains
from tfs_core.export.results import checked_results
from tfs_core.learners.registry import is_named
from tfs_core.methods.registry import METHODS
from tfs_core.result import Result, stated
from tfs_core.version import __version__

PROJECT_FILE = "project.tfs"

_FROM_PROJECT = """\
# The rows come from the saved project. For newer ones, put tfs.read_table(path).frame below.
path = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent / {project!r}
saved = tfs.open_project(path).domains
"""
_PRINT = """\
for note in d.notes:
    print("note:", note)
for name, result in results.items():
    print(f"{name}: {result.summary}")
    for note in result.notes:
        print("  note:", note)
    if result.chosen_features:
        print("  features:", result.chosen_features)
    if hasattr(result, "kept"):
        print("  kept source rows:", result.kept.tolist())
"""


def make_script(
    d: Domains,
    results: Result | Mapping[str, Result],
    *,
    task: str | None = None,
    target: str | None = None,
    seed: int = 0,
    project: str = PROJECT_FILE,
) -> str:
    """`task`, `target` and `seed` are those of `load_task`, if that made the domains.

    Without a task, the script takes the rows from the file `project`, seen from its own folder.
    """
    standard, own, steps, usage = [], [], [], ""
    if task is None:
        standard, usage = ["import sys", "from pathlib import Path"], " [PROJECT]"
        rows = ["saved.given_sources", "saved.given_target"]
        data = _FROM_PROJECT.format(project=PurePath(project).as_posix())
        if d.options["notes"]:  # They may quote a cell, and a script holds none.
            rows.append('notes=saved.options["notes"]')
        data += _call("d = tfs.Domains", rows, stated(Domains, d.options | {"notes": []}))
    else:
        data = _call("d = tfs.load_task", [repr(task)], {"target": target, "seed": seed})

    public = resolve_name("tfs_core:__all__")
    for name, result in checked_results(d, results).items():
        if (again := result.call) is None:
            continue
        function = again.function.__name__
        if function in public:
            function = f"tfs.{function}"
        else:
            own.append(f"from {again.function.__module__} import {function}")
        call = _call(f"results[{name!r}] = {function}", ["d"], again.keywords)
        if obstacle := _obstacle(result):
            call = "".join(f"# {line}\n" for line in [obstacle, *call.splitlines()])
        elif not result.finished:
            call = f"# That run was stopped early. This one goes on, so it may differ.\n{call}"
        steps.append(f"# {result.question}\n{call}")

    body = "\n".join([data + "results = {}\n", *steps, _PRINT])
    if re.search(r"\b(inf|nan)\b", body):
        standard.append("from math import inf, nan")
    about = f'"""Made with tfs {__version__}. To repeat it: python THIS_FILE{usage}"""'
    imports = ["\n".join(standard), "\n".join(["import tfs_core as tfs", *sorted(set(own))])]
    return "\n\n".join(filter(None, [about, *imports, body]))


def _call(start: str, positional: list[str], keywords: Mapping[str, Any]) -> str:
    """Whatever came from a user or a file is written only as a literal."""
    arguments = list(positional)
    for name, value in json.loads(json.dumps(keywords, default=_as_plain)).items():
        literal = pformat(value, width=90, compact=True, sort_dicts=False).replace("\n", "\n     ")
        is_word = name.isidentifier() and not keyword.iskeyword(name)
        arguments.append(f"{name}={literal}" if is_word else f"**{{{name!r}: {literal}}}")
    if len(line := f"{start}({', '.join(arguments)})") <= 100 and "\n" not in line:
        return f"{line}\n"
    return f"{start}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")\n"


def _as_plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _obstacle(result: Result) -> str:
    """What the user must supply before the call can run."""
    if _describes_own_estimator(result.settings):
        return "This used an estimator of your own. To run it, put that in place of its text."
    return result.missing_input


def _describes_own_estimator(settings: Mapping[str, Any]) -> bool:
    methods = settings.get("methods", [settings.get("method", "pooled")])
    return not is_named(settings.get("classifier", "nb")) or any(
        _describes_own_estimator(method) if isinstance(method, Mapping) else method not in METHODS
        for method in (methods.values() if isinstance(methods, Mapping) else methods)
    )

"""The direction of imports, and the public names."""

import ast
import graphlib
import inspect
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from packaging.requirements import Requirement

import tfs_core

CORE = Path(tfs_core.__file__).parent
LAYERS = ["running", "problem", "files", "learners", "domains", "catalogue", "shift", "conformal"]
LAYERS += ["swarm", "borrowing", "methods", "prediction", "evaluation", "papers", "plots"]
LAYERS += ["export", "cli"]
FACES = {CORE / "__init__.py", CORE / "__main__.py"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer(parts):
    """The loose modules at the top, such as `errors`, lie below every layer."""
    return LAYERS.index(parts[0]) if parts and parts[0] in LAYERS else -1


def test_every_folder_is_a_known_layer():
    assert {path.parent.name for path in CORE.glob("*/__init__.py")} == set(LAYERS)


def test_imports_point_down_the_layers_only():
    upward = []
    for path in set(CORE.rglob("*.py")) - FACES:
        own = path.relative_to(CORE).parts
        for name in imports(path):
            package, *parts = name.split(".")
            if package == "tfs_core" and layer(parts) > layer(own):
                upward.append(f"{'/'.join(own)} imports {name}")
    assert not upward


def test_no_modules_make_a_circle():
    """Imports inside a function or under `TYPE_CHECKING` count too."""
    modules = {
        ".".join(path.relative_to(CORE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in CORE.rglob("*.py")
    }
    needs = {
        module: {name if name in modules else name.rpartition(".")[0] for name in imports(path)}
        for module, path in modules.items()
    }
    assert "tfs_core.domains.advice" in needs["tfs_core.domains.domains"]
    graphlib.TopologicalSorter(needs).prepare()


def test_no_inner_module_imports_the_packages_face():
    face = {"tfs_core", *(f"tfs_core.{name}" for name in ("__version__", *tfs_core.__all__))}
    inner = set(CORE.rglob("*.py")) - FACES
    assert not [f"{path} imports {n}" for path in inner for n in face.intersection(imports(path))]


def test_only_the_launcher_knows_of_the_dashboard():
    outside = {"streamlit", "pages", "app", "benchmarks", "tests"}
    knowing = {
        path.relative_to(CORE).as_posix()
        for path in CORE.rglob("*.py")
        if outside & {name.split(".")[0] for name in imports(path)}
    }
    assert knowing == {"cli/__init__.py"}


@pytest.mark.parametrize(
    ("name", "leading"),
    {
        "read_table": "path",
        "Domains": "source target label drop categorical group",
        "load_task": "name target seed",
        "p_values": "target_scores source_scores ties",
        "set_p_value": "target_scores source_scores",
        "pass_cut": "target_scores source_scores ties",
        "select_source": "d classifier features seed",
        "run_wrapper": "d classifier patience max_evaluations seed",
        "feature_shift": "d seed",
        "complexity": "X y measure",
        "swarm_fitness": "d fitness weights gamma mmd_rows seed",
        "run_swarm": "d fitness weights min_features max_iterations seed",
        "evaluate_swarm": "d fitness runs seed",
        "make_method": "name classifier seed",
        "compare": "d methods classifier folds repeats seed n_jobs",
        "rank_sources": "d classifier seed",
        "predict": "d rows",
        "save_project": "path d results",
        "open_project": "path",
    }.items(),
)
def test_released_arguments_keep_their_names_and_order(name, leading):
    found = list(inspect.signature(getattr(tfs_core, name)).parameters)
    assert found[: len(leading.split())] == leading.split()


def test_every_dependency_is_pinned_within_its_range():
    declared = tomllib.loads((CORE.parent / "pyproject.toml").read_text())["project"]
    lines = (CORE.parent / "requirements.txt").read_text().lower().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    wanted = {each.name: each.specifier for each in map(Requirement, declared["dependencies"])}
    assert pins.keys() == wanted.keys()
    assert all(pins[name] in allowed for name, allowed in wanted.items())


def test_every_analysis_refuses_a_frame_in_place_of_domains():
    functions = filter(inspect.isfunction, (getattr(tfs_core, name) for name in tfs_core.__all__))
    analyses = [f for f in functions if "d" in list(inspect.signature(f).parameters)[:1]]
    assert len(analyses) >= 11
    for analysis in analyses:
        needed = [
            p for p in inspect.signature(analysis).parameters.values() if p.default is p.empty
        ]
        others = [None for p in needed[1:] if p.kind is not p.VAR_KEYWORD]
        with pytest.raises(tfs_core.InputError, match="DataFrame is no Domains"):
            analysis(pd.DataFrame(), *others)

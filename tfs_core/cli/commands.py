"""A command for each analysis that names one, and `tfs report` for several at once."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from tfs_core.analyses import ANALYSES, Analysis
from tfs_core.cli import options
from tfs_core.cli.inputs import DATA_OPTIONS, READING, Inputs, with_inputs
from tfs_core.cli.outputs import Destination, check_files, destination, final_paths
from tfs_core.cli.progress import run
from tfs_core.cli.terminal import printable, say, session, show, show_json, tell, wrote
from tfs_core.errors import InputError, check_choice
from tfs_core.result import Result
from tfs_core.wording import joined
from tfs_core.writing import write_atomically

if TYPE_CHECKING:
    from tfs_core.domains.domains import Domains

COMMANDS = {analysis.command: analysis for analysis in ANALYSES.values() if analysis.command}
USUAL_REPORT = [name for name, analysis in COMMANDS.items() if analysis.leads]
USUAL_REPORT += ["shift", "pass", "compare"]

Results = dict[str, Result]
"""By the name of their tables, the command's own first."""
Done = tuple["Domains | None", Results]
"""A scorecard predicts without domains."""


def analysis_command(name: str) -> click.Command:
    analysis = COMMANDS[name]
    work, own_options = _BEYOND_THE_FUNCTION.get(name, (_analyse, options.together()))
    parameters = options.parameters(analysis.function)
    files = [*(each.name for each in parameters if each.is_table), "project", "scorecard"]

    @click.command(name, help=analysis.question)
    @options.of_function(analysis.function)
    @own_options
    @options.output
    @with_inputs
    def command(inputs: Inputs, as_json: bool, out: str | None, **typed: Any) -> None:
        typed = {key: value for key, value in typed.items() if value is not None}
        to = destination(out, [*inputs.files, *(typed[key] for key in files if key in typed)])
        d, results = work(analysis, inputs, typed | {"out": out})
        deliver(d, results, as_json, to)

    return command


def deliver(d: Domains | None, results: Results, as_json: bool, out: Destination | None) -> None:
    """Print the results, or their JSON, and write their tables to `out`."""
    (_, first), *others = results.items()
    tell([*(d.notes if d else []), *(note for result in results.values() for note in result.notes)])
    try:
        if as_json:
            show_json(first.as_dict() | dict(others))
        else:
            for result in results.values():
                if result is not first:
                    say()
                show(result, result.printed(d))
    finally:  # Also when the reader of a pipe has left.
        if out is not None:
            from tfs_core.export.tables import write_tables

            wrote(*write_tables(out.final_path(), d, results, spare=out.inputs))


def _arguments(
    analysis: Analysis, inputs: Inputs, d: Domains, typed: dict[str, Any]
) -> dict[str, Any]:
    """What was typed, as the function takes it. An option that is not the function's is left."""
    typed = typed | ({"exact": True} if typed.get("exact_search") else {})
    arguments: dict[str, Any] = {}
    for parameter in options.parameters(analysis.function):
        if (name := parameter.name) not in typed:
            continue
        if parameter.is_table:
            arguments[name] = inputs.read(typed[name])
            tell(arguments[name].notes)
        elif "[str]" in parameter.annotation and isinstance(typed[name], list):
            arguments[name] = options.column_list(typed[name], [*d.features, *d.source_names])
        else:
            arguments[name] = None if (name, typed[name]) == ("mmd_rows", 0) else typed[name]
    return arguments


def _analyse(analysis: Analysis, inputs: Inputs, typed: dict[str, Any]) -> tuple[Domains, Results]:
    d = inputs.domains()
    result = run(resolve_name(analysis.function), d, **_arguments(analysis, inputs, d, typed))
    return d, {result.kind: result}


def _swarm(analysis: Analysis, inputs: Inputs, typed: dict[str, Any]) -> Done:
    d, results = _analyse(analysis, inputs, typed)
    if "runs" in typed and not session().stopped:
        evaluate = resolve_name(ANALYSES["swarm_evaluation"].function)
        settings = _arguments(analysis, inputs, d, typed)
        results["held_out"] = run(evaluate, d, runs=typed["runs"], **settings)
    return d, results


def _compare(analysis: Analysis, inputs: Inputs, typed: dict[str, Any]) -> Done:
    d, results = _analyse(analysis, inputs, typed)
    if typed["label_curve"] and not session().stopped:
        curve, method = ANALYSES["label_curve"], vars(results["comparison"])["headline"]
        settings = _arguments(curve, inputs, d, typed | {"method": method})
        results["label_curve"] = run(resolve_name(curve.function), d, **settings)
    return d, results


def _next_labels(analysis: Analysis, inputs: Inputs, typed: dict[str, Any]) -> Done:
    d, results = _analyse(analysis, inputs, typed)
    if d.label is not None:
        tell(["Fill in the sheet that --out writes, and give it to any command with --add-labels."])
    return d, results


def _predict(analysis: Analysis, inputs: Inputs, typed: dict[str, Any]) -> Done:
    if "scorecard" in typed:
        return _apply_scorecard(inputs, typed)
    if "project" in typed:
        from tfs_core.export.project import open_project, prediction_settings

        _refuse_other_data("A project")
        saved = open_project(typed["project"])
        changes = {name: value for name, value in typed.items() if _is_typed(name)}
        d = saved.domains
        settings = prediction_settings(saved, **_arguments(analysis, inputs, d, changes))
    else:
        d = inputs.domains()
        settings = _arguments(analysis, inputs, d, typed)
    if "rows" not in settings and not len(d.problem.unlabelled):
        raise InputError("Every target row has a label: name a file to predict with --rows FILE.")
    result = run(resolve_name(analysis.function), d, **settings)
    if "project" in typed:
        used = ", ".join(f"{k} {v}" for k, v in result.settings.items() if v is not None)
        source = f"The project holds the training rows, and the model was fitted to them: {used}."
        tell([source, *saved.notes])
    return d, {result.kind: result}


def _scorecard(analysis: Analysis, inputs: Inputs, typed: dict[str, Any]) -> Done:
    outputs = {"--save": typed.get("save"), "--page": typed.get("page")}
    check_files(outputs, [*inputs.files, *filter(None, [typed["out"]])])
    d, results = _analyse(analysis, inputs, typed)
    card: Any = results["scorecard"]
    for flag, path in final_paths(outputs, inputs.files).items():
        text = card.to_json() if flag == "--save" else card.to_html()
        wrote(write_atomically(path, text.encode()))
    if not any(outputs.values()):
        tell(["To hand it over, add --save card.json, or --page card.html for one to print."])
    return d, results


def _apply_scorecard(inputs: Inputs, typed: dict[str, Any]) -> Done:
    from tfs_core.prediction.scorecards import read_scorecard

    _refuse_other_data("A scorecard")
    for name in filter(_is_typed, sorted(typed.keys() - {"scorecard", "rows", "threshold", "out"})):
        raise InputError(f"A scorecard is a finished model: leave out --{name}.")
    if "rows" not in typed:
        raise InputError("A scorecard holds no rows: name a file to predict with --rows FILE.")
    card, rows = read_scorecard(Path(typed["scorecard"])), inputs.read(typed["rows"])
    result = card.apply(rows, typed.get("threshold"))
    tell(rows.notes)
    return None, {result.kind: result}


def _is_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def _refuse_other_data(what: str) -> None:
    for name in DATA_OPTIONS:
        if name not in (*READING, "seed") and _is_typed(name):
            flag = name.replace("_", "-")
            raise InputError(f"{what} brings its own data, as it was set up: leave out --{flag}.")


_BEYOND_THE_FUNCTION: dict[str, tuple[Callable[..., Done], Any]] = {
    "swarm": (
        _swarm,
        click.option("--runs", type=int, help="Also test on held-out rows, in so many splits."),
    ),
    "compare": (
        _compare,
        click.option("--label-curve", is_flag=True, help="Also give the gain by number of labels."),
    ),
    "next-labels": (_next_labels, options.together()),
    "predict": (
        _predict,
        options.together(
            click.option(
                "--project", metavar="FILE", help="Take data and settings from a project."
            ),
            click.option("--scorecard", metavar="FILE", help="Apply this to --rows, with no data."),
        ),
    ),
    "scorecard": (
        _scorecard,
        options.together(
            click.option("--save", metavar="FILE", help="Write it as JSON, for tfs predict."),
            click.option("--page", metavar="FILE", help="Write it as an HTML page to print."),
        ),
    ),
}
"""By command: its work and its further options, where it does more than call its function."""


@click.command()
@click.option("--out", default="report.html", metavar="FILE", help="Where to write it.")
@options.names(
    "--analyses", "analyses", f"Of {', '.join(COMMANDS)}; by default {', '.join(USUAL_REPORT)}."
)
@options.together(*(options.SPECIAL[name] for name in ("methods", "classifier", "fitness")))
@click.option("--folds", type=int, help="As in compare.")
@click.option("--repeats", type=int, help="As in compare.")
@click.option("--rows", "with_rows", is_flag=True, help="Include single rows of the data.")
@click.option("--script", metavar="FILE", help="Also write a script that redoes the analyses.")
@click.option("--project", metavar="FILE", help="Also save a project file, which holds the data.")
@options.together(*(options.SPECIAL[name] for name in ("n_jobs", "scheduler", "resume")))
@options.as_json
@with_inputs
def report(
    inputs: Inputs,
    out: str,
    analyses: list[str] | None,
    with_rows: bool,
    script: str | None,
    project: str | None,
    as_json: bool,
    **typed: Any,
) -> None:
    """Write one HTML file: the answer first, then the shift and the papers' methods."""
    from tfs_core.export.project import save_project
    from tfs_core.export.report import make_report
    from tfs_core.export.script import make_script
    from tfs_core.running.reuse import reusing_fits

    for name in analyses or ():
        check_choice("analysis", name, COMMANDS)
    if script is not None and project is None and not inputs.is_plain_task:
        raise InputError("The script takes your rows from a project file: add --project FILE.")
    outputs = {"--out": out, "--script": script, "--project": project}
    check_files(outputs, inputs.files)
    d = inputs.domains()
    with reusing_fits():
        results = _report_results(inputs, d, analyses, typed)

    paths = final_paths(outputs, inputs.files)
    write_atomically(paths["--out"], make_report(d, results, rows=with_rows).encode())
    if project is not None:
        save_project(paths["--project"], d, results)
    if script is not None:
        origin: dict[str, Any] = {"task": inputs.task, "target": inputs.target, "seed": inputs.seed}
        if not inputs.is_plain_task:
            origin = {"project": os.path.relpath(paths["--project"], Path(script).parent)}
        write_atomically(paths["--script"], make_script(d, results, **origin).encode())
    tell(d.notes)
    wrote(*paths.values())
    if as_json:
        show_json({"report": paths["--out"], **results})
    else:
        for result in results.values():
            say(printable(f"{result.question} {result.summary}"))


def _report_results(
    inputs: Inputs, d: Domains, asked: list[str] | None, typed: dict[str, Any]
) -> Results:
    """Of the usual analyses, those are left out that have no labels or no rows to work on."""
    typed = {name: value for name, value in typed.items() if value is not None}
    has_labels = d.label is not None and d.outcome.has_enough(d.problem.target.y)
    results: Results = {}
    wanted = asked or USUAL_REPORT
    for done, name in enumerate(wanted, 1):
        if name == "predict" and not asked and not len(d.problem.unlabelled):
            continue
        analysis = COMMANDS[name]
        try:
            arguments = _arguments(analysis, inputs, d, typed)
            results[name] = run(resolve_name(analysis.function), d, **arguments)
        except InputError as error:
            if asked or has_labels:
                raise
            tell([f"The report leaves out {name}. {error}"])
        if session().stopped and wanted[done:]:
            tell([f"Stopped early: the report lacks {joined(wanted[done:])}."])
            break
    return results

"""A command's options, which are the parameters of the function behind it.

No option has a default of its own: what is not typed is not passed, so the library decides.
"""

import ast
import re
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import click

from tfs_core.learners.registry import DEFAULT_LEARNER, LEARNERS, REGRESSORS
from tfs_core.swarm.registry import FITNESSES, NUMBER_FITNESSES

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def names(flag: str, name: str, help: str, kind: type = str) -> Decorator:
    """An option that takes a list, by commas or by repeating it. None when it is not given."""

    def split(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[Any] | None:
        parts = [part.strip() for text in given for part in text.split(",") if part.strip()]
        try:
            return [kind(part) for part in parts] or None
        except ValueError:
            raise click.BadParameter("give numbers, with commas between them.") from None

    return click.option(flag, name, multiple=True, callback=split, metavar="A,B", help=help)


def column_list(given: list[str] | None, known: list[str]) -> list[str] | None:
    """Mend the names that `names` split at a comma of their own, as in "weight, kg"."""
    if given is None:
        return None
    whole = {tuple(part.strip() for part in name.split(",")): name for name in known}
    found, start = [], 0
    while start < len(given):
        ends = range(len(given), start, -1)
        end = next((end for end in ends if tuple(given[start:end]) in whole), start + 1)
        found.append(whole.get(tuple(given[start:end]), given[start]))
        start = end
    return found


seed = click.option("--seed", default=0, help="Fixes every random draw.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
output = together(
    as_json,
    click.option(
        "--out", metavar="PATH", help="Write the tables: to x.xlsx, to x.csv, or into a folder."
    ),
)

# Where the signature and the docstring do not say enough.
SPECIAL = {
    "classifier": click.option(
        "--classifier",
        help=f"One of {', '.join(LEARNERS)}; for a number {', '.join(REGRESSORS)}. "
        f"By default {DEFAULT_LEARNER}.",
    ),
    "fitness": click.option(
        "--fitness",
        help=f"The swarm's: {', '.join(FITNESSES)}; for a number {', '.join(NUMBER_FITNESSES)}.",
    ),
    "methods": names("--methods", "methods", "The transfer methods to compare."),
    "mmd_rows": click.option(
        "--mmd-rows", type=int, help="Rows of each domain in the MMD; 0 for all."
    ),
    "use_source": click.option(
        "--use-source/--no-source", default=None, help="Without, it is a plain wrapper."
    ),
    # --exact names columns, in every command.
    "exact": click.option(
        "--exact-search",
        "exact_search",
        is_flag=True,
        default=None,
        help="Do the whole job, however large the table.",
    ),
    "n_jobs": click.option("--n-jobs", type=int, help="Cores to use; -1 for all."),
    "scheduler": click.option(
        "--scheduler", metavar="ADDRESS", help="Send the work to this Dask cluster."
    ),
    "resume": click.option(
        "--resume", metavar="FOLDER", help="Keep finished work here, and go on from it."
    ),
}
_TYPES = {"int": int, "float": float, "str": str, "Any": str}


class Parameter(NamedTuple):
    name: str
    annotation: str
    help: str

    @property
    def is_table(self) -> bool:
        return "DataFrame" in self.annotation


@cache
def parameters(function: str) -> list[Parameter]:
    """Those of `module:name`, read from its source: importing it would keep help waiting."""
    module, name = function.split(":")
    source = Path(str(find_spec(module).origin)).read_text(encoding="utf-8")  # type: ignore[union-attr]
    [node] = (n for n in ast.parse(source).body if getattr(n, "name", "") == name)
    assert isinstance(node, ast.FunctionDef)
    docstring, given = ast.get_docstring(node) or "", node.args
    with_default = given.args[len(given.args) - len(given.defaults) :]
    found = []
    for argument, default in zip(
        [*with_default, *given.kwonlyargs], [*given.defaults, *given.kw_defaults], strict=True
    ):
        text = _first_sentence(docstring, argument.arg)
        if isinstance(default, ast.Constant) and default.value not in (None, False):
            text += f"  [default: {default.value!s}]"
        annotation = ast.unparse(argument.annotation) if argument.annotation else ""
        found.append(Parameter(argument.arg, annotation.removesuffix(" | None"), text))
    return found


def _first_sentence(docstring: str, name: str) -> str:
    """Of a parameter's entry in NumPy's convention, which several names may share."""
    entry = re.search(rf"^(?:\w+, )*{name}(?:, \w+)*(?: :.*)?\n((?: +.*\n?)+)", docstring, re.M)
    text = " ".join(entry[1].replace("`", "").split()) if entry else ""
    return re.split(r"(?<=\.) (?=[A-Z])", text)[0]


def of_function(function: str, without: tuple[str, ...] = ("seed",)) -> Decorator:
    """An option for each parameter that can be typed. The seed comes with the data's options."""
    made = [_option(each) for each in parameters(function) if each.name not in without]
    return together(*filter(None, made))


def _option(parameter: Parameter) -> Decorator | None:
    name, annotation, help = parameter
    flag = name.replace("_", "-")
    if name in SPECIAL:
        return SPECIAL[name]
    if parameter.is_table:
        return click.option(f"--{flag}", metavar="FILE", help=help)
    if annotation == "bool":
        return click.option(f"--{flag}/--no-{flag}", default=None, help=help)
    if items := re.search(r"(?:Sequence|list)\[(str|int|float)\]", annotation):
        return names(f"--{flag}", name, help, _TYPES[items[1]])
    kind = _TYPES.get(annotation.split(" | ")[0])
    return click.option(f"--{flag}", type=kind, help=help) if kind else None

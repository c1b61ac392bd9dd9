"""Run benchmarks by name and print their tables as Markdown."""

import importlib
from pathlib import Path

import click
import pandas as pd

TOPICS = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[a-z]*.py")
    if "\ndef run(" in path.read_text(encoding="utf-8")
)


def as_markdown(table: pd.DataFrame) -> str:
    def text(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        return str(value)

    if any(table.index.names):
        table = table.reset_index()
    lines = [list(table.columns), ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join("| " + " | ".join(map(text, line)) + " |" for line in lines)


@click.command()
@click.argument("topics", nargs=-1, type=click.Choice(TOPICS))
@click.option("--quick", is_flag=True, help="Fewer repeats and smaller sizes.")
def main(topics: tuple[str, ...], quick: bool) -> None:
    """Run the named benchmarks, or all of them."""
    for topic in topics or TOPICS:
        table = importlib.import_module(f"benchmarks.{topic}").run(quick)
        click.echo(f"\n## {topic}\n\n{as_markdown(table)}")


if __name__ == "__main__":
    main()

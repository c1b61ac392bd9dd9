"""`tfs app`."""

import click

from tfs_core.locations import APP_ROOT


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def app(streamlit_options: tuple[str, ...]) -> None:
    """Start the dashboard. Streamlit's options are passed on, such as --server.port 8600."""
    from streamlit.web.cli import main as streamlit

    streamlit.main(["run", str(APP_ROOT / "app.py"), *streamlit_options], standalone_mode=False)

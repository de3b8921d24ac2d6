"""Commands that keep running."""

from pathlib import Path
from typing import Annotated

import typer

from emdb.cli.options import refuse_empty
from emdb.database import Database


def serve(
    db: Database,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8765,
    watch: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="Ingest what arrives in this folder. Repeatable.")
    ] = None,
) -> None:
    """Serve the web page on loopback.

    The printed link logs a browser in. Scripts send the token in ~/.local/state/emdb/token, or $EMDB_TOKEN
    if that is set.
    """
    from emdb.serve.web import serve

    refuse_empty(watch or [], "--watch")
    serve(db, port, [Path(folder) for folder in watch or ()])


def mcp(db: Database) -> None:
    """Serve an assistant by MCP over stdio."""
    from emdb.serve.mcp_server import serve_stdio

    serve_stdio(db)

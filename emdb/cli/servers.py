"""Commands that keep running."""

from typing import Annotated

import typer

from emdb.database import Database


def serve(
    db: Database,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8765,
) -> None:
    """Serve the web page on loopback."""
    from emdb.serve.web import serve

    serve(db, port)


def mcp(db: Database) -> None:
    """Serve an assistant by MCP over stdio."""
    from emdb.serve.mcp_server import serve_stdio

    serve_stdio(db)

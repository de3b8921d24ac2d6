"""The web page, its JSON API, and the MCP server."""

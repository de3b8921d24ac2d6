"""Table schemas and value types. Imports nothing else of emdb."""

"""LanceDB tables, the FAISS index and the DuckDB views."""

"""One protocol a role, one adapter a backend. Imports without lancedb, av or faiss."""

"""Background jobs, which survive a closed page and a restarted server."""

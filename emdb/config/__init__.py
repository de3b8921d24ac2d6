"""Every tunable, with its unit and the reason for its default."""

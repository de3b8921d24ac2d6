"""The database as files: its folder and locks, flushing, backups and disk errors."""

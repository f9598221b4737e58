"""Taking memories in and out: imports, exports and backups."""

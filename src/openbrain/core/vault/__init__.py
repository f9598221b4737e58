"""Keeping a vault's files and their rows in step, in both directions."""

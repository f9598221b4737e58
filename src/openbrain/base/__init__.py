"""Helpers that use the standard library alone, so that hooks start fast."""

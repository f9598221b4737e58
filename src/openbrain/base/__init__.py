"""Helpers that load the standard library alone when imported, so that hooks start fast."""

"""Markdown notes, and the vault that holds them."""

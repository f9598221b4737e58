"""Markdown files: reading them, editing them without damage, and carrying them through git."""

"""The nouns: memories, filters, time and settings. No I/O but reading the settings."""

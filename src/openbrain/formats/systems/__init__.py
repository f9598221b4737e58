"""The tables of other memory systems, read from dumps or from their own database."""

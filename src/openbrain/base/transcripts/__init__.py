"""What was said and done in an agent's session, read from its transcript a line at a time.

No client's format is stable, so whatever is not recognised is passed over.
"""

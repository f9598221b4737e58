"""What follows from many memories: conflicts, entities, answers and wiki pages."""

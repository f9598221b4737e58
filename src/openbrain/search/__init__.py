"""From a query to ranked passages, a stage per file."""

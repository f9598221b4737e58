"""Ways in. A door parses, calls an operation as some principal, and renders."""

"""Models, local or remote, each behind a Protocol."""

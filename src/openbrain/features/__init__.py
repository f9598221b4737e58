"""The operations, in a package for each subject. `catalogue` imports them all."""

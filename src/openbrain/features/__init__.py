"""The operations. `catalogue` imports them all."""

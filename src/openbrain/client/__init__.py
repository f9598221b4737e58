"""The operations as typed methods."""

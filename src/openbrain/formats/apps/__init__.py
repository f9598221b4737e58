"""Readers for what other apps export: one file for each app."""

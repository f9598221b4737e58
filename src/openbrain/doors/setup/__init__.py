"""Connecting assistants: `brain setup`, and the agent profiles in a vault."""

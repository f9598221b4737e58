"""Slack: a channel's messages become memories, and a mention asks a question."""

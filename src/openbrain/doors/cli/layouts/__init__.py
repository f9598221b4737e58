"""The layouts of particular replies. Importing this package registers them."""

from openbrain.doors.cli.layouts import access, agents, knowledge, memories, vault

__all__ = ["access", "agents", "knowledge", "memories", "vault"]

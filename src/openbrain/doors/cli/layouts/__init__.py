"""The layouts of particular replies. Importing this package registers them."""

from openbrain.doors.cli.layouts import agents, knowledge, memories, vault

__all__ = ["agents", "knowledge", "memories", "vault"]

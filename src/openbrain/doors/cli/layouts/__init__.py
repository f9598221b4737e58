"""The layouts of particular replies. Importing this package registers them."""

from openbrain.doors.cli.layouts import knowledge, memories, vault

__all__ = ["knowledge", "memories", "vault"]

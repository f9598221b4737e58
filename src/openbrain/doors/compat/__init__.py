"""The names of four other memory systems, over our operations. They rename, and hold no rule."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from openbrain.doors.compat.toolset import Toolset

# Where each system's own server listens, so that its clients need no change.
PORTS = {"openbrain-mcp": 3000, "agents": 3100, "vault": 3333}


def toolset_called(name: str) -> "Toolset":
    toolset: Toolset = import_module(f"{__name__}.{name.replace('-', '_')}").TOOLS
    return toolset

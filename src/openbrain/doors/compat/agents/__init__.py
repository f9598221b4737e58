"""The tools, the routes and the NATS envelope of rodaddy/open-brain."""

from openbrain.doors.compat.agents.contract import TOOLS

__all__ = ["TOOLS"]

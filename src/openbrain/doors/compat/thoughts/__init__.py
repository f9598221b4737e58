"""The tools of dagonet/open-brain."""

from openbrain.doors.compat.thoughts import tasks, tools
from openbrain.doors.compat.thoughts.toolset import TOOLS

__all__ = ["TOOLS", "tasks", "tools"]  # Each declares its tools.

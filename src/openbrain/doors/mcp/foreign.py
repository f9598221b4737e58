"""The way to another system's tools, which are imported only when their toolset is named."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from openbrain.doors.compat.toolset import Toolset

OWN_TOOLSETS = ("default", "all")


def foreign_toolset(name: str) -> "Toolset | None":
    if name in OWN_TOOLSETS:
        return None
    from openbrain.doors.compat import toolset_called

    return toolset_called(name)

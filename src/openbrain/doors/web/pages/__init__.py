"""What each page asks of the operations. Importing a module here declares its pages."""

from openbrain.doors.web.pages import (
    conversations,
    drawings,
    finding,
    memories,
    review,
    settings,
    work,
)
from openbrain.doors.web.pages.registry import PAGES, Page

__all__ = [
    "PAGES",
    "Page",
    "conversations",
    "drawings",
    "finding",
    "memories",
    "review",
    "settings",
    "work",
]

"""The operations. Importing this package declares them all."""

from openbrain.core.operation import REGISTRY as OPERATIONS
from openbrain.features import (
    capture,
    directory,
    editing,
    exporting,
    history,
    importing,
    links,
    models,
    purge,
    reading,
    related,
    search,
    undo,
    upkeep,
)

__all__ = [
    "OPERATIONS",
    "capture",
    "directory",
    "editing",
    "exporting",
    "history",
    "importing",
    "links",
    "models",
    "purge",
    "reading",
    "related",
    "search",
    "undo",
    "upkeep",
]

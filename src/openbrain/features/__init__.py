"""The operations. Importing this package declares them all."""

from openbrain.core.operation import REGISTRY as OPERATIONS
from openbrain.features import (
    capture,
    directory,
    editing,
    evaluation,
    exporting,
    history,
    importing,
    links,
    models,
    past_searches,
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
    "evaluation",
    "exporting",
    "history",
    "importing",
    "links",
    "models",
    "past_searches",
    "purge",
    "reading",
    "related",
    "search",
    "undo",
    "upkeep",
]

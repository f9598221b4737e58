"""Every operation. Importing this module declares them all, with their background work."""

import pkgutil
from importlib import import_module

from openbrain import features
from openbrain.core.operation import REGISTRY as OPERATIONS

__all__ = ["OPERATIONS"]

for _module in pkgutil.walk_packages(features.__path__, f"{features.__name__}."):
    import_module(_module.name)

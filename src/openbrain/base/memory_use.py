"""Giving freed memory back to the system."""

import gc
import sys
from contextlib import suppress


def release_freed_memory() -> None:
    """Return freed memory to the system.

    glibc keeps what a model's many small allocations leave, some 200 MB, until it is asked.
    """
    gc.collect()
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError, OSError):  # Another C library.
            ctypes.CDLL(None).malloc_trim(0)

"""A disk on which no file can grow."""

import resource
from contextlib import contextmanager


@contextmanager
def full_disk(largest_file=0):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)

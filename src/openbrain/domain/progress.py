"""How long work tells a door what it is doing."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, activity: str, done: int, total: int) -> None: ...


def silent(activity: str, done: int, total: int) -> None:
    """Report to nobody."""

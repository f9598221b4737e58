"""Writing to a terminal or a pipe."""

import re
import sys
from typing import TYPE_CHECKING, ClassVar, Self

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# Control characters and direction overrides, with which stored text could redraw the terminal.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def print_json(document: str) -> None:
    """Write a JSON document to stdout in UTF-8, whatever the code page."""
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{document}\n".encode())
    sys.stdout.buffer.flush()


class ProgressBars:
    """A progress bar per activity, drawn on stderr if that is a terminal."""

    _showing: ClassVar["Progress | None"] = None

    def __init__(self) -> None:
        self._bars: dict[str, TaskID] = {}

    def __call__(self, activity: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            return
        if ProgressBars._showing is None:
            from rich.console import Console
            from rich.progress import Progress

            ProgressBars._showing = Progress(console=Console(stderr=True), transient=True)
            ProgressBars._showing.start()
            self._bars.clear()
        display = ProgressBars._showing
        if activity not in self._bars:
            self._bars[activity] = display.add_task(activity)
        display.update(self._bars[activity], completed=done, total=total)

    @classmethod
    def clear(cls) -> None:
        if cls._showing:
            cls._showing.stop()
            cls._showing = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clear()

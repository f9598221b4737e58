"""Converting documents in a process of their own.

A parser that meets a hostile or a broken file can crash, hang or eat all memory, and PDFium cannot
run in two threads. So that costs one file, and not the import or a server.
"""

import json
import subprocess
import sys
import threading
from contextlib import suppress

from openbrain.base.wording import shorten
from openbrain.formats.documents import worker
from openbrain.formats.documents.content import Content, Tick, UnreadableError

_PATIENCE_SECONDS = 120  # For one page, or for a document that has none.


class Converter:
    """It starts the process at the first document. That ends when its input does."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def convert(self, kind: str, data: bytes, encoding: str | None, tick: Tick) -> Content:
        process = self._process = self._process or _started()
        assert process.stdin
        with suppress(BrokenPipeError):  # It has died, which the reading finds.
            process.stdin.write(json.dumps([kind, len(data), encoding]).encode() + b"\n")
            process.stdin.write(data)
            process.stdin.flush()
        while (line := _next_line(process)).endswith(b"\n"):
            answer = json.loads(line)
            if "content" in answer:
                return Content(*answer["content"])
            if "refusal" in answer:
                raise UnreadableError(answer["refusal"])
            if "damage" in answer:
                raise UnreadableError(
                    f"is damaged ({shorten(answer['damage'], 100).rstrip('.')}). Save or download "
                    "it again."
                )
            tick(*answer["progress"])
        self.close()
        most = worker.MOST_MEMORY.get(kind, worker.USUAL_MEMORY)
        raise UnreadableError(
            f"is damaged, or expands to more than {most:,} bytes of memory or {_PATIENCE_SECONDS} "
            "seconds of reading. Save it again, or split it."
        )

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


def _started() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", worker.__name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _next_line(process: "subprocess.Popen[bytes]") -> bytes:
    assert process.stdout
    timer = threading.Timer(_PATIENCE_SECONDS, process.kill)
    timer.daemon = True
    timer.start()
    try:
        return process.stdout.readline()
    finally:
        timer.cancel()

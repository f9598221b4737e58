"""The process that converts documents, with a cap on its memory.

A request is a line of JSON and then the file's bytes. Each answer is a line of JSON.
"""

import json
import os
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import IO

from openbrain.formats.documents.content import Content, Tick, UnreadableError, within_length

_READERS = {
    "pdf": ("pdf", "read_pdf"),
    "word": ("office", "read_word"),
    "slides": ("office", "read_slides"),
    "page": ("web", "read_page"),
    "book": ("web", "read_book"),
    "mail": ("mail", "read_mail"),
}
MOST_MEMORY = {"pdf": 400_000_000}  # Beside the file itself.
USUAL_MEMORY = 1_500_000_000


def serve(requests: IO[bytes], answers: IO[str]) -> None:
    def answer(**values: object) -> None:
        print(json.dumps(values), file=answers, flush=True)

    for line in requests:
        kind, size, encoding = json.loads(line)
        _cap_memory(MOST_MEMORY.get(kind, USUAL_MEMORY) + size)
        try:
            content = _read(kind, requests.read(size), encoding, lambda *at: answer(progress=at))
            within_length(len(content.text))
            answer(content=content)
        except UnreadableError as error:
            answer(refusal=str(error))
        except MemoryError:
            os._exit(1)
        except Exception as error:  # Each library has its own for a damaged file.
            answer(damage=str(error) or type(error).__name__)


def _read(kind: str, data: bytes, encoding: str | None, tick: Tick) -> Content:
    module, name = _READERS[kind]
    reader = getattr(import_module(f"{__package__}.{module}"), name)
    if kind in ("page", "mail"):
        reader = partial(reader, encoding=encoding)
    content: Content = reader(data, tick)
    return content


def _cap_memory(most: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    with suppress(ValueError, OSError):  # There is a lower cap already.
        _, highest = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (most, highest))


if __name__ == "__main__":
    own_output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    serve(sys.stdin.buffer, own_output)

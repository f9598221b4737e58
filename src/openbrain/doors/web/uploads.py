"""An import from the browser: sent in pieces under the body limit, then read in the background."""

import logging
import os
import re
import secrets
import tempfile
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from openbrain.base.errors import BrainError, InvalidInputError, NotFoundError, TooManyError
from openbrain.core.principal import Caller
from openbrain.core.runtime import Runtime
from openbrain.doors.http.replies import for_outsiders
from openbrain.features.transfer.importing import import_

_LEAST_COUNTED = 20_000  # Bytes for a piece, so that an upload cannot be endless empty files.
_LARGEST = 2 << 30
_MOST_AT_ONCE = 4
_ABANDONED_AFTER_SECONDS = 600
_MOST_PROBLEMS = 10
_LARGEST_TRIED_FIRST = 100_000_000  # A trial reads the whole file once more.
_UNCLEAR_DATE = re.compile(r"'([^']+)' could start with the day or with the month")


@dataclass
class _Upload:
    owner: str
    folder: tempfile.TemporaryDirectory[str]
    file: Path
    touched: float = field(default_factory=time.monotonic)
    size: int = 0
    is_running: bool = False
    state: dict[str, Any] = field(default_factory=dict)


class Uploads:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._all: dict[str, _Upload] = {}
        self._lock = threading.Lock()

    def begin(self, owner: str, name: str) -> str:
        """Start an upload, and return its id.

        The name hints at the format, and a document is known by it.
        """
        with self._lock:
            for id, each in list(self._all.items()):
                if not each.is_running and (
                    each.owner == owner
                    or time.monotonic() - each.touched > _ABANDONED_AFTER_SECONDS
                ):
                    self._all.pop(id).folder.cleanup()
            if sum(each.file.parent.exists() for each in self._all.values()) >= _MOST_AT_ONCE:
                raise TooManyError("Other imports are under way. Try again when one is done.", 30)
            folder = tempfile.TemporaryDirectory(dir=self._runtime.home, prefix=".upload-")
            upload = _Upload(owner, folder, Path(folder.name) / _as_file_name(name))
            self._all[id := secrets.token_hex(16)] = upload
        return id

    def add(
        self, owner: str, id: str, offset: int, piece: bytes, path: str = "", changed_at: int = 0
    ) -> None:
        """Add to the file; or, if the upload is a folder, to the file at that path in it."""
        upload = self._own(owner, id)
        file = upload.file.joinpath(*map(_as_file_name, filter(None, path.split("/")[-20:])))
        try:
            upload.size += max(len(piece), _LEAST_COUNTED)
            if upload.state or upload.size > _LARGEST:
                raise InvalidInputError("The upload has begun, or is over 2 GB. Start again.")
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("ab") as opened:
                if opened.tell() != offset:
                    raise InvalidInputError("The upload is out of order. Start again.")
                opened.write(piece)
            if changed_at:
                os.utime(file, (changed_at, changed_at))
        except OSError as error:
            raise InvalidInputError(
                f"{file.name} cannot be saved here ({error.strerror}). Try a zip."
            ) from error

    def start(self, owner: str, id: str, caller: Caller, options: dict[str, Any]) -> None:
        upload = self._own(owner, id)

        def report(activity: str, done: int, total: int) -> None:
            upload.state = {"activity": activity, "done": done, "total": total}

        def run() -> None:
            try:
                upload.state = self._imported(
                    upload.file, replace(caller, progress=report), options
                )
            except Exception:
                logging.getLogger(__name__).exception("An import failed")
                upload.state = _failed("An internal error; the server's log has it.")
            finally:
                if "unclear_date" not in upload.state:
                    upload.folder.cleanup()
                upload.is_running, upload.touched = False, time.monotonic()

        if not upload.state or ("unclear_date" in upload.state and not upload.is_running):
            upload.is_running = True
            report("Reading", 0, 1)
            threading.Thread(target=run, name="import", daemon=True).start()

    def _imported(self, file: Path, caller: Caller, options: dict[str, Any]) -> dict[str, Any]:
        """What came of it; or with nothing imported, a date that the user has to be asked about."""
        if not options["date_order"] and _may_have_rows(file):
            trial = self._outcome(file, caller, options | {"dry_run": True})
            if unclear := _UNCLEAR_DATE.search("\n".join(trial["notices"])):
                return {"unclear_date": unclear[1]}
        return self._outcome(file, caller, options)

    def _outcome(self, file: Path, caller: Caller, options: dict[str, Any]) -> dict[str, Any]:
        try:
            reply = import_.run(self._runtime, caller, options | {"path": file, "no_wait": True})
        except BrainError as error:
            return _failed(str(for_outsiders(error)).replace(str(file), file.name))
        problems = [
            each.message if reply.format == "documents" else f"Line {each.line}: {each.message}"
            for each in reply.errors[:_MOST_PROBLEMS]
        ]
        totals = reply.model_dump(include={"imported", "skipped", "failed"})
        return totals | {"notices": [*problems, *reply.notices]}

    def state(self, owner: str, id: str) -> dict[str, Any]:
        return self._own(owner, id).state

    def _own(self, owner: str, id: str) -> _Upload:
        if not (upload := self._all.get(id)) or upload.owner != owner:
            raise NotFoundError("This server does not know that upload. Start again.")
        upload.touched = time.monotonic()
        return upload


def _failed(message: str) -> dict[str, Any]:
    return {"imported": 0, "skipped": 0, "failed": 1, "notices": [message]}


def _may_have_rows(file: Path) -> bool:
    is_table = file.suffix.lower() in (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson")
    return is_table and file.is_file() and file.stat().st_size < _LARGEST_TRIED_FIRST


def _as_file_name(name: str) -> str:
    """A name that leads to no other folder, and that every disk takes."""
    plain = re.sub(r"[^\w .,()+-]", "_", name[-200:])
    return plain.encode()[-200:].decode(errors="ignore").strip(". ") or "upload"

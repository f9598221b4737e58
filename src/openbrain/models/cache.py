"""Fetching a model once, and keeping it ready to run.

A model's folder appears by a rename, so it is either complete or absent.
"""

import hashlib
import logging
import os
import re
import shutil
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from openbrain.base.errors import BrainError, ModelUnavailableError, first_line
from openbrain.base.files import cause_and_cure
from openbrain.base.paths import models_folder
from openbrain.domain.memory import digest
from openbrain.models import integrity
from openbrain.models.failures import RememberedFailure

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
WEIGHTS_FOLDER = Path(__file__).with_name("weights")  # Our own, which come with the program.

_GRAPH_FORMAT = 1  # Raise it when `convert` writes another graph.
_REMEMBER_FAILURE_SECONDS = 600
_HUB_VARIABLES = ("HF_ENDPOINT", "HF_HUB_OFFLINE", "HF_HOME", "HTTPS_PROXY", "https_proxy")


@dataclass(frozen=True)
class Source:
    location: str  # A hub repository or a folder.
    revision: str | None = None
    onnx_file: str | None = None  # Without one, the graph is built from safetensors.
    adapter: Path | None = None  # Our own trained weights, which are added to the checkpoint's.

    def __str__(self) -> str:
        adapter = f"{zlib.crc32(self.adapter.read_bytes()):08x}" if self.adapter else None
        return " ".join(filter(None, (self.location, self.revision, self.onnx_file, adapter)))

    @property
    def files(self) -> list[str]:
        graph = [self.onnx_file] if self.onnx_file else ["config.json", "model.safetensors"]
        return [TOKENIZER, *graph]


class CachedModel:
    def __init__(self, source: Source) -> None:
        self.source = source
        name = source.adapter.stem if source.adapter else Path(source.location).name
        readable = re.sub(r"[^\w.-]+", "-", name)
        self.folder = models_folder() / f"{readable}-{digest(f'{source} {_GRAPH_FORMAT}')[:8]}"

    def is_ready(self) -> bool:
        return integrity.looks_intact(self.folder)

    def is_damaged(self) -> bool:
        """Whether the model is there but fails its checksums. It reads every byte."""
        return self.folder.exists() and integrity.is_proven_damaged(self.folder)

    def prepare(self, *, retry: bool = False) -> None:
        def fetch(draft: Path) -> None:
            if not retry and (reason := self.recent_failure()):
                raise ModelUnavailableError(reason)
            self._build(self._obtain(), draft)

        self._install(fetch, reads_all=retry)

    def copy_from(self, models: Path) -> None:
        """Install the model from `models`, a copy of another machine's models folder."""

        def copy(draft: Path) -> None:
            if not integrity.is_intact(models / self.folder.name):
                raise ModelUnavailableError(
                    f"{models} has no complete {self.folder.name}. Run `brain models fetch` on a "
                    "machine with a network, and copy the folder that `brain models` shows there."
                )
            shutil.copytree(models / self.folder.name, draft)

        self._install(copy, reads_all=True)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def recent_failure(self) -> str | None:
        """Why the last try failed, unless it is old or went by another route to the hub."""
        return self._failure.recent()

    @property
    def _failure(self) -> RememberedFailure:
        file = self._sibling_path("failed")
        return RememberedFailure(file, _REMEMBER_FAILURE_SECONDS, _hub_settings_digest())

    def _obtain(self) -> Path:
        local = Path(self.source.location).expanduser()
        if local.is_absolute():
            return local
        try:
            return download(self.source)
        except Exception as error:  # The hub client's errors have no common root.
            cure = "Run `brain models fetch` when the model hub can be reached."
            why = f"{first_line(error)}. {cure}"
            if isinstance(error, OSError) and error.strerror:
                why = cause_and_cure(error, cure)
            raise self._record_failure(f"Cannot download {self.source.location}: {why}") from error

    def _install(self, make: Callable[[Path], None], *, reads_all: bool) -> None:
        if self._is_sound(reads_all):
            return
        from filelock import FileLock

        draft = self._sibling_path("draft")
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._sibling_path("lock")):
                if self._is_sound(reads_all):  # Another process fetched it while this one waited.
                    return
                shutil.rmtree(draft, ignore_errors=True)
                try:
                    make(draft)
                    integrity.record(draft)
                    self.discard()
                    draft.rename(self.folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
                self._failure.clear()
        except OSError as error:
            why = cause_and_cure(error, "Set OPENBRAIN_MODELS to a folder that you can write to.")
            raise ModelUnavailableError(
                f"Cannot prepare {self.source.location} in {self.folder.parent}: {why}"
            ) from error

    def _is_sound(self, reads_all: bool) -> bool:
        try:
            return integrity.is_intact(self.folder, reads_all=reads_all)
        except OSError as error:  # No proof of damage, so no reason to replace it.
            why = cause_and_cure(
                error, "Try again; if it lasts, delete that folder and run `brain models fetch`."
            )
            raise ModelUnavailableError(f"Cannot read {self.folder}: {why}") from error

    def _build(self, origin: Path, draft: Path) -> None:
        if missing := [name for name in self.source.files if not (origin / name).is_file()]:
            raise ModelUnavailableError(
                f"{origin} has no {' or '.join(missing)}. "
                f"Name a folder that holds the files of {self.source.location}."
            )
        draft.mkdir()
        shutil.copyfile(origin / TOKENIZER, draft / TOKENIZER)
        if self.source.onnx_file:
            shutil.copyfile(origin / self.source.onnx_file, draft / GRAPH)
        else:
            from openbrain.models.convert import convert

            try:
                convert(origin, draft / GRAPH, self.source.adapter)
            except (BrainError, OSError):
                raise
            except Exception as error:
                raise self._record_failure(
                    f"The weights in {origin} are damaged: {first_line(error)}. "
                    "Delete that folder, then run `brain models fetch`."
                ) from error

    def _record_failure(self, reason: str) -> ModelUnavailableError:
        self._failure.record(reason)
        return ModelUnavailableError(reason)

    def _sibling_path(self, suffix: str) -> Path:
        return self.folder.with_name(f"{self.folder.name}.{suffix}")


def _hub_settings_digest() -> str:
    return digest(repr([os.environ.get(name) for name in _HUB_VARIABLES]))


def download(source: Source) -> Path:
    """Download into the hub client's own cache, and return the folder.

    That client draws the progress bar on stderr.
    """
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    fetch = partial(hf_hub_download, source.location, revision=source.revision)
    paths = {name: Path(str(fetch(name))) for name in source.files}
    for name, path in paths.items():
        if _fails_its_hash(path.resolve()):
            fetch(name, force_download=True)
    return paths[TOKENIZER].parent


def _fails_its_hash(blob: Path) -> bool:
    """Whether a file's content differs from the hash in its name.

    The hub's cache names a file by its SHA-256, or a small one by git's hash, and trusts it.
    """
    if re.fullmatch("[0-9a-f]{64}", blob.name):
        with blob.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() != blob.name
    if re.fullmatch("[0-9a-f]{40}", blob.name):
        data = blob.read_bytes()
        return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest() != blob.name
    return False

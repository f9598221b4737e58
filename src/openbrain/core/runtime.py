"""An open home: its settings, database and models, shared by every call in the process."""

import threading
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from openbrain.base.paths import make_home
from openbrain.core.embedding import Embedding
from openbrain.core.joiners import Joiners
from openbrain.core.sources import SOURCES_FILE
from openbrain.core.usage import UsageBuffer
from openbrain.core.vault.attachments import Vaults
from openbrain.domain.settings import CONFIG_FILE, Settings, load_settings
from openbrain.domain.time import Clock, system_clock
from openbrain.models.answerer import Answerer
from openbrain.models.catalogue import choose_embedder
from openbrain.models.local import LocalModel
from openbrain.models.reranker import LocalReranker
from openbrain.store.opening import open_database

if TYPE_CHECKING:
    from openbrain.models.note_models import NoteModels
    from openbrain.models.sifter import Sifter


class Runtime:
    def __init__(
        self, home: Path, clock: Clock = system_clock, settings: Settings | None = None
    ) -> None:
        self.home = home
        self.clock = clock
        self._config_stamp = self._stamp()
        self.settings = settings or load_settings(home)
        embedder = choose_embedder(self.settings.embedding, home)
        make_home(home)
        self.database = open_database(home, self.settings)
        self.embedding = Embedding(self.database, embedder, clock)
        self.cross_encoder = LocalReranker()
        self.usage = UsageBuffer(self.database)
        self.vaults = Vaults(home)
        self.source_lock = threading.Lock()
        self.source_looks: dict[Path, tuple[float, float]] = {}  # When, and the pause after.
        self.last_call = time.monotonic()
        self._reloading = threading.Lock()

    @property
    def reranker(self) -> LocalReranker | None:
        """The reranker, if it is on. Whoever turns the embedder off wants no model at all."""
        return (
            self.cross_encoder if self.settings.search.rerank and self.embedding.embedder else None
        )

    @cached_property
    def note_models(self) -> "NoteModels":
        """Made when first asked for, as a search needs none of them."""
        from openbrain.models.note_models import NoteModels

        return NoteModels.unloaded()

    @cached_property
    def answerer(self) -> Answerer:
        return Answerer()

    @cached_property
    def sifter(self) -> "Sifter":
        from openbrain.models.sifter import Sifter

        return Sifter()

    @cached_property
    def joiners(self) -> Joiners:
        return Joiners(self.database, self.embedding.embedder, self.settings.search, self.clock)

    @property
    def may_follow_documents(self) -> bool:
        """Without a vault or a source, the code that follows them need not be loaded."""
        return bool(self.vaults.all()) or (self.home / SOURCES_FILE).exists()

    def refresh(self) -> None:
        """Follow edits to config.toml, so that a running server changes model with the CLI.

        The database stays the one that was opened.
        """
        with self._reloading:
            if (stamp := self._stamp()) == self._config_stamp:
                return
            settings = load_settings(self.home)
            if settings.embedding != self.settings.embedding:
                embedder = choose_embedder(settings.embedding, self.home)
                self.embedding = Embedding(self.database, embedder, self.clock)
            self.settings, self._config_stamp = settings, stamp
            vars(self).pop("joiners", None)

    def local_models(self) -> list[LocalModel]:
        embedders = [each.embedder for each in (self.embedding, *self.joiners.allowed)]
        every = (*embedders, self.cross_encoder, self.answerer, self.sifter, *self.note_models)
        return [model for model in every if isinstance(model, LocalModel)]

    def close(self) -> None:
        self.vaults.close()
        self.usage.flush(patience=0.5)
        self.embedding.unload()
        self.cross_encoder.unload()
        for model in self.note_models if "note_models" in vars(self) else ():
            model.unload()
        for name in ("answerer", "sifter", "joiners"):
            vars(self).pop(name, None)
        self.database.close()

    def _stamp(self) -> tuple[int, int, int] | None:
        with suppress(OSError):
            status = (self.home / CONFIG_FILE).stat()
            return status.st_mtime_ns, status.st_size, status.st_ino
        return None

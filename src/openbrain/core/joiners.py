"""The models that join the configured embedder once a store has a use for them.

One that has joined is in the store's table of models, and so has a queue like any other.
"""

from collections.abc import Callable

from openbrain.core.embedding import Embedding, forget_model
from openbrain.domain.settings import SearchSettings
from openbrain.domain.time import Clock
from openbrain.models.catalogue import FOR_NOTES, MULTILINGUAL, joining_embedders
from openbrain.models.embedder import Embedder
from openbrain.search.language import is_foreign
from openbrain.store import chunks, counters, vectors
from openbrain.store.database import Connection, Database

Notice = Callable[[str], None]

_FEWEST_NOTES = 20  # Whoever only tries the program is spared the download.
_SAMPLE = 1000
_FEWEST_FOREIGN = 3
_LEAST_FOREIGN_SHARE = 0.01  # About one English note in a thousand is taken for foreign.
_GROWTH_TO_LOOK_AGAIN = 1.02


class Joiners:
    def __init__(
        self,
        database: Database,
        configured: Embedder | None,
        settings: SearchSettings,
        clock: Clock,
    ) -> None:
        self._database, self._settings = database, settings
        self._configured = configured
        self.for_notes, self.multilingual = (
            Embedding(database, each, clock) if each else None
            for each in joining_embedders(configured, settings)
        )
        self._sampled_at = -1
        self._last_seen: list[Embedding] | None = None

    @property
    def allowed(self) -> list[Embedding]:
        return [each for each in (self.multilingual, self.for_notes) if each]

    def joined(self) -> list[Embedding]:
        if not self.allowed:
            return []
        with self._database.reading() as connection:
            return self.joined_in(connection)

    def joined_in(self, connection: Connection) -> list[Embedding]:
        self._last_seen = [each for each in self.allowed if each.stored_model(connection)]
        return self._last_seen

    def last_seen(self) -> list[Embedding]:
        """Those that had joined when we last looked. It spares a search a transaction."""
        return self.joined() if self._last_seen is None else self._last_seen

    def update(self, notice: Notice) -> None:
        """Let those join that are needed, and drop the vectors of those that no longer may."""
        self._drop_the_unwanted()
        joined = self.joined()
        if self.multilingual not in joined:
            self.join_multilingual(notice)
        if self.for_notes and self.for_notes not in joined and self._has_many_notes():
            self.for_notes.register()
            notice(
                f"{FOR_NOTES} (420 MB) is fetched and joins the search, as it finds notes in other "
                "words. `note_model = false` under [search] forbids that."
            )

    def join_multilingual(self, notice: Notice) -> bool:
        """Let it join if it is forced to, or if enough of the store is not English."""
        is_forced = self._settings.multilingual is True
        if not (self.multilingual and (is_forced or self._has_other_languages())):
            return False
        self.multilingual.register()
        if not is_forced:
            notice(
                f"Some memories are not in English, so {MULTILINGUAL} (470 MB) is fetched and "
                "joins the search. `multilingual = false` under [search] forbids that."
            )
        return True

    def _has_many_notes(self) -> bool:
        if self._settings.note_model is True:
            return True
        with self._database.reading() as connection:
            return chunks.has_notes(connection, _FEWEST_NOTES)

    def _has_other_languages(self) -> bool:
        with self._database.reading() as connection:
            size = counters.read(connection, "chunk")
            if size <= self._sampled_at * _GROWTH_TO_LOOK_AGAIN:
                return False
            self._sampled_at, texts = size, chunks.sample_of_kept(connection, _SAMPLE)
        least = max(_FEWEST_FOREIGN, _LEAST_FOREIGN_SHARE * len(texts))
        return len(texts) >= least and sum(map(is_foreign, texts)) >= least

    def _drop_the_unwanted(self) -> None:
        if not self._configured:  # Turning all models off for a while loses no vector.
            return
        embedders = (self._configured, *(each.embedder for each in self.allowed))
        with self._database.reading() as connection:
            unwanted = [
                model
                for model in vectors.all_models(connection)
                if model.name in (FOR_NOTES, MULTILINGUAL)
                and all(model.identity != each.identity for each in embedders if each)
            ]
        for model in unwanted:
            with self._database.writing() as connection:
                forget_model(self._database, connection, model)

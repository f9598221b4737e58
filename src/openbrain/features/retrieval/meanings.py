"""A query's vectors: by the configured model, and by those that have joined it."""

from collections.abc import Iterator
from contextlib import contextmanager

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.embedding import Embedding
from openbrain.core.secrets import Secrets
from openbrain.features.common.neighbours import meanings_of
from openbrain.search.language import is_foreign
from openbrain.search.query import Found, Meaning
from openbrain.store.database import Connection

_CAUGHT_UP_TO = 300  # Passages; a few seconds. More are left to the jobs.


class QueryVectors:
    def __init__(self, context: Context, text: str) -> None:
        self.degraded = False
        self.pending = 0
        self.own: bytes | None = None  # The configured model's.
        self._context, self._text = context, text
        self._joined: dict[Embedding, bytes] = {}

    def make(self, *, is_required: bool, for_notes: bool) -> None:
        context = self._context
        if context.embedding.embedder is None and not is_required:  # As it was configured.
            return
        try:
            self.own = self._vector(context.embedding)
        except ModelUnavailableError as error:
            context.notice(f"Searched by keyword only. {error}")
            self.degraded = True
            return
        joiners = context.runtime.joiners
        for each in joiners.joined():
            if for_notes or each is not joiners.for_notes:
                self._add(each)

    def join_if_needed(self, best: list[Found]) -> bool:
        """Bring in the multilingual model if this search shows a need. Returns whether it did."""
        context, joiners = self._context, self._context.runtime.joiners
        if not (self.own and joiners.multilingual) or joiners.multilingual in joiners.joined():
            return False
        is_forced = context.settings.search.multilingual is True
        if not (is_forced or is_foreign(self._text) or any(is_foreign(e.passage) for e in best)):
            return False
        if joiners.join_multilingual(context.notice):
            self._add(joiners.multilingual)
        elif is_foreign(self._text):
            context.notice(
                "The model reads only English. To ask in other languages, set "
                "`multilingual = true` under [search] in config.toml."
            )
        return joiners.multilingual in self._joined

    @contextmanager
    def reading(self) -> Iterator[tuple[Connection, list[Meaning]]]:
        context = self._context
        with context.embedding.caught_up(context.readable, self.own) as (connection, state):
            self.pending = state.waiting
            if self.own and self.pending:
                context.notice(
                    f"Search by meaning does not cover {count(self.pending, 'passage')} yet. "
                    "Run `brain jobs run` to catch up now."
                )
            meanings = meanings_of(context, context.embedding, state.model, self.own)
            for each, vector in self._joined.items() if meanings else ():
                meanings += meanings_of(context, each, each.stored_model(connection), vector)
            yield connection, meanings

    def _add(self, embedding: Embedding) -> None:
        context, embedder = self._context, embedding.embedder
        assert embedder
        with context.reading() as connection:
            waiting = embedding.state(connection, context.readable).waiting
        try:
            if embedder.recipe.only_notes and not embedder.is_prepared():
                raise ModelUnavailableError("`brain models fetch` gets it.")  # Not worth a wait.
            self._joined[embedding] = vector = self._vector(embedding)
        except ModelUnavailableError as error:
            context.notice(f"Ranked without {embedder.name}. {error}")
            return
        if waiting > _CAUGHT_UP_TO:
            context.notice(
                f"{embedder.name} has yet to read {count(waiting, 'passage')}. "
                "Run `brain jobs run` to catch up now."
            )
        elif waiting:
            embedding.catch_up_briefly(context.readable, len(vector), waiting)

    def _vector(self, embedding: Embedding) -> bytes:
        # An endpoint should no more see a secret than the store should.
        text = Secrets(self._context).mask_text(self._text)
        return embedding.query_vector(text, self._context.caller.download_patience)

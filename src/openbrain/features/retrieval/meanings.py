"""A query's vectors: by the configured model, and by those that have joined it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.embedding import Embedding, State
from openbrain.core.secrets import Secrets
from openbrain.features.common.neighbours import meanings_of
from openbrain.search.language import is_foreign
from openbrain.search.query import Found, Meaning
from openbrain.store.database import Connection, ahead

_CAUGHT_UP_TO = 300  # Passages; a few seconds. More are left to the jobs.


class QueryVectors:
    def __init__(self, context: Context, text: str) -> None:
        self.degraded = False
        self.pending = 0
        self.own: bytes | None = None  # The configured model's.
        self._context, self._text = context, text
        self._joined: dict[Embedding, bytes] = {}
        self._tried: set[Embedding | None] = set()  # These two are of those that have joined.
        self._looked_after: set[Embedding] = set()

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
        if not for_notes:
            self._tried.add(joiners.for_notes)
        for each in joiners.last_seen():
            self._add(each)

    def join_if_needed(self, best: list[Found]) -> bool:
        """Bring in the multilingual model if this search shows a need. Returns whether it did."""
        context, joiners = self._context, self._context.runtime.joiners
        if not (self.own and joiners.multilingual) or joiners.multilingual in joiners.last_seen():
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
    def reading(
        self, announce: Callable[[Connection], object] = lambda connection: None
    ) -> Iterator[tuple[Connection, list[Meaning]]]:
        """A snapshot to search in. If a model has a little catching up to do, that comes first.

        `announce` names the reads that will follow.
        """
        context = self._context
        with context.reading() as connection:
            announce(connection)
            states = self._states(connection)
            if not self._behind(states):
                yield connection, self._meanings(states)
                return
        for each in self._behind(states):
            self._catch_up(each, states[each])
        with context.reading() as connection:
            announce(connection)
            yield connection, self._meanings(self._states(connection))

    def _states(self, connection: Connection) -> dict[Embedding, State]:
        """Of the configured model, and of those that have joined and are of use here."""
        context, own = self._context, self._context.embedding
        ahead(
            connection,
            *(partial(e.state, connection, context.readable) for e in (own, *self._joined)),
        )
        joined = context.runtime.joiners.joined_in(connection) if self.own else []
        wanted = [each for each in joined if each in self._joined or each not in self._tried]
        return {each: each.state(connection, context.readable) for each in (own, *wanted)}

    def _behind(self, states: dict[Embedding, State]) -> list[Embedding]:
        (own, state), *others = states.items()
        return [own] * bool(self.own and state.is_behind(self.own)) + [
            each
            for each, its in others
            if each not in self._tried or (its.waiting and each not in self._looked_after)
        ]

    def _catch_up(self, embedding: Embedding, state: State) -> None:
        context = self._context
        if embedding is context.embedding:
            embedding.catch_up_briefly(context.readable, len(self.own or b""))
            return
        self._add(embedding)
        self._looked_after.add(embedding)
        if not (embedding.embedder and (vector := self._joined.get(embedding))):
            return
        if state.waiting > _CAUGHT_UP_TO:
            context.notice(
                f"{embedding.embedder.name} has yet to read {count(state.waiting, 'passage')}. "
                "Run `brain jobs run` to catch up now."
            )
        elif state.waiting:
            embedding.catch_up_briefly(context.readable, len(vector), state.waiting)

    def _meanings(self, states: dict[Embedding, State]) -> list[Meaning]:
        context = self._context
        (own, state), *others = states.items()
        self.pending = state.waiting
        if self.own and self.pending:
            context.notice(
                f"Search by meaning does not cover {count(self.pending, 'passage')} yet. "
                "Run `brain jobs run` to catch up now."
            )
        meanings = meanings_of(context, own, state.model, self.own)
        for each, its in others if meanings else ():
            meanings += meanings_of(context, each, its.model, self._joined.get(each))
        return meanings

    def _add(self, embedding: Embedding) -> None:
        embedder = embedding.embedder
        if embedding in self._tried or not embedder:
            return
        self._tried.add(embedding)
        try:
            if embedder.recipe.only_notes and not embedder.is_prepared():
                raise ModelUnavailableError("`brain models fetch` gets it.")  # Not worth a wait.
            self._joined[embedding] = self._vector(embedding)
        except ModelUnavailableError as error:
            self._context.notice(f"Ranked without {embedder.name}. {error}")

    def _vector(self, embedding: Embedding) -> bytes:
        # An endpoint should no more see a secret than the store should.
        text = Secrets(self._context).mask_text(self._text)
        return embedding.query_vector(text, self._context.caller.download_patience)

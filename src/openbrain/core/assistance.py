"""The configured LLM, as one call or job may use it, and the topics that it must not see."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from openbrain.base.errors import ModelUnavailableError
from openbrain.domain.details import current_text
from openbrain.domain.memory import Memory
from openbrain.domain.settings import Settings
from openbrain.models.llm import Answer, Llm, NoAnswerError
from openbrain.search.analyse import query_terms, terms

Level = Literal["local", "assistant", "llm"]

# Ollama's usual context is 4,096 tokens, and it silently drops what overflows.
_LONGEST_QUOTE = 700
_MOST_QUOTED = 7000


class Assistance:
    def __init__(self, settings: Settings, home: Path, notice: Callable[[str], None]) -> None:
        self.llm = Llm(settings.llm, home, notice) if settings.llm.model else None
        self.failure: str | None = None
        self._notice = notice
        topics = (
            frozenset(term.text for term in query_terms(each.replace("-", " ")))
            for each in settings.denylist
        )
        self._denied = list(filter(None, topics))

    def close(self) -> None:
        if self.llm:
            self.llm.close()

    def denies(self, *texts: str) -> bool:
        """Whether they hold all the words of a denied topic, in any form that search would find."""
        words = {term.text for term in terms(" ".join(texts))} if self._denied else set()
        return any(topic <= words for topic in self._denied)

    def is_denied(self, memory: Memory) -> bool:
        """Whether its tags or its words name a denied topic; it may not have been tagged yet."""
        return self.denies(*memory.tags, memory.title or "", memory.text)

    def ask(
        self,
        task: str,
        data: dict[str, Any],
        schema: type[Answer],
        check: Callable[[Answer], str | None] = lambda _: None,
        *,
        can_wait: bool = False,
    ) -> Answer | None:
        """The LLM's answer. None if there is no LLM or it failed; the caller then goes on locally.

        Work that `can_wait` gets the error of an endpoint that is down, to be tried again later.
        """
        try:
            return self.llm.ask(task, data, schema, check) if self.llm else None
        except ModelUnavailableError as error:
            if can_wait and not isinstance(error, NoAnswerError):
                raise
            self.failure = str(error)
            self._notice(f"Went on without the LLM. {error}")
            return None

    def quote(
        self, memories: Sequence[Memory], passages: Sequence[str] = ()
    ) -> list[dict[str, Any]]:
        """The memories as data for a prompt, without denied ones, until the prompt is full.

        This is the only way that stored text gets into a prompt.
        """
        quoted: list[dict[str, Any]] = []
        room = _MOST_QUOTED
        for memory, text in zip(
            memories, passages or list(map(current_text, memories)), strict=True
        ):
            if self.is_denied(memory):
                continue
            room -= len(text[:_LONGEST_QUOTE].encode()) + 100
            if room < 0:
                break
            quoted.append(
                {
                    "id": memory.short_id,
                    "date": memory.created_at.date().isoformat(),
                    "author": memory.author,
                    "source": memory.source,
                    "text": text[:_LONGEST_QUOTE],
                }
            )
        return quoted

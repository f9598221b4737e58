"""The configured LLM, as one call or job may use it, and the topics that it must not see."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.folding import slug
from openbrain.domain.memory import Memory
from openbrain.domain.settings import Settings
from openbrain.models.llm import Answer, Llm

Level = Literal["local", "assistant", "llm"]

# Ollama's usual context is 4,096 tokens, and it silently drops what overflows.
_LONGEST_QUOTE = 700
_MOST_QUOTED = 7000


class Assistance:
    def __init__(self, settings: Settings, notice: Callable[[str], None]) -> None:
        self.llm = Llm(settings.llm) if settings.llm.model else None
        self.failure: str | None = None
        self._notice = notice
        denied = "|".join(re.escape(topic) for topic in map(slug, settings.denylist) if topic)
        self._denied = re.compile(rf"(?:^|-)(?:{denied})s?(?:-|$)") if denied else None

    def close(self) -> None:
        if self.llm:
            self.llm.close()

    def denies(self, *texts: str) -> bool:
        return bool(self._denied and any(self._denied.search(slug(text)) for text in texts))

    def is_denied(self, memory: Memory) -> bool:
        """By its tags, or by its words: a memory may not have been tagged yet."""
        return self.denies(*memory.tags, memory.title or "", memory.text)

    def ask(
        self,
        task: str,
        data: dict[str, Any],
        schema: type[Answer],
        check: Callable[[Answer], str | None] = lambda _: None,
    ) -> Answer | None:
        """None if there is no LLM, or if it failed; then the caller goes on locally."""
        try:
            return self.llm.ask(task, data, schema, check) if self.llm else None
        except ModelUnavailableError as error:
            self.failure = str(error)
            self._notice(f"Went on without the LLM. {error}")
            return None

    def quote(
        self, memories: Sequence[Memory], passages: Sequence[str] = ()
    ) -> list[dict[str, Any]]:
        """The only way that stored text gets into a prompt. It stops when the prompt is full."""
        quoted: list[dict[str, Any]] = []
        room = _MOST_QUOTED
        for memory, text in zip(
            memories, passages or [each.text for each in memories], strict=True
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

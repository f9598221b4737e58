"""Masking the secrets in a memory before it is stored."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NewType

from openbrain.base.masking import Masker
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.domain.memory import Memory

# A memory that has been through `Secrets.mask`.
Masked = NewType("Masked", Memory)

_FREE_TEXT_FIELDS = (
    *("text", "title", "ref", "tags", "people", "details", "metadata"),
    *("author", "source", "session", "project"),
)


def masked_by(masker: Masker, memory: Memory, fields: Iterable[str] = _FREE_TEXT_FIELDS) -> Masked:
    values = {name: getattr(memory, name) for name in fields if name in _FREE_TEXT_FIELDS}
    masked = {name: masker.value(value) for name, value in values.items() if value}
    is_clean = all(values[name] == value for name, value in masked.items())
    return Masked(memory if is_clean else replace(memory, **masked))


class Secrets:
    """Masks as the settings ask, and tells the caller what it did."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._masker = Masker()

    @property
    def found(self) -> Counter[str]:
        return self._masker.found

    def mask(self, memory: Memory, fields: Iterable[str] = _FREE_TEXT_FIELDS) -> Masked:
        if not self._context.settings.mask_secrets:
            return Masked(memory)
        return masked_by(self._masker, memory, fields)

    def mask_text(self, text: str) -> str:
        return self._masker.text(text) if self._context.settings.mask_secrets else text

    def report(self) -> None:
        if self.found:
            self._context.notice(
                f"Masked {count(self.found.total(), 'secret')} ({', '.join(self.found)}). "
                "To store such text as it is, set mask_secrets = false in config.toml."
            )

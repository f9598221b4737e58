"""Secrets that were stored in clear, under earlier rules or while masking was off."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from openbrain.base import spool
from openbrain.base.encoding import decode
from openbrain.base.masking import Masker
from openbrain.base.wording import count
from openbrain.core.catching_up import catch_up
from openbrain.core.context import Context
from openbrain.core.indexing import Indexer
from openbrain.core.outline import outline_of
from openbrain.core.secrets import masked_by
from openbrain.core.writer import Writer, writing
from openbrain.domain.details import IN_DATABASE_ONLY, approved, is_approved
from openbrain.domain.memory import Memory
from openbrain.features.admin.findings import Finding
from openbrain.features.memories.purge import erase_copies, erase_searches, store_what_waits
from openbrain.store import chunks, erasure, history, jobs, judgements, rewriting
from openbrain.store.database import Connection

STORED_SECRET = "stored-secret"

_OFFER = f"`brain doctor --fix --rule {STORED_SECRET}` masks them all, for good."
_BATCH = 500
_SHORTEST_REPEATED = 6
_BEYOND_THE_STORE = [
    "exports, markdown copies and backups that you made",
    "your vault's files, the files that you imported, and any git history",
    "the transcripts that assistants keep",
    "other namespaces, and other memories that repeat a secret with no sign before it",
]


class _Exposed(NamedTuple):
    """A memory's versions, oldest first, as they are and as they should be."""

    clear: list[Memory]
    masked: list[Memory]
    values: set[str]


class _Thorough(Masker):
    """Also masks known secrets where they stand without a sign, as in a title or a tag."""

    def __init__(self, known: set[str]) -> None:
        super().__init__()
        # A word or a number may well mean something else there.
        telling = [
            each
            for each in known
            if len(each) >= _SHORTEST_REPEATED and not (each.isalpha() or each.isdigit())
        ]
        choices = "|".join(map(re.escape, sorted(telling, key=len, reverse=True)))
        self._known = re.compile(choices, re.IGNORECASE) if telling else None

    def text(self, text: str) -> str:
        masked = super().text(text)
        return self._known.sub("[masked secret]", masked) if self._known else masked

    def repeats_one(self, text: str) -> bool:
        return bool(self._known and self._known.search(text))


def check_secrets(context: Context) -> Iterator[Finding]:
    """Name what holds a secret. No finding has a repair, as a mask cannot be taken back."""
    if not context.settings.mask_secrets:
        return
    offer = f" {_OFFER}"
    with context.reading() as connection:
        for clear, masked, values in _exposed(context, connection):
            memory, hide = masked[-1], _Thorough(values).text
            where = "in clear" if memory != clear[-1] else "in its history"
            message = f'{memory.short_id} "{hide(memory.display_title)}" has a secret {where}.'
            path = memory.path and hide(memory.path)
            yield Finding("warning", STORED_SECRET, message + offer, path)
            offer = ""  # Once is enough.
        if rewriting.has_remarks_to_reword(connection, context.namespace, Masker().value):
            message = "A past search, a conflict or a wiki page has a secret in clear."
            yield Finding("warning", STORED_SECRET, message + offer)


def mask_stored(context: Context) -> None:
    """Mask the namespace's secrets wherever a purge would reach them, and say what is left."""
    store_what_waits(context)
    with context.reading() as connection:  # Other writers need not wait while all is read.
        numbers = [each.clear[-1].number for each in _exposed(context, connection)]
    with writing(context, "mask", alone=True) as writer:
        connection = writer.connection
        exposed = list(_exposed(context, connection, numbers))
        masker = _Thorough({value for each in exposed for value in each.values})
        terms = {t for each in chunks.of_memories(connection, numbers) for t in each.terms.split()}
        _overwrite(context, writer, [each.masked for each in exposed])
        erase_searches(connection, context.namespace, set(), terms)
        rewriting.reword_remarks(connection, context.namespace, masker.value)
        context.trail_entry.targets.extend(each.clear[-1].id for each in exposed)
    _mask_spool(context.runtime.home, masker, exposed)
    out_of_reach = erase_copies(context) + _BEYOND_THE_STORE
    context.notice(
        f"Masked the secrets of {count(len(exposed), 'memory')}. Out of reach: "
        f"{'; '.join(out_of_reach)}. So change any password or key that is still in use."
    )
    for path in filter(masker.repeats_one, sorted({e.clear[-1].path or "" for e in exposed})):
        context.notice(
            f"The name of {masker.text(path)} holds a secret. Rename that file, and run this again."
        )
    catch_up(context, is_hurried=True)


def _exposed(
    context: Context, connection: Connection, numbers: Sequence[int] | None = None
) -> Iterator[_Exposed]:
    """The memories with a secret in any version, among these or in the whole namespace."""
    if numbers is None:
        numbers = rewriting.numbers_in(connection, context.namespace)
    for start in range(0, len(numbers), _BATCH):
        for life in history.of_memories(connection, numbers[start : start + _BATCH]).values():
            clear, masker = [memory for memory, _ in life], Masker()
            in_names = _in_former_names(context, clear)
            if _masked_life(context, clear, masker) != clear or in_names:
                values = masker.values | in_names
                yield _Exposed(clear, _masked_life(context, clear, _Thorough(values)), values)


def _in_former_names(context: Context, versions: list[Memory]) -> set[str]:
    """The secrets in a note's file that an earlier name of it holds, where no sign shows them."""
    path, in_file = versions[-1].path, Masker()
    former = "\n".join({each.path for each in versions if each.path and each.path != path})
    if context.vault and path and former:
        with suppress(OSError):
            in_file.text(decode((context.vault.root / path).read_bytes()))
    return {each for each in in_file.values if _Thorough({each}).repeats_one(former)}


def _masked_life(context: Context, versions: list[Memory], masker: Masker) -> list[Memory]:
    latest = versions[-1]
    masked = [_masked_version(each, latest.path, masker) for each in versions]
    if context.vault and latest.path and latest.status != "deleted":
        # A note is what its file says, and that has been read under today's rules.
        own = {k: v for k, v in masked[-1].details.items() if k in IN_DATABASE_ONLY}
        masked[-1] = replace(latest, details=latest.details | own)
    return masked


def _masked_version(version: Memory, todays_path: str | None, masker: Masker) -> Memory:
    masked: Memory = masked_by(masker, version)
    if version.path and version.path != todays_path:
        masked = replace(masked, path=masker.text(version.path))
    return approved(masked) if is_approved(version) else masked


def _overwrite(context: Context, writer: Writer, lives: list[list[Memory]]) -> None:
    """Store these versions in place of the old ones, and derive all else from them again."""
    connection, numbers = writer.connection, [life[-1].number for life in lives]
    erasure.unindex(connection, numbers)
    judgements.forget(connection, numbers)
    for life in lives:
        rewriting.overwrite(connection, life)
        # One indexer would take these for neighbours in their conversation.
        added = Indexer(connection).add([life[-1]], [outline_of(life)])
        owners = {chunk.id: context.namespace for chunk in added}
        context.embedding.enqueue(connection, owners, writer.now)
    latest = [life[-1] for life in lives]
    writer.follow_up(latest)
    kept = {each.number: each.namespace for each in latest if each.standing == "kept"}
    if kept and context.embedding.embedder:
        jobs.enqueue_anew(connection, jobs.NAMES, kept, writer.now)


def _mask_spool(home: Path, masker: Masker, exposed: list[_Exposed]) -> None:
    """Mask what still waits, for any destination. A damaged file can only be erased."""
    for file in map(str, list((home / spool.FOLDER).rglob("*"))):
        entry = spool.read_or_none(file)
        if isinstance(entry, dict) and (masked := masker.value(entry)) != entry:
            spool.write_private(file, masked, durable=True)
    pairs = (pair for each in exposed for pair in zip(each.clear, each.masked, strict=True))
    spool.erase(str(home), {clear.text for clear, masked in pairs if clear.text != masked.text})

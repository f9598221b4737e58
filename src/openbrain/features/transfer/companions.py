"""What an export holds beside its memories: kinds, wiki pages, verdicts and the distillation mark.

In the store they name memories by number, and in an export by id.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from openbrain.core.context import Context
from openbrain.core.secrets import Secrets
from openbrain.core.writer import Writer, writing
from openbrain.domain.memory import Link, digest
from openbrain.features.knowledge import strikes
from openbrain.formats.export import companion_line
from openbrain.formats.export_companions import Companion, Dispute, Kind, Mark, Page, Verdict
from openbrain.store import distilled, judgements, kinds, memories, pages
from openbrain.store.database import Connection

_BATCH = 500


def companion_lines(connection: Connection, namespace: str) -> Iterator[bytes]:
    def ids(numbers: Sequence[int]) -> dict[int, tuple[str, str]]:
        found = memories.having(connection, (namespace,), "number", numbers)
        return {each.number: (each.id, digest(each.text)) for each in found}

    for style in kinds.defined(connection, namespace).values():
        yield companion_line(Kind, style._asdict())
    for project, slug in pages.names(connection, namespace):
        for page in reversed(pages.versions(connection, namespace, project, slug)):
            sources = [id for id, _ in ids(page.sources).values()]
            yield companion_line(Page, asdict(page) | {"sources": sources})
    every = judgements.in_namespace(connection, namespace)
    for batch in (every[start : start + _BATCH] for start in range(0, len(every), _BATCH)):
        sides = ids([number for each in batch for number in (each.older, each.newer)])
        for each in (e for e in batch if e.older in sides and e.newer in sides):
            named = {"older": sides[each.older], "newer": sides[each.newer]}
            yield companion_line(Verdict, asdict(each) | named)
    turns, last = distilled.turns_through(
        connection, namespace, distilled.mark(connection, namespace)
    )
    for id, _ in ids([last]).values():
        yield companion_line(Mark, {"through": id, "turns": turns})


def store_companions(
    context: Context, secrets: Secrets, given: Sequence[Companion], batch: str
) -> None:
    """Store those that the namespace lacks, and whose memories it has."""
    namespace = context.namespace
    for start in range(0, len(given), _BATCH):
        with context.writing() as connection:
            for each in given[start : start + _BATCH]:
                if isinstance(each, Page):
                    _store_page(connection, namespace, secrets, each)
                elif isinstance(each, Verdict):
                    _store_verdict(connection, namespace, secrets, each)
                elif isinstance(each, Mark):
                    _store_mark(connection, namespace, each)
                elif isinstance(each, Kind) and each.name not in kinds.defined(
                    connection, namespace
                ):
                    kinds.define(connection, namespace, kinds.KindStyle(**dict(each)))
    disputes = [each for each in given if isinstance(each, Dispute)]
    for start in range(0, len(disputes), _BATCH):
        with writing(context, "import", batch=batch, embed=False) as writer:
            for dispute in disputes[start : start + _BATCH]:
                _store_dispute(writer, namespace, secrets, dispute)


def _store_page(connection: Connection, namespace: str, secrets: Secrets, page: Page) -> None:
    sources = memories.having(connection, (namespace,), "id", page.sources)
    name = (namespace, page.project, page.slug)
    is_news = all(e.compiled_at < page.compiled_at for e in pages.versions(connection, *name))
    # Without one of its sources, it may repeat what was purged.
    if is_news and len(sources) == len(set(page.sources)):
        stored = pages.WikiPage(
            *name,
            version=pages.next_version(connection, *name),
            paragraphs=[
                strikes.marked(dict(e) | {"text": secrets.mask_text(e.text)}, is_struck=e.struck)
                for e in page.paragraphs
            ],
            sources=[each.number for each in sources],
            level=page.level,
            compiled_at=page.compiled_at,
            rejection=page.rejection and secrets.mask_text(page.rejection),
        )
        pages.add(connection, stored)


def _store_verdict(
    connection: Connection, namespace: str, secrets: Secrets, verdict: Verdict
) -> None:
    found = memories.having(connection, (namespace,), "id", [verdict.older[0], verdict.newer[0]])
    numbers = {(each.id, digest(each.text)): each.number for each in found}
    older, newer = numbers.get(verdict.older), numbers.get(verdict.newer)
    if older and newer and all(e.older != older for e in judgements.of_newer(connection, newer)):
        fields = dict(verdict)
        fields.update(namespace=namespace, older=older, newer=newer)
        fields.update({e: secrets.mask_text(fields[e]) for e in ("reason", "note") if fields[e]})
        judgements.add(connection, [judgements.Judgement(**fields)])


def _store_dispute(writer: Writer, namespace: str, secrets: Secrets, dispute: Dispute) -> None:
    """Store it in place of our own guess about the pair, and settle it as it was settled there."""
    connection = writer.connection
    found = memories.having(connection, (namespace,), "id", [dispute.older, dispute.newer])
    sides = {each.id: each for each in found}
    older, newer = sides.get(dispute.older), sides.get(dispute.newer)
    if not (older and newer):
        return
    if any(each.id == dispute.id for each in judgements.of_newer(connection, newer.number)):
        return
    judgements.remove(connection, newer.number, [older.number])
    verdict = Verdict(
        **dispute.model_dump(exclude={"older", "newer", "settled"}),
        older=(older.id, digest(older.text)),
        newer=(newer.id, digest(newer.text)),
        is_conflict=True,
        level="llm",
    )
    _store_verdict(connection, namespace, secrets, verdict)
    if dispute.settled and older.status == newer.status == "active":
        link = Link(judgements.SETTLING_LINKS[dispute.settled], older.id)
        writer.update(newer, replace(newer, links=tuple(dict.fromkeys((*newer.links, link)))))


def _store_mark(connection: Connection, namespace: str, mark: Mark) -> None:
    for turn in memories.having(connection, (namespace,), "id", [mark.through]):
        # With more turns before it than the export had, some are this store's own, and unread.
        if distilled.turns_through(connection, namespace, turn.number)[0] <= mark.turns:
            distilled.advance(connection, namespace, turn.number)

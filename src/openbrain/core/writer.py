"""The one write path: mask, check, write to a row or a file, commit, and then embed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from openbrain.base.errors import ModelUnavailableError, StoreError
from openbrain.core import trail
from openbrain.core.context import Context
from openbrain.core.ledger import Ledger
from openbrain.core.outline import Outline
from openbrain.core.secrets import Masked, Secrets
from openbrain.domain.details import approved, is_approved
from openbrain.domain.episodes import Trace, sessions_of
from openbrain.domain.memory import DERIVING, PART_OF, Change, Memory, Revision, new_id
from openbrain.store import jobs
from openbrain.store.database import PATIENCE_SECONDS

if TYPE_CHECKING:
    from openbrain.core.vault.filing import Filing

Step = tuple[Memory, Memory]  # A memory as it is, and as it is to be.
Past = list[tuple[Masked, Change]]  # A memory's versions, the oldest first.

_MOST_EMBEDDED_AT_ONCE = 256


class Writer:
    """What an operation writes with, for one transaction."""

    def __init__(self, context: Context, ledger: Ledger, files: ExitStack) -> None:
        self.connection = ledger.connection
        self.now = ledger.now
        self.secrets = Secrets(context)
        self.vectors: list[bytes] = []  # Of its new passages, once `writing` has made them.
        self._context = context
        self._ledger = ledger
        self._files = files
        self._filing: Filing | None = None

    @property
    def change(self) -> Change:
        return self._ledger.change

    @property
    def filing(self) -> "Filing":
        """The editor of the vault's files, which stay locked until the transaction ends."""
        if self._filing is None:
            from openbrain.core.vault.filing import open_filing

            context = self._context
            self._filing = self._files.enter_context(
                open_filing(
                    context.vault, self._ledger, context.notice, masks=context.settings.mask_secrets
                )
            )
        return self._filing

    def start_change(self, *, undoes: str | None = None, id: str | None = None) -> None:
        """Put what follows under a change of its own, so that it is undone on its own."""
        self._ledger.start_change(undoes=undoes, id=id)

    def create(self, drafts: Sequence[Masked]) -> list[Memory]:
        """Store new memories, and queue their background jobs. One with a path becomes a file."""
        drafts = [Masked(self._with_approval(None, draft)) for draft in drafts]
        if any(draft.path for draft in drafts):
            created = [self.filing.create(draft) for draft in drafts]
        else:
            created = self.add_rows(drafts)
        self._pin_targets([(None, memory) for memory in created])
        self._ledger.follow_up(created, are_new=True)
        return created

    def add_rows(
        self, rows: Sequence[Masked | Past], outlines: Sequence[Outline] | None = None
    ) -> list[Memory]:
        """Store rows just as they are given: drafts, or from an export, all their versions.

        They get no background jobs, as an import could keep a laptop busy for hours.
        """
        lives = [
            [self._ledger.first_revision(row)]
            if isinstance(row, Memory)
            else [Revision(*version) for version in row]
            for row in rows
        ]
        return self._ledger.add(lives, outlines)

    def update(self, before: Memory, after: Memory) -> Memory:
        return self.update_all([(before, after)])[0]

    def update_all(self, steps: Sequence[Step]) -> list[Memory]:
        """Give each memory that changes a new version. One with a path is changed in its file,
        and is then what the file says."""
        steps = self._masked_and_checked(steps)
        self._pin_targets(steps)
        if any(before.path or after.path for before, after in steps):
            results = self.filing.update_all(steps)
        else:
            results = self._ledger.revise(steps)
        spoken = (each for step in steps if step[0] != step[1] for each in step)
        for project, session in sessions_of(spoken):
            self.renew_episode(project, session)
        return results

    def renew_episode(
        self,
        project: str | None,
        session: str,
        traces: Sequence[Trace] = (),
        *,
        after_purge: bool = False,
    ) -> None:
        """Bring a session's episode up to date with its turns, and with these traces of its work.

        After a purge, traces in prose are left out, as they may repeat what was erased.
        """
        from openbrain.core.episodes import renewal

        ledger, own_change, mask = self._ledger, self.change, self.secrets.mask_text
        if after_purge:
            traces = [Trace(kind="purge"), *(each for each in traces if not each.is_prose)]
        # Before they are cut short, as half a secret would not be recognised.
        traces = [e.model_copy(update={"name": mask(e.name), "text": mask(e.text)}) for e in traces]
        names = mask(project or "") or None, mask(session)
        before, after, void = renewal(self.connection, ledger.namespace, *names, traces, self.now)
        awaits_turns = bool(traces) and not after_purge
        if not (before or awaits_turns or after.status == "active"):
            return
        ledger.change = Change(new_id(), DERIVING, own_change.actor)
        ledger.revise([(each, replace(each, status="deleted")) for each in void])
        if before:
            ledger.derive_anew(before, self.secrets.mask(after))
        else:
            self.add_rows([self.secrets.mask(after)])
        ledger.change = own_change

    def update_rows(self, steps: Sequence[Step]) -> list[Memory]:
        """Change the rows of notes and leave their files alone; for a vault that is detached."""
        return self._ledger.revise(self._masked_and_checked(steps))

    def follow_up(self, written: Sequence[Memory]) -> None:
        """Queue the background jobs of memories that have become kept."""
        self._ledger.follow_up(written)

    def attach_vector(self, vector: bytes) -> None:
        """Store the first new passage's vector, if it was made beforehand: it saves a commit."""
        waiting = self._ledger.new_chunks
        if waiting and self._context.embedding.store(self.connection, {waiting[0].id: vector}):
            del waiting[0]

    def _masked_and_checked(self, steps: Sequence[Step]) -> list[Step]:
        """The steps, masked and checked."""
        steps = [
            (old, self._with_approval(old, self.secrets.mask(new, old.differences(new))))
            for old, new in steps
        ]
        for before, after in steps:
            self._ledger.check(before, after)
        return steps

    def _with_approval(self, before: Memory | None, after: Memory) -> Memory:
        """Mark a rule as approved if a person wrote it themselves."""
        if after.kind != "rule" or not self._context.caller.is_person or self.change.undoes:
            return after
        is_their_own = before is None or before.kind != "rule" or is_approved(before)
        return approved(after) if is_their_own else after

    def _pin_targets(self, steps: Sequence[tuple[Memory | None, Memory]]) -> None:
        """Have an id written into each note that is now linked to, so that it outlasts a rename."""
        added = [
            link for old, new in steps for link in new.links if not old or link not in old.links
        ]
        if added and self._context.vault:
            self.filing.to_pin.update(link.target for link in added if link.type != PART_OF)

    def _write_files(self) -> None:
        if self._filing:
            self._filing.finish()


@contextmanager
def writing(
    context: Context,
    action: str,
    *,
    batch: str | None = None,
    embed: bool = True,
    also: Sequence[str] = (),
    alone: bool = False,
    patience: float = PATIENCE_SECONDS,
) -> Iterator[Writer]:
    """Open a transaction. Once the block ends, the write is durable and found by meaning.

    No model runs inside it. Without `embed`, none runs at all: the vectors are left to the jobs.
    It locks the caller's namespace and `also` others or, if it has to be `alone`, the whole store.
    """
    context.embedding.register_once(patience)
    within = None if alone else [context.namespace, *also]
    transaction = context.runtime.database.writing(within, patience=patience)
    # The files are written last, and put back if the commit then fails.
    with ExitStack() as files, transaction as connection:
        trail.refuse_repeat(context, connection)
        ledger = Ledger(
            connection=connection,
            namespace=context.namespace,
            change=Change(new_id(), action, context.actor, context.caller.session, batch),
            now=context.runtime.clock(),  # Read under the lock, so that history is in order.
            embedding=context.embedding,
            job_kinds=_job_kinds(context),
        )
        writer = Writer(context, ledger, files)
        yield writer
        writer._write_files()
        trail.log(context, connection, "ok", ledger.touched)
    context.trail_entry.is_due = False
    writer.secrets.report()
    if embed:
        writer.vectors = _embed(context, ledger)


def _job_kinds(context: Context) -> list[str]:
    settings, kinds = context.settings, []
    if context.embedding.embedder or settings.llm.model:
        kinds.append(jobs.CHECK)
    if context.embedding.embedder:
        kinds.append(jobs.NAMES)
    if context.embedding.embedder and settings.enrich:
        kinds.append(jobs.READ)
    if settings.enrich and settings.llm.model:
        kinds.append(jobs.ENRICH)
    return kinds


def _embed(context: Context, ledger: Ledger) -> list[bytes]:
    """Make the vectors of a committed write. If that fails, its jobs do it later."""
    if not (ledger.new_chunks and context.embedding.embedder):
        return []
    passages = ledger.new_chunks[:_MOST_EMBEDDED_AT_ONCE]
    try:
        return context.embedding.embed_now(
            passages, context.namespace, context.caller.download_patience
        )
    except (ModelUnavailableError, StoreError) as error:
        context.notice(f"Saved, but found by keyword only until its vector is made. {error}")
        return []

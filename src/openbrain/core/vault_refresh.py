"""Finding what has changed in a vault. Every call starts here, so finding nothing is cheap."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from openbrain.base.errors import StoreBusyError, StoreError, VaultError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.principal import Caller, Principal
from openbrain.core.runtime import Runtime
from openbrain.core.vault.attachments import kept_elsewhere
from openbrain.core.vault.folder import Vault
from openbrain.core.writer import Writer, writing
from openbrain.domain.memory import EDITED_OUTSIDE
from openbrain.domain.progress import Progress, silent
from openbrain.store import files

ACTOR = "vault"  # In the history, of what was changed outside.

_ASSISTANT_WAITS_SECONDS = 8.0
_WORKER_TURN_SECONDS = 1.0
_WORTH_A_NOTICE = 100
_BATCH, _BATCH_BYTES = 100, 200_000  # Other writers wait for a batch.
_PATIENCE_SECONDS = 0.5  # For the write lock, as every call waits for this, even a read.
_FEW = 20  # More new notes than this are like an import, and are not checked for conflicts.


def refresh_for_call(context: Context, vault: Vault) -> None:
    """Bring the rows up to date before a call.

    A caller that cannot wait for a big first index is answered from the newest notes.
    """
    patience = context.caller.download_patience
    seconds = None if patience is None else min(patience, _ASSISTANT_WAITS_SECONDS)
    try:
        done, total = refresh(context.runtime, vault, context.caller.progress, seconds)
    except StoreBusyError:
        context.notice("The store is busy, so the latest edits to the vault may not show yet.")
        return
    except StoreError as error:  # What is indexed can still be read, and the index be mended.
        context.notice(f"The latest edits to the vault may not show yet. {error}")
        return
    if done < total:
        context.notice(f"Indexing the vault: {count(total - done, 'note')} to go; newest first.")
    elif total >= _WORTH_A_NOTICE:
        context.notice(f"Read {count(total, 'file')} of the vault.")
    if vault.namespace == context.namespace and context.caller.records_use:
        for message in vault.git_sync.take_messages():
            context.notice(message)
        vault.git_sync.pull_if_due()


def refresh_in_background(runtime: Runtime, vault: Vault) -> bool:
    """Pull and index for a moment. Returns whether there is more to index."""
    try:
        vault.git_sync.pull_if_due()
        if vault.is_behind or vault.is_due_a_scan:
            done, total = refresh(runtime, vault, silent, _WORKER_TURN_SECONDS)
            return done < total
    except VaultError as error:  # Every call reports it, and other work need not wait.
        logging.getLogger(__name__).debug("%s", error)
    return False


def refresh(
    runtime: Runtime, vault: Vault, progress: Progress = silent, seconds: float | None = None
) -> tuple[int, int]:
    """Bring the rows up to date. Returns how many of how many changed files were read."""
    with vault.scan_lock:
        found, among, to_reread = vault.scan_changes(runtime.settings.mask_secrets)
        if among == set():
            return 0, 0
        vault.is_behind = True
        if "" in found.unreadable:
            raise vault.missing("cannot be read")
        with runtime.database.reading() as connection:
            keeper = runtime.database.is_shared and files.owning_home(connection, vault.namespace)
            if keeper and keeper != vault.keeper:
                raise kept_elsewhere(vault.namespace)
            known: dict[str, int] = found.stamps
            if among is not None:
                known = {
                    p: e.stamp for p, e in files.at(connection, vault.namespace, among).items()
                }
            elif files.totals(connection, vault.namespace) != (len(known), sum(known.values())):
                known = files.stamps(connection, vault.namespace)
            gone = sorted(known.keys() - found.stamps.keys())
            gone = [path for path in gone if not path.startswith(tuple(found.unreadable))]
            if (
                gone
                and not found.stamps
                and len(gone) == files.totals(connection, vault.namespace)[0]
            ):
                vault.check_mounted(len(gone))
        changed = [
            p for p, stamp in found.stamps.items() if stamp != known.get(p) or p in to_reread
        ]
        done = 0
        if changed or gone:
            caller = Caller(
                source=ACTOR, principal=Principal(ACTOR, vault.namespace), progress=progress
            )
            context = Context.of(runtime, caller)
            done = _read_in_batches(context, vault, changed, gone, seconds, is_first=not known)
        vault.is_behind = done < len(changed)
        return done, len(changed)


def _read_in_batches(
    context: Context,
    vault: Vault,
    changed: list[str],
    gone: list[str],
    seconds: float | None,
    *,
    is_first: bool,
) -> int:
    """Read changed files, a transaction for each batch, and return how many were read in time.

    Nothing is deleted until all are: it may have moved.
    """
    from openbrain.core.vault.intake import Intake

    deadline = None if seconds is None else time.monotonic() + seconds
    with context.reading() as connection:
        gone_files = files.at(connection, vault.namespace, gone)
    masks = context.settings.mask_secrets
    intake = Intake(vault, gone_files, context.now, masks=masks, is_first=is_first)
    waiting = deque(sorted(changed, key=intake.reading_order))
    while True:
        with _writing_briefly(context, vault) as writer:
            batch = _next_batch(vault, waiting)
            created = intake.take(writer.filing.rows, batch)
            if len(changed) <= _FEW:
                writer.follow_up(created)
            if not waiting:
                intake.drop_what_is_gone(writer.filing.rows)
        done = len(changed) - len(waiting)
        if len(changed) > _BATCH:
            context.caller.progress("Reading the vault", done, len(changed))
        if not waiting or (deadline and time.monotonic() > deadline):
            return done


@contextmanager
def _writing_briefly(context: Context, vault: Vault) -> Iterator[Writer]:
    """The calls that queue behind one that found the store busy do not each wait anew."""
    was_busy = time.monotonic() - vault.found_busy_at < _PATIENCE_SECONDS
    patience = 0 if was_busy else _PATIENCE_SECONDS
    try:
        with writing(context, EDITED_OUTSIDE, embed=False, patience=patience) as writer:
            yield writer
    except StoreBusyError:
        vault.found_busy_at = vault.found_busy_at if was_busy else time.monotonic()
        raise


def _next_batch(vault: Vault, waiting: deque[str]) -> list[str]:
    batch: list[str] = []
    size = 0
    while waiting and len(batch) < _BATCH and size < _BATCH_BYTES:
        batch.append(waiting.popleft())
        with suppress(OSError):  # The reader of the batch meets that too.
            size += (vault.root / batch[-1]).stat().st_size
    return batch

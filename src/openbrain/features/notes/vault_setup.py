"""Attaching a vault, and letting go of it."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Unpack

from openbrain.base.errors import InvalidInputError, VaultError
from openbrain.base.wording import count, shorten
from openbrain.core.catching_up import catch_up
from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.source_refresh import forget_files, refresh_wholly
from openbrain.core.sources import Source
from openbrain.core.vault.filing import Filing
from openbrain.core.vault_refresh import refresh
from openbrain.core.writer import writing
from openbrain.domain.documents import is_document
from openbrain.domain.fields import Id, Name
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.filters import Description, described
from openbrain.features.common.lookup import find_to_change
from openbrain.features.notes.drafting import path_for
from openbrain.features.notes.vault_git import required_vault, vault_problems
from openbrain.markdown.daily_names import daily_path
from openbrain.markdown.layout import CONFIG_FILE
from openbrain.markdown.starter import starter_files
from openbrain.markdown.sync_tools import STALE_COPY, is_offloaded
from openbrain.store import files, memories

_EMBEDDED_AT_ONCE = 1000  # About half a minute.
_BATCH = 200

Folder = Annotated[Path | None, "A folder; without one, the nearest that has a brain.config.json."]


class VaultStatus(Reply):
    folder: str | None
    notes: int
    auto_commit: bool = False
    auto_push: bool = False
    uncommitted: int = 0  # Of the files that Open Brain wrote.
    synced_at: datetime | None = None
    problems: list[str]
    pending_vectors: int


class Detached(Reply):
    folder: str
    notes: int


class Adopted(Reply):
    adopted: int


@operation(
    Right.ADMIN,
    writes=False,
    needs_vault=False,
    local_only=True,
    help_group=HelpGroup.NOTES,
    help_line="Show or attach the folder that holds the notes",
)
def vault(context: Context) -> VaultStatus:
    """Show the vault: a folder of markdown notes that you own."""
    attached = context.runtime.vaults.of(context.namespace)
    with context.reading() as connection:
        notes = len(files.notes(connection, context.namespace))
        waiting = context.embedding.state(connection, context.readable).waiting
    if not attached:
        context.notice(
            "No vault is attached. Run `brain vault attach` or `brain vault init` with a folder."
        )
        return VaultStatus(folder=None, notes=notes, problems=[], pending_vectors=waiting)
    state = attached.git_sync.state()
    git = attached.layout.config.git if attached.root.is_dir() else None
    return VaultStatus(
        folder=str(attached.root),
        notes=notes,
        auto_commit=bool(git and git.auto_commit),
        auto_push=bool(git and git.auto_push),
        uncommitted=len(state.pending),
        synced_at=datetime.fromtimestamp(state.exchanged_at, UTC) if state.exchanged_at else None,
        problems=vault_problems(context),
        pending_vectors=waiting,
    )


@operation(Right.ADMIN, local_only=True, commands=("vault attach",))
def vault_attach(context: Context, folder: Folder = None) -> VaultStatus:
    """Use a folder as this namespace's vault. Nothing is written into it."""
    runtime = context.runtime
    runtime.vaults.attach(context.namespace, folder or nearest_vault(), runtime.database)
    if filters := required_vault(context).layout.obsidian.exclusions.filters:
        context.notice(
            f"Obsidian's excluded files are left out: {shorten(', '.join(filters), 200)}"
        )
    return _indexed(context)


@operation(Right.ADMIN, local_only=True, commands=("vault init",))
def vault_init(
    context: Context,
    folder: Annotated[Path | None, "A folder; without one, the attached vault."] = None,
    *,
    name: Annotated[Name, "What its settings call it."] = "Brain",
) -> VaultStatus:
    """Attach a folder, and give it the usual folders, templates and settings that it lacks."""
    runtime = context.runtime
    if folder:
        runtime.vaults.attach(context.namespace, folder, runtime.database)
    required_vault(context)
    with writing(context, "init") as writer:
        layout, edits = writer.filing.layout, writer.filing.edits
        for path, text in starter_files(layout, name).items():
            if edits.read(path) is None:
                edits.write(path, text.encode())
    return _indexed(context)


@operation(Right.ADMIN, needs_vault=False, local_only=True, commands=("vault move",))
def vault_move(context: Context, folder: Annotated[Path, "Where the vault is now."]) -> VaultStatus:
    """Follow a vault that you have moved, renamed or cloned anew."""
    root = folder.expanduser().resolve()
    context.notices.clear()  # They tell of the old place.
    with context.runtime.database.writing() as connection:
        known = files.stamps(connection, context.namespace)
        there = sum((root / path).is_file() or is_offloaded(root, path) for path in known)
        if not root.is_dir() or 2 * there < len(known):
            raise VaultError(
                f"{root} does not hold this vault's notes. Move or clone the vault there first; to "
                "use another vault, run `brain vault detach`."
            )
        context.runtime.vaults.point(connection, context.namespace, root)
    return _indexed(context)


@operation(
    Right.ADMIN, destructive=True, needs_vault=False, local_only=True, commands=("vault detach",)
)
def vault_detach(context: Context) -> Detached:
    """Stop using the vault. Its files stay as they are, and its notes are no longer found."""
    root = required_vault(context).root
    context.notices.clear()
    with writing(context, "detach") as writer:
        connection, namespaces = writer.connection, (context.namespace,)
        paths = files.stamps(connection, context.namespace)
        rows = [
            e
            for e in memories.having(connection, namespaces, "path", paths)
            if e.status != "deleted"
        ]
        writer.update_rows([(each, replace(each, status="deleted")) for each in rows])
        files.remove(connection, context.namespace, paths)
        context.runtime.vaults.release(connection, context.namespace)
    forget_files(context.runtime, Source(context.namespace, root, is_vault=True))
    context.notice(
        "Their history stays, for when you attach it again; `brain purge --status deleted` "
        "erases that."
    )
    if context.caller.vault:
        context.notice("Unset OPENBRAIN_VAULT, or the next command attaches it again.")
    return Detached(folder=str(root), notes=sum(each.standing == "kept" for each in rows))


@operation(Right.ADMIN, local_only=True, commands=("vault adopt",))
def vault_adopt(
    context: Context,
    id: Annotated[Id | None, "One memory; without it, all that the filters match."] = None,
    *,
    folder: Annotated[str | None, "Instead of the folder for each kind."] = None,
    **description: Unpack[Description],
) -> Adopted:
    """Turn memories that are in the database into files of the vault. They keep their ids."""
    required_vault(context)
    base = Selection(namespaces=(context.namespace,), statuses=("active", "superseded", "archived"))
    selection = described(context, base, description)
    with context.reading() as connection:
        numbers = (
            [find_to_change(context, connection, id).number]
            if id
            else memories.numbers(connection, selection)
        )
    adopted = 0
    for start in range(0, len(numbers), _BATCH):
        with writing(context, "adopt", embed=False) as writer:
            for memory in memories.selected(
                writer.connection, selection, numbers[start : start + _BATCH]
            ):
                if not (memory.path or is_document(memory)):  # That has a file already.
                    path = _place(context, writer.filing, memory, folder)
                    writer.update(memory, replace(memory, path=path))
                    adopted += 1
        context.caller.progress("Writing", min(start + _BATCH, len(numbers)), len(numbers))
    catch_up(context)
    return Adopted(adopted=adopted)


def _place(context: Context, filing: Filing, memory: Memory, folder: str | None) -> str:
    path = path_for(context, memory.title or filing.dated_name(memory), memory.kind, folder) or ""
    if memory.kind == "daily" and folder is None:
        path = daily_path(filing.layout, memory.created_at.astimezone().date())
    return filing.edits.free(
        filing.layout.place("archive", path) if memory.status == "archived" else path
    )


def _indexed(context: Context) -> VaultStatus:
    refresh(context.runtime, required_vault(context), context.caller.progress)
    refresh_wholly(context)
    for problem in required_vault(context).layout.problems:
        context.notice(problem)
    with context.reading() as connection:
        if copies := files.with_digest(connection, context.namespace, STALE_COPY):
            context.notice(
                f"Left out {count(len(copies), 'file')} taken for a sync tool's copy, such as "
                f"{copies[0]}. `brain doctor` names them."
            )
    status = vault.function(context)
    if status.pending_vectors <= _EMBEDDED_AT_ONCE:
        return status.model_copy(update={"pending_vectors": catch_up(context).pending_vectors})
    context.notice(
        "Every note is found by keyword now. Search by meaning covers "
        f"{count(status.pending_vectors, 'passage')} "
        "more once an assistant is connected, or after `brain jobs run`."
    )
    return status


def nearest_vault() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / CONFIG_FILE).is_file():
            return folder
    raise InvalidInputError(
        f"No folder around this one has a {CONFIG_FILE}. Name the vault's folder."
    )

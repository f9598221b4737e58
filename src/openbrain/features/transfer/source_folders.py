"""Sources: folders whose documents are kept indexed, and never written."""

from pathlib import Path
from typing import Annotated

from openbrain.base.errors import InvalidInputError, NotFoundError
from openbrain.base.project import detect_project
from openbrain.core.catching_up import catch_up
from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply, Value
from openbrain.core.source_refresh import followed_by, forget_files, refresh
from openbrain.core.sources import Source, save_sources, sources_in
from openbrain.domain.fields import Name
from openbrain.store import followed_files

_MOST_PROBLEMS = 50


class SourceShown(Value):
    folder: str
    project: str | None
    is_vault: bool
    documents: int
    failed: int
    problems: list[str]


class Sources(Reply):
    sources: list[SourceShown]
    pending_vectors: int = 0


class SourceRemoved(Reply):
    folder: str
    forgotten: int


@operation(
    Right.ADMIN,
    writes=False,
    local_only=True,
    commands=("sources", "sources list"),
    help_group=HelpGroup.DATA,
    help_line="Keep folders of documents indexed",
)
def sources(context: Context) -> Sources:
    """Bring the folders that are kept indexed up to date, and list them."""
    followed = followed_by(context.runtime, (context.namespace,))
    shown = [_refreshed(context, each) for each in followed]
    shown = [each for each in shown if not each.is_vault or each.documents or each.failed]
    if not shown:
        context.notice("No folder is kept indexed. Run `brain sources add` with one.")
    return Sources(sources=shown)


@operation(Right.ADMIN, local_only=True, commands=("sources add",))
def sources_add(
    context: Context,
    folder: Annotated[Path, "A folder of documents. Nothing is written into it."],
    *,
    project: Annotated[Name | None, "Instead of that of the repository around it."] = None,
    global_: Annotated[bool, "It belongs to no project."] = False,
    no_wait: Annotated[bool, "Leave the vectors to the background."] = False,
) -> Sources:
    """Keep a folder's documents indexed, through edits and deletions, as .gitignore allows."""
    runtime, root = context.runtime, folder.expanduser().resolve()
    if not root.is_dir():
        raise InvalidInputError(f"{root} is not a folder. For a single file, use `brain import`.")
    if project and global_:
        raise InvalidInputError("Give either a project or global.")
    source = Source(
        context.namespace, root, None if global_ else project or detect_project(str(root))
    )
    with runtime.database.writing():  # The lock also guards the file.
        _refuse_overlap(context, source)
        listed = sources_in(runtime.home)
        if source not in listed:
            save_sources(runtime.home, [*listed, source])
    shown = _refreshed(context, source)
    if not (shown.documents or shown.failed):
        context.notice("It has no documents yet, or .gitignore leaves them all out.")
    if no_wait:
        return Sources(sources=[shown])
    pending = catch_up(context, is_hurried=True).pending_vectors
    return Sources(sources=[shown], pending_vectors=pending)


@operation(Right.ADMIN, local_only=True, commands=("sources remove",))
def sources_remove(
    context: Context, folder: Annotated[Path, "One that `sources` lists."]
) -> SourceRemoved:
    """Stop following a folder, and forget its documents. Its files are left alone."""
    runtime, root = context.runtime, folder.expanduser().resolve()
    with runtime.source_lock:
        with runtime.database.writing():
            listed = sources_in(runtime.home)
            own = [e for e in listed if (e.namespace, e.root) == (context.namespace, root)]
            if not own:
                raise NotFoundError(f"{root} is no source. `brain sources` lists them.")
            save_sources(runtime.home, [each for each in listed if each not in own])
        forgotten = forget_files(runtime, own[0])
    return SourceRemoved(folder=str(root), forgotten=forgotten)


def _refuse_overlap(context: Context, source: Source) -> None:
    root = source.root
    if root.is_relative_to(context.runtime.home.resolve()):
        raise InvalidInputError(f"{root} is in Open Brain's own home. Name a folder of documents.")
    for other in followed_by(context.runtime, (context.namespace,)):
        if other.is_vault and root.is_relative_to(other.root):
            raise InvalidInputError(f"{root} is in the vault, whose documents are found already.")
        overlaps = root.is_relative_to(other.root) or other.root.is_relative_to(root)
        if overlaps and other != source and not other.is_vault:
            where = f"the project {other.project}" if other.project else "no project"
            raise InvalidInputError(
                f"{other.root} is a source already, in {where}. Run `brain sources remove` with "
                "it first."
            )


def _refreshed(context: Context, source: Source) -> SourceShown:
    look = refresh(context.runtime, source, context.caller.progress)
    with context.reading() as connection:
        files = followed_files.of(connection, source.namespace, source.place)
    problems = list(dict.fromkeys([*look.problems, *(e.problem for e in files if e.problem)]))
    return SourceShown(
        folder=str(source.root),
        project=source.project,
        is_vault=source.is_vault,
        documents=len({id for each in files for id in each.documents}),
        failed=len(problems),
        problems=problems[:_MOST_PROBLEMS],
    )

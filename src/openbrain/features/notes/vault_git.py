"""The vault and git."""

from typing import Annotated

from openbrain.base.errors import VaultError
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.vault.folder import Vault
from openbrain.core.vault_refresh import refresh
from openbrain.markdown.exchange import CONFLICT_COPY
from openbrain.store import files

_MOST_NAMED = 10


class Synced(Reply):
    committed: int
    pulled: bool
    pushed: bool
    problems: list[str]


@operation(Right.ADMIN, local_only=True, commands=("vault sync",))
def vault_sync(
    context: Context,
    *,
    all: Annotated[bool, "Also commit what you changed by hand."] = False,
) -> Synced:
    """Commit what Open Brain wrote, then pull, merge and push."""
    vault = required_vault(context)
    repository = vault.git_sync.repository()
    changed = repository.uncommitted() if all and repository else []
    own = [
        p
        for p in changed
        if p == ".gitignore" or not any(e.startswith(".") for e in p.split("/")[:-1])
    ]
    context.notices.clear()  # An earlier failure is either over now, or will be said again.
    try:
        outcome = vault.git_sync.exchange(also=own, by_hand=True)
    finally:
        news = vault.git_sync.take_messages()
    refresh(context.runtime, vault, context.caller.progress)
    return Synced(**outcome._asdict(), problems=vault_problems(context), notices=news)


def required_vault(context: Context) -> Vault:
    if not context.vault:
        raise VaultError("No vault is attached. Run `brain vault attach` with a folder first.")
    return context.vault


def vault_problems(context: Context) -> list[str]:
    """The vault's problems that last until someone acts: a lost folder, git, conflict copies."""
    if not (vault := context.vault):
        return []
    with context.reading() as connection:
        copies = sorted(filter(CONFLICT_COPY.search, files.stamps(connection, context.namespace)))
    problems = [] if vault.root.is_dir() else [str(vault.missing("is missing"))]
    problems += vault.git_sync.state().problems.values()
    return problems + [
        f"{path} is another machine's version of a note. Take what you need from it, and delete it."
        for path in copies[:_MOST_NAMED]
    ]

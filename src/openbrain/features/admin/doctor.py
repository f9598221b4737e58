"""The health of the store, the models and the vault."""

import shutil
import stat
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from openbrain.base.errors import BrainError, StoreBusyError, StoreError, VaultError
from openbrain.base.spool import CAPTURES, SLACK, Spool
from openbrain.base.wording import count
from openbrain.core import automatic_backups, routines
from openbrain.core.catching_up import catch_up
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Value, paged
from openbrain.core.vault_refresh import refresh
from openbrain.features.admin.findings import SEVERITIES, Finding, Severity
from openbrain.features.admin.key_checks import check_keys
from openbrain.features.admin.models import models_fetch
from openbrain.features.admin.reindexing import reindex
from openbrain.features.admin.stored_secrets import STORED_SECRET, check_secrets, mask_stored
from openbrain.features.admin.vault_checks import check_vault
from openbrain.features.common.filters import Limit, Offset
from openbrain.store import backups, chunks, jobs, runs

_LITTLE_ROOM = 20_000_000


class FindingView(Value):
    severity: Severity
    rule: str
    message: str
    path: str | None
    fixable: bool


class Health(Page):
    ITEMS = "findings"

    findings: list[FindingView]
    errors: int
    warnings: int
    by_rule: dict[str, int]
    fixed: int

    def failure(self) -> str | None:
        return f"The doctor found {count(self.errors, 'error')}." if self.errors else None


@operation(
    Right.ADMIN,
    needs_vault=False,
    family=Family.ADMIN,
    help_group=HelpGroup.DATA,
    help_line="Check the store, the models and the vault",
)
def doctor(
    context: Context,
    *,
    fix: Annotated[bool, "Repair what can be repaired safely."] = False,
    rule: Annotated[
        str | None, "Only this rule's findings. With fix, stored-secret masks them for good."
    ] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Health:
    """Check the store, the models and the vault. It fails if it finds an error."""
    context.notices.clear()  # What stopped the vault is a finding.
    found, fixed = _findings(context), 0
    if fix:
        repairs = [each.repair for each in found if each.repair and rule in (None, each.rule)]
        if rule == STORED_SECRET and any(each.rule == rule for each in found):
            repairs.append(lambda: mask_stored(context))  # It has no undo, so only by name.
        repairs += [e.repair_by_name for e in found if e.repair_by_name and rule == e.rule]
        for repair in repairs:
            _try(context, repair)
        before, found = len(_problems(found)), _findings(context) if repairs else found
        fixed = max(before - len(_problems(found)), 0)
    return _health(found, rule, fixed, offset, limit)


@operation(Right.READ, family=Family.EDITING, commands=("vault check",))
def vault_check(context: Context, *, limit: Limit = 50, offset: Offset = 0) -> Health:
    """Run the doctor's checks of the vault alone. It needs no admin, and repairs nothing."""
    found = list(check_vault(context, context.vault)) if context.vault else []
    if not context.vault:
        context.notice("No vault is attached, so there is nothing to check.")
    return _health(found, None, 0, offset, limit)


def _problems(found: list[Finding]) -> list[Finding]:
    return [each for each in found if (each.rule, each.severity) != ("backup", "info")]


def _health(found: list[Finding], rule: str | None, fixed: int, offset: int, limit: int) -> Health:
    severities = Counter(each.severity for each in found)
    shown, position = paged([e for e in found if rule in (None, e.rule)][offset:], offset, limit)
    return Health(
        findings=[FindingView(**each._asdict(), fixable=bool(each.repair)) for each in shown],
        errors=severities["error"],
        warnings=severities["warning"],
        by_rule=Counter(each.rule for each in found),
        fixed=fixed,
        **position,
    )


def _try(context: Context, repair: Callable[[], object]) -> None:
    try:
        repair()
    except (BrainError, OSError) as error:
        context.notice(f"One repair failed. {error}")


def _findings(context: Context) -> list[Finding]:
    database = context.runtime.database
    if damage := database.damage():  # The other checks would stumble over it.
        message = f"The database is damaged: {damage[0][:200]}. {database.cure_for_damage}"
        return [Finding("error", "database", message, repair=lambda: reindex.function(context))]
    found = [
        *_check_disk(context),
        *_check_store(context),
        *_check_backups(context),
        *check_keys(context),
        *_check_models(context),
    ]
    if vault := context.vault:
        try:
            refresh(context.runtime, vault)
            found += check_vault(context, vault)
        except (VaultError, StoreError) as error:
            found.append(Finding("error", "vault", str(error)))
    found += check_secrets(context)  # Now that the vault has been read.
    # The first few of every rule come first, so that one page shows them all.
    seen: Counter[str] = Counter()

    def order(each: Finding) -> tuple[bool, int, str]:
        seen[each.rule] += 1
        return seen[each.rule] > 5, SEVERITIES.index(each.severity), each.rule

    return sorted(found, key=order)


def _check_disk(context: Context) -> Iterator[Finding]:
    """Report a full or read-only disk. Reading still works there, so no other check sees it."""
    runtime = context.runtime
    try:
        with suppress(StoreBusyError), runtime.database.writing((), patience=0):
            pass
    except StoreError as error:
        yield Finding("error", "disk", f"Nothing can be saved. {error}")
    if (free := shutil.disk_usage(runtime.home).free) < _LITTLE_ROOM:
        message = f"The disk of {runtime.home} has {free // 1_000_000} MB left. Free some space."
        yield Finding("warning", "disk", message)


def _check_store(context: Context) -> Iterator[Finding]:
    runtime = context.runtime
    with context.reading() as connection:
        unindexed = chunks.count_unindexed(connection, context.namespace)
        backlogs = {k: jobs.backlog(connection, k, context.readable) for k in routines.FOLLOW_UPS}
        last_runs = {run.name: run for run in reversed(runs.recent(connection, context.namespace))}
        shortcomings = runtime.database.shortcomings(connection)
    for message in shortcomings:
        yield Finding("warning", "database", message)
    if unindexed:
        message = f"The index lacks {count(unindexed, 'memory')}. Run `brain reindex`."
        yield Finding("error", "index", message, repair=lambda: reindex.function(context))
    failures = {name: run.error for name, run in last_runs.items() if name in routines.ROUTINES}
    for name, error in (failures | {kind: each.error for kind, each in backlogs.items()}).items():
        if error:
            yield Finding("warning", "jobs", f"The last {name} job failed: {error}")
    home = str(runtime.home)
    spools = Spool(home), Spool(home, door=SLACK), Spool(home, door=CAPTURES)
    if refused := [file for each in spools for file in each.refused()]:
        message = f"{count(len(refused), 'spooled write')} had to be set aside; see `brain spool`."
        yield Finding("warning", "spool", message)
    with suppress(OSError):
        if sys.platform != "win32" and runtime.home.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            message = f"Other users can look into {runtime.home}. Give it the mode 700."
            yield Finding("warning", "home-mode", message, repair=lambda: runtime.home.chmod(0o700))


def _check_backups(context: Context) -> Iterator[Finding]:
    runtime, age = context.runtime, "There is no automatic backup yet."
    if made := automatic_backups.of_store(runtime):
        hours = max((context.now - made[0].at) // timedelta(hours=1), 0)
        old = count(hours // 24, "day") if hours >= 48 else count(hours, "hour")
        age = f"The last backup is {old} old: {made[0].path}."
    if automatic_backups.is_overdue(runtime, 2 * automatic_backups.EVERY):
        message = f"{age} Run `brain jobs run backup`."
        yield Finding(
            "warning", "backup", message, repair=lambda: automatic_backups.back_up(runtime)
        )
    elif made:
        yield Finding("info", "backup", age)
    earlier = [
        e for e in automatic_backups.of_home(runtime.home, context.settings) if e not in made
    ]
    for each in earlier[:1]:
        with context.reading() as connection:
            more = backups.count_beyond(connection, each.path)
        if more:
            message = (
                f"This store was begun anew, and a backup of the one before has {more:,} more "
                f"memories. To bring them back, run `brain rescue --yes --backup {each.path}`; if "
                "you do not want them, delete those backups."
            )
            yield Finding("warning", "backup", message)


def _check_models(context: Context) -> Iterator[Finding]:
    runtime, embedder = context.runtime, context.embedding.embedder
    wanted = [model for model in (embedder, runtime.reranker) if model]
    if damaged := [model.name for model in runtime.local_models() if model.cached.is_damaged()]:
        message = f"Damaged on disk: {', '.join(damaged)}. Run `brain models fetch`."
        yield Finding("error", "models", message, repair=lambda: models_fetch.function(context))
    elif missing := [model.name for model in wanted if not model.is_prepared()]:
        message = f"Not downloaded yet: {', '.join(missing)}. Run `brain models fetch`."
        yield Finding("warning", "models", message, repair=lambda: models_fetch.function(context))
    elif embedder:
        try:
            context.embedding.query_vector("Is it working?", None, is_awaited=False)
        except BrainError as error:
            yield Finding("error", "models", str(error))
    with context.reading() as connection:
        waiting = context.embedding.state(connection, context.readable).waiting
    if waiting:
        message = f"Found by keyword only: {count(waiting, 'passage')}. Run `brain jobs run`."
        yield Finding("info", "pending-vectors", message, repair=lambda: catch_up(context))

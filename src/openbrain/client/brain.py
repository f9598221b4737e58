"""`Brain`: the Python door, which the other doors use too."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Concatenate, Self

from openbrain.base.errors import InvalidInputError
from openbrain.base.paths import find_home, named_vault
from openbrain.base.wording import did_you_mean
from openbrain.client.target import run
from openbrain.core.operation import Arguments, Operation, Result
from openbrain.core.principal import Caller
from openbrain.core.reply import Reply
from openbrain.core.runtime import Runtime
from openbrain.domain.time import Clock, system_clock
from openbrain.features import catalogue as features

if TYPE_CHECKING:
    from openbrain.client.target import Target
    from openbrain.core.worker import Worker


def _method(
    operation: Operation[Arguments, Result],
) -> Callable[Concatenate["Brain", Arguments], Result]:
    signature = inspect.signature(operation.function)

    def method(brain: "Brain", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        names = [each.name for each in operation.parameters if each.is_positional]
        if len(args) > len(names):
            raise TypeError(f"{operation.name}() takes {len(names)} positional arguments")
        arguments = {name.removesuffix("_"): value for name, value in kwargs.items()}
        arguments |= zip(names, args, strict=False)
        return run(brain.target, operation, brain.caller, arguments)

    method.__name__ = operation.function.__name__
    method.__doc__ = operation.description
    method.__signature__ = signature  # type: ignore[attr-defined]
    return method


class Brain:
    """An open home, or a server. It may be shared between threads."""

    def __init__(self, runtime: "Target", caller: Caller) -> None:
        self.target = runtime
        self.caller = caller
        self._worker: Worker | None = None

    @classmethod
    def open(
        cls,
        home: str | os.PathLike[str] | None = None,
        *,
        project: str | None = None,
        session: str | None = None,
        vault: str | os.PathLike[str] | None = None,
        clock: Clock = system_clock,
    ) -> Self:
        """Open `home`, or else OPENBRAIN_HOME or the platform's data folder, creating it if new."""
        caller = Caller(
            source="python",
            is_person=True,
            project=project,
            session=session,
            vault=named_vault(vault),
        )
        return cls(Runtime(find_home(home), clock), caller)

    @classmethod
    def connect(
        cls,
        url: str,
        token: str,
        *,
        project: str | None = None,
        session: str | None = None,
        home: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Use a server. While it is away, writes wait in the spool of `home` and return
        `Spooled`."""
        from openbrain.client.remote import Remote

        caller = Caller(source="python", is_person=True, project=project, session=session)
        return cls(Remote(url, token, find_home(home)), caller)

    @property
    def runtime(self) -> Runtime:
        if not isinstance(self.target, Runtime):
            raise InvalidInputError("That works only on the server's own machine. Run it there.")
        return self.target

    def acting_as(self, **caller: Any) -> Self:
        """The same open home for another `Caller`, such as another project or principal."""
        return type(self)(self.target, replace(self.caller, **caller))

    def call(self, name: str, arguments: Mapping[str, Any]) -> Reply:
        """Run an operation by its name."""
        operations = features.OPERATIONS
        if name not in operations:
            raise InvalidInputError(
                f"There is no operation {name!r}.{did_you_mean(name, operations)}"
            )
        reply: Reply = run(self.target, operations[name], self.caller, arguments)
        return reply

    def start_worker(self) -> None:
        """Do waiting jobs in a background thread until `close`; for long-lived processes."""
        from openbrain.core.worker import Worker

        if not isinstance(self.target, Runtime):
            self.target.keep_replaying()
        elif self._worker is None:
            self._worker = Worker(self.runtime)
            self._worker.start()

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
        self.target.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    capture = _method(features.capture.capture)
    search = _method(features.search.search)
    fetch = _method(features.reading.fetch)
    fetch_many = _method(features.reading.fetch_many)
    browse = _method(features.reading.browse)
    related = _method(features.related.related)

    update = _method(features.editing.update)
    forget = _method(features.editing.forget)
    undelete = _method(features.editing.undelete)
    archive = _method(features.editing.archive)
    unarchive = _method(features.editing.unarchive)
    supersede = _method(features.links.supersede)
    link = _method(features.links.link)
    unlink = _method(features.links.unlink)
    history = _method(features.history.history)
    undo = _method(features.undo.undo)
    purge = _method(features.purge.purge)

    people = _method(features.directory.people)
    topics = _method(features.directory.topics)
    kinds = _method(features.directory.kinds)
    kinds_define = _method(features.directory.kinds_define)
    search_history = _method(features.past_searches.search_history)
    clear_search_history = _method(features.past_searches.clear_search_history)

    suggest_tags = _method(features.enrichment.suggest_tags)
    actions = _method(features.action_items.actions)
    actions_resolve = _method(features.action_items.actions_resolve)
    entities = _method(features.entities.entities)
    entities_merge = _method(features.entities.entities_merge)
    audit = _method(features.conflicts.audit)
    conflicts_list = _method(features.conflicts.conflicts_list)
    conflicts_resolve = _method(features.conflicts.conflicts_resolve)

    ask = _method(features.answers.ask)
    summarize = _method(features.answers.summarize)
    review = _method(features.reviews.review)
    digest = _method(features.reviews.digest)
    digest_save = _method(features.reviews.digest_save)
    wiki_get = _method(features.wiki.wiki_get)
    wiki_list = _method(features.wiki.wiki_list)
    wiki_refresh = _method(features.wiki.wiki_refresh)
    wiki_compile = _method(features.wiki.wiki_compile)
    wiki_reject = _method(features.wiki.wiki_reject)

    note_create = _method(features.note_editing.note_create)
    note_append = _method(features.note_editing.note_append)
    note_edit = _method(features.note_editing.note_edit)
    note_replace = _method(features.note_editing.note_replace)
    note_set = _method(features.note_editing.note_set)
    note_write = _method(features.note_editing.note_write)
    note_move = _method(features.note_editing.note_move)
    note_list = _method(features.note_lists.note_list)
    note_links = _method(features.note_lists.note_links)
    daily_log = _method(features.daily.daily_log)
    task_list = _method(features.tasks.task_list)
    task_show = _method(features.tasks.task_show)
    task_create = _method(features.tasks.task_create)
    task_update = _method(features.tasks.task_update)
    task_done = _method(features.tasks.task_done)
    project_list = _method(features.projects.project_list)
    project_create = _method(features.projects.project_create)
    project_update = _method(features.projects.project_update)
    overview = _method(features.overview.overview)
    vault = _method(features.vault_setup.vault)
    vault_attach = _method(features.vault_setup.vault_attach)
    vault_init = _method(features.vault_setup.vault_init)
    vault_move = _method(features.vault_setup.vault_move)
    vault_detach = _method(features.vault_setup.vault_detach)
    vault_adopt = _method(features.vault_setup.vault_adopt)
    vault_sync = _method(features.vault_git.vault_sync)
    vault_copy = _method(features.vault_copy.vault_copy)
    vault_check = _method(features.doctor.vault_check)
    doctor = _method(features.doctor.doctor)

    context = _method(features.context_packs.context)
    context_parts = _method(features.context_packs.context_parts)
    recall = _method(features.context_packs.recall)
    session_list = _method(features.sessions.session_list)
    session_start = _method(features.sessions.session_start)
    session_event = _method(features.sessions.session_event)
    session_get = _method(features.sessions.session_get)
    session_wrap = _method(features.sessions.session_wrap)
    record = _method(features.recording.record)
    rules = _method(features.rules.rules)
    rules_approve = _method(features.rules.rules_approve)
    decide = _method(features.records.decide)
    contacts = _method(features.records.contacts)
    contacts_save = _method(features.records.contacts_save)
    facts = _method(features.records.facts)
    facts_save = _method(features.records.facts_save)
    facts_verify = _method(features.records.facts_verify)
    activity = _method(features.activity.activity)
    distil = _method(features.distilling.distil)
    candidates = _method(features.grading.candidates)
    grade = _method(features.grading.grade)

    token_create = _method(features.tokens.token_create)
    token_list = _method(features.tokens.token_list)
    token_revoke = _method(features.tokens.token_revoke)
    whoami = _method(features.tokens.whoami)
    user_create = _method(features.users.user_create)
    user_list = _method(features.users.user_list)
    user_password = _method(features.users.user_password)
    user_remove = _method(features.users.user_remove)
    share = _method(features.sharing.share)
    unshare = _method(features.sharing.unshare)
    trail = _method(features.audit_trail.trail)
    get_contract = _method(features.contract.get_contract)
    backup = _method(features.backups.backup)
    verify = _method(features.backups.verify)
    restore = _method(features.backups.restore)
    import_rows = _method(features.importing.import_rows)
    export_rows = _method(features.exporting.export_rows)

    counts = _method(features.dashboard.counts)
    timeline = _method(features.dashboard.timeline)
    graph = _method(features.graph_and_map.graph)
    map = _method(features.graph_and_map.map)
    embeddings = _method(features.graph_and_map.embeddings)
    grade_batch = _method(features.grading.grade_batch)

    import_ = _method(features.importing.import_)
    export = _method(features.exporting.export)

    status = _method(features.store_status.status)
    jobs = _method(features.background_jobs.jobs)
    jobs_run = _method(features.background_jobs.jobs_run)
    eval = _method(features.evaluation.eval)
    reindex = _method(features.reindexing.reindex)
    models = _method(features.models.models)
    models_fetch = _method(features.models.models_fetch)
    models_import = _method(features.models.models_import)
    models_use = _method(features.models.models_use)

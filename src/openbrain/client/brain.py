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
from openbrain.features.access import audit_trail, invitations, tokens, users
from openbrain.features.admin import (
    background_jobs,
    contract,
    dashboard,
    doctor,
    evaluation,
    llm_choice,
    models,
    reindexing,
    store_status,
)
from openbrain.features.agents import (
    chores,
    contacts,
    context_packs,
    decisions,
    distilling,
    event_search,
    grading,
    recording,
    repo_facts,
    rules,
    sessions,
    tidying,
    working_set,
)
from openbrain.features.catalogue import OPERATIONS
from openbrain.features.knowledge import (
    answers,
    conflicts,
    directory,
    entities,
    graph,
    meaning_map,
    reviews,
    wiki,
)
from openbrain.features.memories import (
    activity,
    capture,
    editing,
    enrichment,
    history,
    links,
    purge,
    reading,
    sharing,
    undo,
)
from openbrain.features.notes import daily, note_editing, note_lists, vault_git, vault_setup
from openbrain.features.planning import action_items, overview, projects, renaming, tasks
from openbrain.features.retrieval import past_searches, related, search
from openbrain.features.transfer import backups, exporting, importing, source_folders, vault_copy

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
        return brain._run(operation, arguments)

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
        if name not in OPERATIONS:
            raise InvalidInputError(
                f"There is no operation {name!r}.{did_you_mean(name, OPERATIONS)}"
            )
        reply: Reply = self._run(OPERATIONS[name], arguments)
        return reply

    def _run(self, operation: Operation[..., Result], arguments: Mapping[str, Any]) -> Result:
        return run(self.target, operation, self.caller, arguments)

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

    # By subject. One that has its module's name follows that module's others, as it hides it.

    capture = _method(capture.capture)
    fetch = _method(reading.fetch)
    fetch_many = _method(reading.fetch_many)
    browse = _method(reading.browse)
    update = _method(editing.update)
    forget = _method(editing.forget)
    undelete = _method(editing.undelete)
    archive = _method(editing.archive)
    unarchive = _method(editing.unarchive)
    supersede = _method(links.supersede)
    link = _method(links.link)
    unlink = _method(links.unlink)
    history = _method(history.history)
    undo = _method(undo.undo)
    purge = _method(purge.purge)
    suggest_tags = _method(enrichment.suggest_tags)
    activity = _method(activity.activity)
    share = _method(sharing.share)
    unshare = _method(sharing.unshare)

    search = _method(search.search)
    related = _method(related.related)
    search_history = _method(past_searches.search_history)
    clear_search_history = _method(past_searches.clear_search_history)

    note_create = _method(note_editing.note_create)
    note_append = _method(note_editing.note_append)
    note_edit = _method(note_editing.note_edit)
    note_replace = _method(note_editing.note_replace)
    note_set = _method(note_editing.note_set)
    note_write = _method(note_editing.note_write)
    note_move = _method(note_editing.note_move)
    note_list = _method(note_lists.note_list)
    note_links = _method(note_lists.note_links)
    daily_log = _method(daily.daily_log)
    vault = _method(vault_setup.vault)
    vault_attach = _method(vault_setup.vault_attach)
    vault_init = _method(vault_setup.vault_init)
    vault_move = _method(vault_setup.vault_move)
    vault_detach = _method(vault_setup.vault_detach)
    vault_adopt = _method(vault_setup.vault_adopt)
    vault_sync = _method(vault_git.vault_sync)

    actions = _method(action_items.actions)
    actions_resolve = _method(action_items.actions_resolve)
    task_list = _method(tasks.task_list)
    task_show = _method(tasks.task_show)
    task_create = _method(tasks.task_create)
    task_update = _method(tasks.task_update)
    task_done = _method(tasks.task_done)
    project_list = _method(projects.project_list)
    project_create = _method(projects.project_create)
    project_update = _method(projects.project_update)
    project_rename = _method(renaming.project_rename)
    overview = _method(overview.overview)

    people = _method(directory.people)
    topics = _method(directory.topics)
    kinds = _method(directory.kinds)
    kinds_define = _method(directory.kinds_define)
    entities_merge = _method(entities.entities_merge)
    entities = _method(entities.entities)
    audit = _method(conflicts.audit)
    conflicts_list = _method(conflicts.conflicts_list)
    conflicts_resolve = _method(conflicts.conflicts_resolve)
    ask = _method(answers.ask)
    summarize = _method(answers.summarize)
    review = _method(reviews.review)
    digest = _method(reviews.digest)
    digest_save = _method(reviews.digest_save)
    wiki_get = _method(wiki.wiki_get)
    wiki_list = _method(wiki.wiki_list)
    wiki_refresh = _method(wiki.wiki_refresh)
    wiki_compile = _method(wiki.wiki_compile)
    wiki_strike = _method(wiki.wiki_strike)
    wiki_reject = _method(wiki.wiki_reject)
    graph = _method(graph.graph)
    map = _method(meaning_map.map)
    embeddings = _method(meaning_map.embeddings)

    context = _method(context_packs.context)
    context_parts = _method(context_packs.context_parts)
    recall = _method(context_packs.recall)
    session_list = _method(sessions.session_list)
    session_start = _method(sessions.session_start)
    session_event = _method(sessions.session_event)
    session_get = _method(sessions.session_get)
    session_wrap = _method(sessions.session_wrap)
    session_search = _method(event_search.session_search)
    session_jot = _method(working_set.session_jot)
    session_scratch = _method(working_set.session_scratch)
    record = _method(recording.record)
    rules_approve = _method(rules.rules_approve)
    rules = _method(rules.rules)
    decide = _method(decisions.decide)
    contacts_save = _method(contacts.contacts_save)
    contacts = _method(contacts.contacts)
    facts = _method(repo_facts.facts)
    facts_save = _method(repo_facts.facts_save)
    facts_verify = _method(repo_facts.facts_verify)
    distil = _method(distilling.distil)
    candidates = _method(grading.candidates)
    grade = _method(grading.grade)
    grade_batch = _method(grading.grade_batch)
    tidy = _method(chores.tidy)
    tidy_apply = _method(tidying.tidy_apply)

    vault_copy = _method(vault_copy.vault_copy)
    backup = _method(backups.backup)
    verify = _method(backups.verify)
    restore = _method(backups.restore)
    import_rows = _method(importing.import_rows)
    sources = _method(source_folders.sources)
    sources_add = _method(source_folders.sources_add)
    sources_remove = _method(source_folders.sources_remove)
    import_ = _method(importing.import_)
    export_rows = _method(exporting.export_rows)
    export = _method(exporting.export)

    token_create = _method(tokens.token_create)
    token_list = _method(tokens.token_list)
    token_revoke = _method(tokens.token_revoke)
    whoami = _method(tokens.whoami)
    user_create = _method(users.user_create)
    user_invite = _method(invitations.user_invite)
    user_list = _method(users.user_list)
    user_password = _method(users.user_password)
    user_remove = _method(users.user_remove)
    trail = _method(audit_trail.trail)

    vault_check = _method(doctor.vault_check)
    doctor = _method(doctor.doctor)
    get_contract = _method(contract.get_contract)
    counts = _method(dashboard.counts)
    timeline = _method(dashboard.timeline)
    status = _method(store_status.status)
    jobs = _method(background_jobs.jobs)
    jobs_run = _method(background_jobs.jobs_run)
    eval = _method(evaluation.eval)
    reindex = _method(reindexing.reindex)
    models_fetch = _method(models.models_fetch)
    models_import = _method(models.models_import)
    models_llm = _method(llm_choice.models_llm)
    models_use = _method(models.models_use)
    models = _method(models.models)

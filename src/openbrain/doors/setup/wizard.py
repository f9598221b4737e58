"""`brain setup`: from nothing to connected assistants, in steps that are safe to repeat."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openbrain.base.errors import BrainError, InvalidInputError, ModelUnavailableError, first_line
from openbrain.base.paths import make_home, models_folder, named_vault
from openbrain.base.spool import read_or_none, write_private
from openbrain.base.wording import count, did_you_mean
from openbrain.client.brain import Brain
from openbrain.client.target import open_target
from openbrain.core.principal import Caller
from openbrain.core.vault.attachments import Vaults
from openbrain.domain.keys import save_keys
from openbrain.domain.progress import Progress, silent
from openbrain.domain.settings import load_settings, save_settings
from openbrain.doors.setup import connecting, past, program
from openbrain.doors.setup.changes import Changes, Outcome, Report, Step, fingerprint
from openbrain.doors.setup.clients import Client, known_clients
from openbrain.doors.setup.config_files import bytes_of
from openbrain.doors.setup.connecting import Launch
from openbrain.doors.setup.hook_settings import CHOICES
from openbrain.markdown.layout import CONFIG_FILE, Layout
from openbrain.markdown.scan import scan

JOURNAL = "setup.json"

_ANSWERS = "setup-answers.json"
_HAD_HOOKS_FIRST = ("claude-code", "codex")  # Before answers were kept.
_MOST_PROBLEMS = 5
_SIGNS_OF_CODE = (
    "pyproject.toml",
    "package.json",
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "setup.py",
    "Gemfile",
)
_PINNED = ("OPENBRAIN_NAMESPACE", "OPENBRAIN_EMBEDDING_MODEL", "OPENBRAIN_DB_SCHEMA")
# These may hold a password, so they go into the private config.toml and not into a client's file.
_SAVED = {"db_url": "OPENBRAIN_DB_URL", "url": "OPENBRAIN_URL", "token": "OPENBRAIN_TOKEN"}


@dataclass
class Setup:
    home: Path
    dry_run: bool = False
    only: list[str] = field(default_factory=list)
    progress: Progress = silent
    ask: Callable[[str], bool] | None = None  # Only at a terminal.
    report: Report = field(default_factory=lambda: Report(steps=[]))

    def install(
        self, folder: Path | None, *, with_vault: bool, adopt: bool, choices: dict[str, bool | None]
    ) -> Report:
        """Prepare the vault and the models, and connect the assistants.

        A choice that is None stays as it was.
        """
        clients = self._clients()
        if (server := load_settings(self.home).url) and folder:
            raise InvalidInputError(
                f"This machine uses {server}, and a vault belongs to the server. Name no folder."
            )
        # A set-up that has run before without a vault does not make one unasked.
        has_none = self._journal() and not (named_vault(folder) or Vaults(self.home).all())
        root = (
            self._checked_vault_folder(folder, adopt)
            if with_vault and not (server or has_none)
            else None
        )
        choices = choices | {"record": self._ask_to_record(clients, choices.get("record"))}
        launch = Launch(self._program(), self._environment())
        self._prepare(root)
        for client in clients:
            with self._noting_failure(client.name):
                self._connect(client, launch, choices)
        with self._noting_failure("past"):
            self._bring_in_past(clients, choices.get("past"))
        if not clients:
            entry = {
                "mcpServers": {
                    connecting.SERVER: launch.server(known_clients()["cursor"])
                    | {"env": launch.environment}
                }
            }
            self._note(
                "assistants", "skipped", f"None was found. Give yours this: {json.dumps(entry)}"
            )
        if not self.dry_run:
            with self._noting_failure("check"):
                self._note("check", "done", _call_over_mcp(launch))
        return self.report

    def undo(self) -> Report:
        """Disconnect the assistants.

        A file that nothing else has changed gets its old bytes back. No memory is touched.
        """
        journal = self._journal()
        staying = {
            each.skills
            for each in known_clients().values()
            if self.only and each.name not in self.only and each.is_found
        }
        for client in self._clients():
            with self._noting_failure(client.name):
                changes = Changes(self.home)
                connecting.register(changes, client, None)
                if client.hooks_file:
                    connecting.set_hooks(changes, client, None, set())
                if client.skills and client.skills not in staying:
                    connecting.set_skills(changes, client.skills, journal, remove=True)
                for path in changes.paths:
                    entry = journal.pop(str(path), {})
                    original = bytes_of(Path(entry["original"])) if entry.get("original") else None
                    if (
                        entry.get("is_exact")
                        and entry["written"] == fingerprint(bytes_of(path))
                        and (original is not None or not entry["original"])
                    ):
                        changes.write(path, original)
                is_changed = bool(changes.paths)
                if is_changed and not self.dry_run:
                    changes.apply()
                    write_private(str(self.home / JOURNAL), journal)
                self._note(
                    client.name,
                    self._outcome(is_changed),
                    "Disconnected." if is_changed else "It was not connected.",
                )
        self.report.notices.append("Your memories, your vault and the program are still there.")
        return self.report

    def _clients(self) -> list[Client]:
        known = known_clients()
        for name in set(self.only) - known.keys():
            raise InvalidInputError(
                f"There is no client {name!r}.{did_you_mean(name, known)} Use {', '.join(known)}."
            )
        return [
            each
            for each in known.values()
            if (each.name in self.only if self.only else each.is_found)
        ]

    def _checked_vault_folder(self, folder: Path | None, adopt: bool) -> Path:
        vaults, namespace = Vaults(self.home), load_settings(self.home).namespace
        attached = vaults.of(namespace)
        root = Path(
            named_vault(folder) or (attached.root if attached else Path.home() / "brain")
        ).resolve()
        vaults.check_attachable(namespace, root)
        if attached or self._is_new(root):
            return root
        layout = Layout(root)
        is_marked = adopt or any((root / name).exists() for name in (CONFIG_FILE, ".obsidian"))
        if not is_marked and (
            sign := next((e for e in _SIGNS_OF_CODE if (root / e).exists()), None)
        ):
            raise InvalidInputError(
                f"{root} looks like a code project ({sign}). Name a folder of notes, or add "
                "--adopt."
            )
        if not (is_marked or scan(layout, "").stamps):
            raise InvalidInputError(
                f"{root} holds files but no markdown. Name a folder of notes or a new one, or "
                "add --adopt."
            )
        return root

    def _is_new(self, root: Path) -> bool:
        return str(root) in self._owed("vault") or not _has_files(root)

    def _program(self) -> list[str]:
        if not program.is_throwaway():
            self._note("program", "kept", program.own_command()[0])
            return program.own_command()
        command = program.own_command() if self.dry_run else program.install_durably(self.home)
        detail = "A lasting copy" if self.dry_run else f"A lasting copy: {command[0]}"
        self._note("program", self._outcome(True), detail)
        return command

    def _environment(self) -> dict[str, str]:
        """The variables to write into a client's settings.

        Clients start their servers without the shell's variables.
        """
        pinned = {name: os.environ[name] for name in _PINNED if os.environ.get(name)}
        if os.environ.get("OPENBRAIN_MODELS") or os.environ.get("XDG_CACHE_HOME"):
            pinned["OPENBRAIN_MODELS"] = str(models_folder())
        return {"OPENBRAIN_HOME": str(self.home)} | pinned

    def _prepare(self, root: Path | None) -> None:
        is_new = root is not None and self._is_new(root)
        if self.dry_run:
            self._note(
                "vault",
                "planned" if root else "skipped",
                f"{'Create' if is_new else 'Use'} {root}" if root else "",
            )
            self._note("models", "planned", "Download what is missing.")
            return
        make_home(self.home)
        if saved := {key: os.environ[name] for key, name in _SAVED.items() if os.environ.get(name)}:
            save_settings(self.home, saved)
        if server := load_settings(self.home).url:
            self._note("server", "kept", server)
            return
        settings = load_settings(self.home)
        with self._noting_failure("keys"):
            self.report.notices += save_keys(self.home, settings.embedding, settings.llm)
        with Brain.open(self.home) as opened:
            brain = opened.acting_as(progress=self.progress, vault=None)
            if root:
                was_attached = brain.vault().folder is not None
                if is_new and (self._owed("vault") or not was_attached):
                    self._owe("vault", [str(root)])
                    root.mkdir(parents=True, exist_ok=True)
                    status = brain.vault_init(root)
                    self._owe("vault", None)
                else:
                    status = brain.vault_attach(root)
                self._note(
                    "vault",
                    "kept" if was_attached else "done",
                    f"{root}, with {count(status.notes, 'note')}",
                )
            else:
                self._note("vault", "skipped")
            try:
                self._note("models", "done", ", ".join(brain.models_fetch().models))
            except ModelUnavailableError as error:
                self._note(
                    "models",
                    "skipped",
                    f"Search is by keyword until `brain models fetch` succeeds. {error}",
                )

    def _connect(self, client: Client, launch: Launch, choices: dict[str, bool | None]) -> None:
        changes, journal = Changes(self.home), self._journal()
        was_connected = changes.config(client.servers_file).get(
            client.servers_key, connecting.SERVER
        )
        if connecting.has_plugin(changes, client) and not was_connected:
            self._note(client.name, "kept", "The plugin connects it.")
            return
        connecting.register(changes, client, launch)
        parts = [f"server in {client.servers_file}"]
        if client.skills:
            _, theirs = connecting.set_skills(changes, client.skills, journal, remove=False)
            parts.append(f"skills (your own {', '.join(theirs)} stays)" if theirs else "skills")
        if events := self._set_hooks(changes, client, launch, choices, bool(was_connected)):
            parts.append(f"hooks for {', '.join(events)}")
        paths = changes.paths
        if paths and not self.dry_run:
            found = {path: fingerprint(bytes_of(path)) for path in paths}
            changes.apply()
            for path in paths:
                backup = changes.backups.get(path)
                first = {
                    "original": backup and str(backup),
                    "is_exact": not was_connected,
                    "written": found[path],
                }
                entry = journal.get(str(path), first)
                is_exact = entry["is_exact"] and entry["written"] == found[path]
                journal[str(path)] = entry | {
                    "is_exact": is_exact,
                    "written": fingerprint(bytes_of(path)),
                }
            write_private(str(self.home / JOURNAL), journal)
        self._owe(client.name, None)
        self._note(client.name, self._outcome(bool(paths)), "; ".join(parts))

    def _set_hooks(
        self,
        changes: Changes,
        client: Client,
        launch: Launch,
        choices: dict[str, bool | None],
        was_connected: bool,
    ) -> list[str]:
        """Install the chosen hooks, and return their events."""
        if not client.hooks:
            return []
        before, answers = connecting.installed_choices(changes, client), self._answers()
        offered = answers.get("offered", _HAD_HOOKS_FIRST)
        if is_first := not (was_connected and client.name in offered):
            before |= {"hooks", "record"} if answers.get("record") else {"hooks"}
        before |= set(self._owed(client.name))
        chosen = {e for e in CHOICES if (e in before if choices.get(e) is None else choices[e])}
        if chosen != connecting.installed_choices(changes, client):
            self._owe(client.name, sorted(chosen))
        if is_first:
            self._remember(offered=sorted({*offered, client.name}))
        is_changed = connecting.set_hooks(changes, client, launch, chosen)
        notices = self.report.notices
        if is_changed and chosen and client.name == "codex":
            notices.append("Codex runs a new hook only after you have trusted it under /hooks.")
        advice = "Conversations are not recorded. To record them, run `brain setup --record`."
        if "record" not in chosen and advice not in notices:
            notices.append(advice)
        return [e for name, own in client.hooks.events.items() if name in chosen for e in own]

    def _ask_to_record(self, clients: list[Client], given: bool | None) -> bool | None:
        """The choice on recording: the flag's, or at a terminal and only once, the user's."""
        if given is not None and "record" in self._answers():
            self._remember(record=given)
        if given is not None or not self.ask or "record" in self._answers():
            return given
        able = [each for each in clients if each.hooks]
        with suppress(BrainError):  # A broken file is reported when its client is connected.
            able = [
                e
                for e in able
                if "record" not in connecting.installed_choices(Changes(self.home), e)
            ]
        if not able:
            return None
        server = load_settings(self.home).url
        where = f"go to {server}" if server else "stay on this machine"
        answer = self.ask(
            f"Record your sessions in {', '.join(each.name for each in able)}, so that the next "
            f"one knows what happened? They {where}, "
            "with secrets masked and <private>…</private> left out."
        )
        for each in able if answer else ():
            self._owe(each.name, [*self._owed(each.name), "record"])
        self._remember(record=answer)
        return answer or None  # A no is about these alone: others may record already.

    def _bring_in_past(self, clients: list[Client], wanted: bool | None) -> None:
        may_ask = self.ask if wanted is None and "past" not in self._answers() else None
        if not (wanted or may_ask):
            return
        if not (found := past.past_of(clients)):
            if wanted:
                self._note("past", "skipped", "No session or memory file was found.")
            return
        if may_ask:
            wanted = may_ask(f"Bring in the {found} that your assistants have on this machine?")
        if not wanted:
            self._note("past", "skipped", "`brain setup --past` brings it in later.")
        elif self.dry_run:
            self._note("past", "planned", f"Bring in {found}.")
        else:
            with Brain(open_target(self.home), Caller(source="cli", is_person=True)) as brain:
                off = load_settings(self.home).hooks.off
                summary, problems = past.bring_in(found, brain, off, self.progress)
            self._note("past", "done", summary)
            self.report.notices += problems[:_MOST_PROBLEMS]
            if more := len(problems[_MOST_PROBLEMS:]):
                self.report.notices.append(
                    f"And {count(more, 'other problem')} with past sessions."
                )
        if may_ask:
            self._remember(past=wanted)

    def _answers(self) -> dict[str, Any]:
        """What the user has been asked, and which clients have been offered hooks."""
        return dict(read_or_none(str(self.home / _ANSWERS)) or {})

    def _remember(self, **answers: Any) -> None:
        if not self.dry_run:
            write_private(str(self.home / _ANSWERS), self._answers() | answers)

    def _owed(self, step: str) -> list[str]:
        return list(self._answers().get("owed", {}).get(step, ()))

    def _owe(self, step: str, parts: list[str] | None) -> None:
        """Note what a step is about to do, or with None that it is done.

        Otherwise a set-up that was killed would look like one that the user has since trimmed.
        """
        owed = {name: own for name, own in self._answers().get("owed", {}).items() if name != step}
        if parts or self._owed(step):
            self._remember(owed=owed | {step: parts} if parts else owed)

    def _journal(self) -> dict[str, Any]:
        """By file: its backup, what we last wrote, and whether only we have changed it since."""
        return dict(read_or_none(str(self.home / JOURNAL)) or {})

    def _outcome(self, is_changed: bool) -> Outcome:
        return "kept" if not is_changed else "planned" if self.dry_run else "done"

    def _note(self, name: str, outcome: Outcome, detail: str = "") -> None:
        self.report.steps.append(Step(name=name, outcome=outcome, detail=detail))

    @contextmanager
    def _noting_failure(self, name: str) -> Iterator[None]:
        """Report an error as a failed step, and go on.

        So one client's broken file does not keep the others from being connected.
        """
        try:
            yield
        except BrainError as error:
            self._note(name, "failed", str(error))


def _has_files(root: Path) -> bool:
    return root.is_dir() and any(
        not each.name.startswith(".") or each.name == ".obsidian" for each in root.iterdir()
    )


def _call_over_mcp(launch: Launch) -> str:
    """Start the server as a client would, with nothing of this shell's environment."""
    import anyio
    import mcp

    async def call() -> Any:
        command, *arguments = launch.command
        server = mcp.StdioServerParameters(
            command=command, args=[*arguments, "mcp"], env=launch.environment
        )
        with anyio.fail_after(60):
            async with mcp.Client(server) as client:
                return await client.call_tool("status", {})

    try:
        result = anyio.run(call)
    except Exception as error:
        raise BrainError(
            f"`{' '.join(launch.command)} mcp` does not answer ({first_line(error)}). Run it "
            "to see why."
        ) from error
    if result.is_error:
        raise BrainError(result.content[0].text)
    return f"The MCP server answers, with {count(result.structured_content['memories'], 'memory')}."

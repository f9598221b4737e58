"""The commands, and how a command line finds its own."""

import os
import re
from importlib import import_module
from typing import Annotated, Any, Literal

import typer

import openbrain
from openbrain.core.operation import REGISTRY as OPERATIONS
from openbrain.domain.settings import ToolsetName
from openbrain.doors.cli.commands import NOT_AN_OPTION, JsonFlag, command_for
from openbrain.doors.compat.command_lines import in_our_words

_HELP = """One long-term memory for you and your AI assistants.

\b
brain setup          connect your assistants
brain "some text"    save a memory
brain search WORDS   find it again
brain overview       what you are working on
brain ui             all of that in a browser

Every command takes --json and --help."""

# The order of the help; any other operation follows.
_FIRST = (
    *("capture", "search", "ask", "fetch", "browse", "related"),
    *("update", "supersede", "link", "unlink", "archive", "unarchive", "forget", "undelete"),
    *("overview", "tasks", "task", "projects", "project", "daily", "note", "vault", "doctor"),
    *("history", "undo", "purge", "import", "export"),
    *("context", "grade", "rules", "activity"),
    *("status", "people", "topics", "search_history"),
)
# These start without the other features.
_EVERYDAY = {"capture": "memories.capture", "search": "retrieval.search"}
_GROUPS = (
    "actions",
    "conflicts",
    "contacts",
    "facts",
    "rules",
    "session",
    "entities",
    "jobs",
    "kinds",
    "models",
    "note",
    "project",
    "task",
    "token",
    "user",
    "vault",
    "wiki",
)  # `jobs_run` is `brain jobs run`.
_OTHER_NAMES = {
    "tasks": "task_list",
    "projects": "project_list",
    "daily": "daily_log",
    "tags": "topics",
}
_LIKELY_GUESSES = {"delete": "forget", "list": "browse", "add": "capture", "get": "fetch"}
# They serve other programs, so the help leaves them out.
_PLUMBING = (
    *("context_parts", "counts", "embeddings", "export_rows", "fetch_many", "get_contract"),
    *("grade_batch", "graph", "import_rows", "map", "recall", "record", "timeline"),
)
_OTHER_VERBS = {"task_create": "add", "note_create": "new", "project_create": "new"}
_LIKE_AN_OPTION = re.compile(r"--?[A-Za-z][\w-]*(=.*)?|--?", re.DOTALL)


def run(arguments: list[str]) -> None:
    arguments = list(in_our_words(arguments))
    if arguments:
        arguments[0] = _LIKELY_GUESSES.get(arguments[0], arguments[0])
    # A space tells a thought from a mistyped command.
    if arguments and len(arguments[0].split()) > 1 and not _LIKE_AN_OPTION.fullmatch(arguments[0]):
        arguments = ["capture", *arguments]
    # A text such as "- buy milk" is not an option.
    arguments = [
        NOT_AN_OPTION + each
        if each.startswith("-") and not _LIKE_AN_OPTION.fullmatch(each)
        else each
        for each in arguments
    ]
    build(arguments[0] if arguments else None)(
        arguments, prog_name="brain", windows_expand_args=False
    )


def build(wanted: str | None = None) -> typer.Typer:
    """With a command's name, build only that one: all of them take a tenth of a second."""
    import_module("openbrain.features." + _EVERYDAY.get(wanted or "", "catalogue"))
    app = typer.Typer(
        help=_HELP,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_options)
    commands = (next((g for g in _GROUPS if name.startswith(f"{g}_")), name) for name in OPERATIONS)
    names = list(dict.fromkeys((*_FIRST, *commands, *_OTHER_NAMES)))
    listed = [name for name in names if name not in _OTHER_NAMES.values()]
    for name in [each for each in names if _dashed(each) == wanted] or listed:
        _add(app, name)
    app.command()(demo)
    app.command()(mcp)
    app.command()(hook)
    app.command()(serve)
    app.command()(ui)
    if wanted not in OPERATIONS:
        from openbrain.doors.cli import listeners, service, setup, spool

        setup.add_commands(app)
        service.add_commands(app)
        for command in (spool.spool, listeners.slack, listeners.nats):
            app.command()(command)
    return app


def _add(app: typer.Typer, name: str) -> None:
    operation = OPERATIONS.get(_OTHER_NAMES.get(name, name)) or OPERATIONS[f"{name}_list"]
    described: dict[str, Any] = {"help": operation.description, "short_help": operation.summary}
    if name not in _GROUPS:
        app.command(_dashed(name), hidden=name in _PLUMBING, **described)(command_for(operation))
        return
    group = typer.Typer(rich_markup_mode=None)
    group.callback(invoke_without_command=True)(command_for(operation))
    for member in OPERATIONS.values():
        if member.name.startswith(f"{name}_"):
            verb = member.name.removeprefix(f"{name}_")
            group.command(verb, help=member.description)(command_for(member))
            if other := _OTHER_VERBS.get(member.name):
                group.command(other, hidden=True)(command_for(member))
    app.add_typer(group, name=name, **described)


def _dashed(name: str) -> str:
    return name.replace("_", "-")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"brain {openbrain.__version__}")
        raise typer.Exit


def _use_vault(folder: str | None) -> None:
    if folder:
        os.environ["OPENBRAIN_VAULT"] = folder


_VaultFolder = Annotated[
    str | None,
    typer.Option(callback=_use_vault, metavar="DIR", help="Attach this folder as the vault."),
]


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
    vault: _VaultFolder = None,
    toolset: Annotated[
        str | None, typer.Option(metavar="vault", help="Read the line as big-brain would.")
    ] = None,
) -> None:
    """Options that come before any command."""


def demo(json: JsonFlag = False) -> None:
    """Import a small sample into a throwaway home, and show real searches."""
    from openbrain.doors.cli.demo import show_demo

    show_demo(json)


def serve(
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            envvar=["OPENBRAIN_PORT", "BIG_BRAIN_MCP_PORT"],
            help="Instead of 8765; 0 takes any that is free.",
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(envvar="BIG_BRAIN_MCP_HOST", help="0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    toolset: Annotated[ToolsetName | None, typer.Option(help="The one at /mcp.")] = None,
    vault: _VaultFolder = None,
    json: JsonFlag = False,
) -> None:
    """Serve MCP and REST over HTTP, for all of your devices or for a team."""
    from openbrain.doors.server.serving import serve_http

    serve_http(host, port, toolset, as_json=json)


def ui(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open it, or only print its link.")] = True,
    vault: _VaultFolder = None,
    json: JsonFlag = False,
) -> None:
    """Open the web app, signed in."""
    from openbrain.doors.server.serving import serve_ui

    serve_ui(port, opens_browser=browser, as_json=json)


def hook(
    client: Annotated[Literal["claude", "codex"], typer.Argument(metavar="claude|codex")],
) -> None:
    """Handle a hook's event, given as JSON on stdin. It always exits 0."""
    from openbrain.doors.hooks import run_hook

    run_hook([client])


def mcp(
    toolset: Annotated[
        ToolsetName,
        typer.Option(help="all adds the families that are off; the rest are other systems' names."),
    ] = "default",
    vault: _VaultFolder = None,
    json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Serve an assistant over MCP, on stdin and stdout."""
    from openbrain.doors.mcp.server import serve_stdio

    serve_stdio(toolset)

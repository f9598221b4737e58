"""The command lines of dagonet/open-brain and of big-brain, in our words."""

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from openbrain.base.errors import InvalidInputError

_DROPPED, _POSITIONAL = "drop it", "no flag"
OUR_DECISION: dict[str, Literal["newer", "ignore", "both_true"]] = {
    "resolved": "newer",
    "ignored": "ignore",
    "false_positive": "both_true",
}


class _Rule(NamedTuple):
    ours: str
    with_value: dict[str, str] = {}  # noqa: RUF012
    switches: dict[str, str] = {}  # noqa: RUF012


_KIND = {"-t": "--kind", "--type": "--kind"}
_FOLDER, _DUE = {"-f": "--folder"}, {"-d": "--due"}
_SEARCH = {"--type": "--kind", "-s": "--note-status", "--status": "--note-status"} | _FOLDER

# By their words. A flag among those picks the rule, wherever it stands.
_RULES = {
    "import": _Rule("import", {"--delay": _DROPPED}),
    "sync-vault": _Rule("vault copy"),
    "wiki refresh --all": _Rule("wiki compile"),
    "audit --resolve": _Rule("conflicts resolve", {"--decision": _POSITIONAL}),
    "audit": _Rule("audit", {"--candidate-limit": "--limit"}, {"--verbose": ""}),
    "init": _Rule("vault init", {}, {"--force": ""}),
    "show": _Rule("fetch"),
    "links": _Rule("note links"),
    "search": _Rule("search", _SEARCH, {"--lexical": "--mode keyword"}),
    "index --rebuild": _Rule("reindex"),
    "index": _Rule("vault", {}, {"--status": ""}),
    "new": _Rule("note create", _KIND | _FOLDER | {"-b": _POSITIONAL, "--body": _POSITIONAL}),
    "append": _Rule("note append", {"-H": "--heading"}),
    "edit": _Rule(
        "note edit", {"--old": "--old-text", "--new": "--new-text"}, {"--all": "--replace-all"}
    ),
    "frontmatter": _Rule("note set"),
    "daily": _Rule(
        "daily", {"-d": "--day", "--date": "--day", "-l": _POSITIONAL, "--log": _POSITIONAL}
    ),
    "tasks": _Rule(
        "tasks",
        {"-t": "--tag"},
        {"-a": "--status all", "--all": "--status all", "--done": "--status done"},
    ),
    "task add": _Rule("task add", _DUE),
    "projects": _Rule("projects", {"-s": "--status"}),
    "project new": _Rule("project new", {"-g": "--goal", "-a": "--area"} | _FOLDER | _DUE),
    "mcp-http": _Rule("serve --toolset vault"),
    "agents": _Rule("agents", {}, {"-v": ""}),
}
# These mean something else to us, so they need `--toolset vault` first.
_OF_BIG_BRAIN_ONLY = {
    "status": _Rule("overview"),
    "capture": _Rule("capture --kind inbox"),
    "mcp": _Rule("mcp --toolset vault"),
    "search": _RULES["search"]._replace(with_value=_SEARCH | _KIND),
    "task add": _Rule("task add", _DUE | {"-n": "--note", "-p": "--priority"}),
}
_AS_VARIABLES = {
    "--allowed-hosts": "BIG_BRAIN_MCP_ALLOWED_HOSTS",
    "--allowed-origins": "BIG_BRAIN_MCP_ALLOWED_ORIGINS",
}


def in_our_words(arguments: list[str], toolset: str | None) -> list[str]:
    """Translate a command line. One that is not theirs either comes back as it is."""
    rules = _RULES
    if toolset == "vault":
        rules = _RULES | _OF_BIG_BRAIN_ONLY
        _use_the_nearest_vault()
    elif toolset:
        if arguments[:1] in (["mcp"], ["serve"]):
            arguments = [*arguments, "--toolset", toolset]
        elif toolset != "thoughts":
            raise InvalidInputError(f"The toolset {toolset!r} has no commands. Leave it out.")
    arguments = _reshaped(arguments)
    for theirs, rule in rules.items():
        words = [each for each in theirs.split() if not each.startswith("--")]
        flags = set(theirs.split()) - set(words)
        if arguments[: len(words)] == words and flags <= set(arguments):
            rest = [each for each in arguments[len(words) :] if each not in flags]
            return [*rule.ours.split(), *_with_our_flags(rule, rest)]
    return arguments


def _reshaped(arguments: list[str]) -> list[str]:
    """Rewrite the command lines that need more than new names for their words and flags."""
    match arguments:
        case ["project", "status", project, status, *rest]:
            return ["project", "update", project, "--status", status, *rest]
        case ["--project", project, text, *rest] if " " in text:
            return ["capture", text, "--project", project, *rest]
        case ["audit", *_]:
            return [re.sub(r"now-(\d+)([hd])$", _as_time_ago, each) for each in arguments]
        case ["mcp-http", *_]:
            for flag, variable in _AS_VARIABLES.items():
                value, arguments = _take_flag(arguments, flag)
                if value:
                    os.environ[variable] = value
        case ["context", *_]:
            client, arguments = _take_flag(arguments, "--format")
            folder, arguments = _take_flag(arguments, "--cwd")
            size, arguments = _take_flag(arguments, "--max-chars")
            if client in ("claude", "codex"):
                return ["hook", client]
            if folder:
                _enter(folder)
            if size:
                budget = str(int(size) // 4) if size.isdecimal() else size
                return [*arguments, "--budget", budget]
    return arguments


def _with_our_flags(rule: _Rule, arguments: list[str]) -> Iterator[str]:
    remaining, last = iter(arguments), []
    for each in remaining:
        flag, has_value, attached = each.partition("=")
        if each == "--":
            yield from (each, *remaining)
        elif ours := rule.with_value.get(flag):
            value = attached if has_value else next(remaining, "")
            if ours == _POSITIONAL:
                last.append(OUR_DECISION.get(value, value) if flag == "--decision" else value)
            elif ours != _DROPPED:
                yield f"{ours}={value}"
        else:
            yield from rule.switches[each].split() if each in rule.switches else [each]
    yield from last


def _take_flag(arguments: list[str], flag: str) -> tuple[str, list[str]]:
    """Take a flag out of the line, and give its value and the rest of the line."""
    for at, each in enumerate(arguments):
        if each == flag:
            return "".join(arguments[at + 1 : at + 2]), arguments[:at] + arguments[at + 2 :]
        if each.startswith(f"{flag}="):
            return each.partition("=")[2], arguments[:at] + arguments[at + 1 :]
    return "", arguments


def _enter(folder: str) -> None:
    try:
        os.chdir(folder)
    except OSError as error:
        raise InvalidInputError(f"Cannot enter {folder}: {error.strerror}. Check --cwd.") from error


def _use_the_nearest_vault() -> None:
    from contextlib import suppress

    from openbrain.base.paths import named_vault
    from openbrain.features.notes.vault_setup import nearest_vault

    with suppress(InvalidInputError):
        os.environ["OPENBRAIN_VAULT"] = named_vault() or str(nearest_vault())


def _as_time_ago(match: re.Match[str]) -> str:
    return f"{match[1]} {'hours' if match[2] == 'h' else 'days'} ago"

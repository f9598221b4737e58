"""Telling which assistant is calling."""

import os
import re

# What each sets for the commands that it runs.
_AGENT_BY_VARIABLE = {
    "CLAUDE_CODE_CHILD_SESSION": "claude-code",  # An IDE sets CLAUDECODE in its user's terminal.
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "GEMINI_CLI": "gemini",
    "CURSOR_AGENT": "cursor",
}
_OTHER_NAMES = {"claude": "claude-code", "codex-mcp-client": "codex", "claude-ai": "claude-desktop"}


def calling_agent() -> str | None:
    """The assistant that runs this command, going by the environment.

    This keeps an assistant from passing for its user by accident, not one that means to.
    """
    named = os.environ.get("OPENBRAIN_AGENT")
    found = named or next(
        (name for sign, name in _AGENT_BY_VARIABLE.items() if os.environ.get(sign)), None
    )
    return agent_name(found) if found else None


def agent_name(given: str) -> str:
    name = re.sub(r"[^\w.]+", "-", given.lower()).strip("-")[:50] or "agent"
    return _OTHER_NAMES.get(name, name)

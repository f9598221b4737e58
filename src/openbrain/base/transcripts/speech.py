"""Telling a speaker's own words from what a client wraps around them."""

import re

PLAN_OPENING = "Implement the following plan"  # The assistant wrote the rest of such a prompt.
OF_ANOTHER_AGENT = ("<teammate-message", "<subagent_notification", "<cross-session-message")
HARNESS_PREFIXES = (
    *("<command-", "<local-command-", "<bash-", "<task-notification", "[Request interrupted"),
    *("<environment_context", "<user_instructions", "<ide_", "<turn_aborted"),
    *("<user_shell_command", "<user-prompt-submit-hook", "<hook_prompt", "<skill>"),
    *("Operation stopped by hook:", "Stop hook feedback:", "# AGENTS.md instructions"),
    *OF_ANOTHER_AGENT,
)
_ADDED_TAGS = (
    *("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics"),
    *("hook_context", "oai-mem-citation"),
)
_AFTER_IDE_CONTEXT = "## My request for Codex:"
_PRIVATE_TAG = r"(?i)<(/?)private(?: [^<>\n]{0,100})?>"


def own_words(text: str) -> str:
    """The text without what a client added to it; empty if it is all the client's."""
    for tag in _ADDED_TAGS:
        text = _without_element(text, tag)
    if text.lstrip().startswith("# "):
        text = text.rpartition(_AFTER_IDE_CONTEXT)[2]
    if text.lstrip().startswith("<command-"):
        name, typed = (_inside(text, tag) for tag in ("command-name", "command-args"))
        text = f"{name} {typed}" if typed else ""
    text = text.encode(errors="replace").decode().replace("\0", " ").strip()
    return "" if text.startswith(HARNESS_PREFIXES) else text


def without_private(text: str) -> str:
    """The text without what stands between <private> tags. One that is left open hides the rest."""
    lower = text.lower()
    is_talked_about = lower.count("<private") == lower.count("`<private>`")
    if "<private" not in lower or (is_talked_about and "</private>" not in lower):
        return text
    kept, depth, position = [], 0, 0
    for tag in re.finditer(_PRIVATE_TAG, text):
        if depth == 0:
            kept.append(text[position : tag.start()])
        depth = max(depth - 1, 0) if tag[1] else depth + 1
        position = tag.end()
    if depth == 0:
        kept.append(text[position:])
    return "".join(kept).strip()


def plan_title(plan: str) -> str:
    heading = next((each for each in plan.splitlines() if each.startswith("#")), "")
    return heading.lstrip("# ").removeprefix("Plan:").strip()


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _without_element(text: str, tag: str) -> str:
    *closed, rest = text.split(f"</{tag}>")
    parts = (each.partition(f"<{tag}>") for each in closed)
    return "".join(said if opened else f"{said}</{tag}>" for said, opened, _ in parts) + rest

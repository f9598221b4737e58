"""Finding the answer in a chat reply, among thinking, fences and prose."""

import json
import re
from typing import Any, NamedTuple

_THINKING_FIELDS = ("reasoning", "reasoning_content")
_THINKING_START = re.compile(r"\s*<(?:think|thought)>")
_THINKING_END = re.compile(r"</(?:think|thought)>")
_MOST_STARTS = 50  # Of a JSON object. Each try may read to the end.


class Completion(NamedTuple):
    text: str  # The JSON object, if there is one.
    tokens: int
    has_thought: bool
    is_cut_off: bool
    is_declined: bool


def read_completion(reply: Any) -> Completion:
    try:
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message, ending = choice.get("message") or {}, choice.get("finish_reason")
        said, thought = _said_and_thought(message)
        if not said.strip() and thought.lstrip().startswith("{"):
            said, thought = thought, ""  # vLLM and LM Studio may file an answer as thinking.
        tokens = int(usage.get("total_tokens") or 0)
        is_cut_off = ending == "length"
        return Completion(
            text=_last_object(said),
            tokens=tokens,
            has_thought=bool(thought.strip() or _hidden_tokens(usage))
            or (is_cut_off and not said.strip()),
            is_cut_off=is_cut_off,
            is_declined=bool(message.get("refusal")) or ending == "content_filter",
        )
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise ValueError("the reply holds no message") from None


def _said_and_thought(message: dict[str, Any]) -> tuple[str, str]:
    content = message.get("content") or ""
    thought = "".join(str(message.get(name) or "") for name in _THINKING_FIELDS)
    if isinstance(content, list):  # Mistral's comes in parts.
        thought += "".join(str(part.get("thinking", "")) for part in content)
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if content.lstrip().startswith(("{", "```")):  # A tag in there is quoted text.
        return content, thought
    # Some templates put the opening tag into the prompt.
    if end := _THINKING_END.search(content):
        inside = _THINKING_START.sub("", content[: end.start()], count=1)
        return content[end.end() :], thought + inside
    return ("", content) if _THINKING_START.match(content) else (content, thought)


def _hidden_tokens(usage: dict[str, Any]) -> int:
    """Thinking that is not shown. OpenAI counts it by name, and Gemini only in the total."""
    named = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    if named or not usage.get("prompt_tokens"):
        return int(named or 0)
    shown = usage["prompt_tokens"] + (usage.get("completion_tokens") or 0)
    return max(int(usage.get("total_tokens") or 0) - int(shown), 0)


def _last_object(text: str) -> str:
    """The last whole JSON object, as a model may repeat the schema first. Else all the text."""
    found, at = text, 0
    for _ in range(_MOST_STARTS):
        if (start := text.find("{", at)) < 0:
            break
        try:
            at = json.JSONDecoder().raw_decode(text, start)[1]
            found = text[start:at]
        except json.JSONDecodeError as error:
            at = max(error.pos, start + 1)
        except RecursionError:
            break
    return found

"""What Slack says happened, and how it writes text."""

import re
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, Field, ValidationError

_SAID_BY_A_PERSON = (None, "thread_broadcast", "file_share", "me_message")
_BRACKETED = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_TIME = r"^\d{1,11}\.\d{1,9}$"


class Message(BaseModel):
    channel: str
    ts: str = Field(pattern=_TIME)  # Its time, and its id in the channel.
    thread_ts: str | None = None
    edited_ts: str | None = Field(default=None, pattern=_TIME)
    user: str
    text: str  # Markdown, but people are still ids in angle brackets.
    is_question: bool

    @property
    def ref(self) -> str:
        return f"slack:{self.channel}:{self.ts}"

    @property
    def metadata(self) -> dict[str, str]:
        names = ("channel", "ts", "thread_ts", "edited_ts")
        return {f"slack_{name}": value for name in names if (value := getattr(self, name))}


def message_in(payload: Any) -> Message | None:
    """The message in an event, or None unless a person has just written or reworded one."""
    try:
        event = payload["event"]
        is_change = event.get("subtype") == "message_changed"
        said = event["message"] if is_change else event
        if (
            event["type"] not in ("message", "app_mention")
            or said.get("subtype") not in _SAID_BY_A_PERSON
            or said.get("bot_id")
            or (is_change and "edited" not in said)  # A link was unfurled, or a reply counted.
        ):
            return None
        text = said["text"]
        for each in payload.get("authorizations") or ():
            if each.get("is_bot"):
                text = re.sub(rf"<@{re.escape(each['user_id'])}(\|[^<>]*)?>", "", text)
        message = Message(
            channel=event["channel"],
            ts=said["ts"],
            thread_ts=said.get("thread_ts"),
            edited_ts=said.get("edited", {}).get("ts"),
            user=said["user"],
            text=as_markdown(text).strip(),
            is_question=event["type"] == "app_mention" or text != said["text"],
        )
    except (LookupError, TypeError, AttributeError, ValidationError):
        return None
    return message if message.text or message.is_question else None


def with_names(text: str, name_of: Callable[[str], str]) -> str:
    return re.sub(r"<@(\w+)>", lambda match: f"@{name_of(match[1])}", text)


def as_markdown(text: str) -> str:
    def plainly(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        if target.startswith("@"):
            return f"@{label}" if label else match[0]
        if target.startswith("#"):
            return f"#{label or target[1:]}"
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        is_spelled_out = re.sub(r"^(https?://|mailto:)", "", target) == label
        return f"[{label}]({target})" if label and not is_spelled_out else label or target

    text = _BRACKETED.sub(plainly, text)
    for sign, entity in reversed(_ESCAPES.items()):
        text = text.replace(entity, sign)
    return text


def escaped(text: str) -> str:
    """Escape Slack's three signs, so that the text pings nobody.

    Only what stands between angle brackets can.
    """
    return text.translate(str.maketrans(_ESCAPES))

"""The records of a Claude Code transcript."""

from __future__ import annotations

from openbrain.base.transcripts.commands import note_command
from openbrain.base.transcripts.speech import PLAN_OPENING, own_words, plan_title, without_private
from openbrain.base.transcripts.transcript import (
    CLAUDE_CODE,
    FROM_AN_AGENT,
    FROM_THE_CLIENT,
    Transcript,
    text_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

_UUID_LENGTH = 36
_EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_REFUSAL, _REASON = "The user doesn't want to proceed", "the user said:\n"
_FIRST = "first"  # In place of the parent that a session's first prompt lacks.
_LONGEST_GAP = 12


def read_record(transcript: Transcript, record: Record) -> None:
    kind = record["type"]
    if record.get("isSidechain") and (kind == "user" or not transcript.of_helper):
        if kind == "user" and text_of(record["message"]["content"]):
            transcript.skip(FROM_AN_AGENT)
        return
    _follow_chain(transcript, record)
    if kind in ("user", "assistant"):
        _read_message(transcript, record)
    elif kind == "attachment" and record["attachment"]["type"] == "queued_command":
        _read_queued(transcript, record["attachment"], record.get("timestamp"))
    elif kind == "queue-operation":
        _follow_queue(transcript, record)
    elif kind == "summary":
        # A file also lists the titles of other sessions, so each waits for the record that it ends.
        transcript.calls[f"title of {record['leafUuid']}"] = record["summary"]
        is_own = _short(record["leafUuid"]) in transcript.state.get("ends", ())
        transcript.note("title", record["summary"], "" if is_own else "unplaced")
    elif kind == "ai-title":
        transcript.note("title", record["aiTitle"])
    elif kind == "custom-title":
        transcript.note("title", record["customTitle"], "given")
    elif kind == "pr-link":
        transcript.note("pull_request", "", record["prUrl"])
    elif record.get("subtype") == "away_summary":
        transcript.note("summary", record["content"])
    transcript.note("title", transcript.calls.pop(f"title of {record.get('uuid')}", None))


def _read_message(transcript: Transcript, record: Record) -> None:
    role, content, at = record["type"], record["message"]["content"], record.get("timestamp")
    if record.get("isCompactSummary"):
        transcript.note("summary", _intent_in(text_of(content)))
        return
    if record.get("isMeta") or record.get("isApiErrorMessage"):
        return
    transcript.folder = None  # Each record names its own.
    transcript.note_origin(CLAUDE_CODE, record.get("sessionId"), record.get("cwd"))
    transcript.note_branch(record.get("gitBranch"))
    state, text = transcript.state, text_of(content)
    # A fork is another session that starts with a copy of the same records.
    if not state.get("has_begun", state.get("said")):
        is_uuid = len(str(record.get("uuid"))) == _UUID_LENGTH
        state["thread"] = record["uuid"] if is_uuid else state.get("thread")
        state["has_begun"] = bool(own_words(text)) and not text.startswith("<command-")
    if role == "user" and not _is_human(record):
        transcript.skip(FROM_AN_AGENT)
        return
    if role == "user" and own_words(text):
        _open_prompt(transcript, record, text)
    transcript.say(role, text, at)
    for block in content if isinstance(content, list) else ():
        if block.get("type") == "tool_use":
            _read_call(transcript, block)
        elif block.get("type") == "tool_result":
            _read_result(transcript, block, record.get("toolUseResult"), at)


def _is_human(message: Record) -> bool:
    return (message.get("origin") or {}).get("kind") in (None, "human")


def _intent_in(summary: str) -> str:
    """What a compaction's summary says that the user is after."""
    _, has_heading, rest = summary.rpartition("Primary Request and Intent")
    if has_heading:
        return rest.lstrip("*: \n").partition("\n2. ")[0].partition("\n## ")[0]
    return summary.partition("Summary:")[2] or summary.partition("\n\n")[2]


# Rewinds. Real files break the chain of parents in many places, so it is not walked back from its
# end. Instead, a prompt that follows on from where an earlier one did has taken that one's place.


def _follow_chain(transcript: Transcript, record: Record) -> None:
    """Keep `gap`, the records since the last reply; and `ends`, by each that was once in the gap
    before a prompt, that prompt's line."""
    if not record.get("uuid"):
        return
    state, own = transcript.state, _short(record["uuid"])
    ends, parent = state.setdefault("ends", {}), record.get("parentUuid")
    if parent:
        state["is_chained"] = True
    if record["type"] not in ("user", "assistant") and _short(parent) in ends:
        ends[own] = ends[_short(parent)]
    gap = [] if record["type"] == "assistant" else state.get("gap", [])
    state["gap"] = [*gap, own][-_LONGEST_GAP:]
    if own in ends and record["type"] in ("user", "assistant"):  # It is written a second time.
        del ends[own]


def _open_prompt(transcript: Transcript, record: Record, text: str) -> None:
    if not record.get("uuid"):
        return
    state, parent = transcript.state, record.get("parentUuid")
    ends = state["ends"]
    place = _short(parent) if parent else f"{_FIRST} {record.get('sessionId')}"
    # To carry out a plan, the client may start afresh. The planning still counts.
    can_go_back = parent or (state.get("is_chained") and not text.startswith(PLAN_OPENING))
    if place in ends and can_go_back:
        line = ends[place]
        transcript.rewind(line)
        ends = state["ends"] = {each: at for each, at in ends.items() if at <= line}
        state["gap"] = state["gap"][-1:]
    for each in (*state["gap"][:-1], place):
        ends.setdefault(each, transcript.line)
    state["gap"] = []


def _short(uuid: object) -> str:
    return str(uuid)[-12:]


# What the user types while the agent works.


def _read_queued(transcript: Transcript, queued: Record, at: object) -> None:
    if queued.get("commandMode", "prompt") != "prompt" or queued.get("isMeta"):
        transcript.skip(FROM_THE_CLIENT)
    elif not _is_human(queued):
        transcript.skip(FROM_AN_AGENT)
    else:
        transcript.say("user", text_of(queued["prompt"]), at, channel="attachment")


def _follow_queue(transcript: Transcript, record: Record) -> None:
    """Older versions write no attachment: a message is only seen to leave the queue."""
    queue, operation = transcript.state.setdefault("queue", []), record["operation"]
    if operation == "enqueue":
        queue.append(transcript.public(text_of(record.get("content", ""))))
    elif operation == "popAll":  # The user took them back.
        queue.clear()
    elif queue:
        first = queue.pop(0)
        if operation == "remove" and "reason" not in record:
            text = text_of(record.get("content", first))
            transcript.say("user", text, record.get("timestamp"), channel="queue")


# Tools.


def _read_call(transcript: Transcript, call: Record) -> None:
    transcript.note_tool_use()
    name, given, before = call["name"], call["input"], len(transcript.traces)
    if name == "ExitPlanMode":  # Even one that was sent back says what the work is.
        transcript.note("plan", plan_title(given["plan"]))
        before += 1
    elif name in _EDITING_TOOLS:
        transcript.note_file(given.get("file_path") or given.get("notebook_path"))
    elif name == "TodoWrite":
        transcript.note_to_dos([(each["content"], each["status"]) for each in given["todos"]])
    elif name == "TaskUpdate":
        _update_task(transcript, given["taskId"], given.get("subject"), given.get("status"))
    transcript.calls[call.get("id", "")] = (name, given, transcript.traces[before:])


def _read_result(transcript: Transcript, result: Record, details: Any, at: object) -> None:
    name, given, traces = transcript.calls.pop(result.get("tool_use_id", ""), ("", {}, []))
    output, has_failed = text_of(result.get("content") or ""), bool(result.get("is_error"))
    details = details if isinstance(details, dict) else {}
    if has_failed and traces:
        transcript.traces = [each for each in transcript.traces if each not in traces]
    if has_failed and output.startswith(_REFUSAL):
        transcript.say("user", output.partition(_REASON)[2], at)
    elif name in ("Bash", "PowerShell"):
        note_command(transcript, given["command"], output, has_failed=has_failed)
    elif name == "TaskCreate" and not has_failed:
        id = details.get("task", {}).get("id") or output.partition("#")[2].partition(" ")[0]
        _update_task(transcript, id, given["subject"], "pending")
    elif isinstance(details.get("answers"), dict):
        for question, answer in details["answers"].items():
            transcript.say("assistant", question, at)
            transcript.say("user", answer if isinstance(answer, str) else ", ".join(answer), at)


def _update_task(transcript: Transcript, id: object, text: str | None, status: str | None) -> None:
    tasks = transcript.state.setdefault("tasks", {})
    old_text, old_status = tasks.get(str(id), ("", "pending"))
    if text or old_text:
        tasks[str(id)] = (without_private(text or old_text), status or old_status)
        transcript.note_to_dos(list(tasks.values()))

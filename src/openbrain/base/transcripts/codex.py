"""The records of a Codex transcript."""

from __future__ import annotations

import json

from openbrain.base.transcripts.commands import note_command
from openbrain.base.transcripts.speech import own_words
from openbrain.base.transcripts.transcript import CODEX, FROM_AN_AGENT, Transcript, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_HAND_OVER = "Another language model started to solve this problem"


def read_record(transcript: Transcript, record: Record) -> None:
    kind, payload, at = record["type"], record["payload"], record.get("timestamp")
    transcript.note_origin(CODEX)
    if kind == "session_meta":
        _read_meta(transcript, payload)
    elif kind == "turn_context":
        transcript.note_origin(CODEX, folder=payload.get("cwd"))
    elif kind == "event_msg":
        _read_event(transcript, payload.get("item", payload), at)
    elif kind == "response_item":
        _read_response(transcript, payload, at)
    elif kind == "compacted" and (summary := payload["message"]):
        is_introduced = summary.startswith(_HAND_OVER)
        transcript.note("summary", summary.partition("\n")[2] if is_introduced else summary)


def files_in_patch(patch: str) -> list[str]:
    headers = (each for each in patch.splitlines() if each.startswith("*** ") and ": " in each)
    return [each.partition(": ")[2].strip() for each in headers]


def _read_meta(transcript: Transcript, meta: Record) -> None:
    """The first is the session's own. In a fork, those of its ancestors follow."""
    state, source = transcript.state, meta.get("source")
    if "session" not in state:
        is_spawned = isinstance(source, dict) and "subagent" in source
        state["is_helper"] = is_spawned or meta.get("thread_source") == "subagent"
        transcript.note_origin(CODEX, meta.get("id"), meta.get("cwd"))
        git = meta.get("git") or {}
        transcript.note_branch(git.get("branch"))
        state["remote"] = git.get("repository_url")
    # A fork that does not point into its parent's file says the parent's turns again.
    if meta.get("forked_from_id") and "history_base" not in meta and not state.get("said"):
        state["thread"] = meta["forked_from_id"]


def _read_event(transcript: Transcript, event: Record, at: object) -> None:
    kind, has_worked = event["type"], event.get("success", event.get("status") == "completed")
    if kind in _ROLES:
        text = text_of(event.get("message") or event.get("content") or "")
        _say(transcript, _ROLES[kind], text, at, "event")
    elif kind in ("FileChange", "patch_apply_end") and has_worked:
        for path, change in event["changes"].items():
            transcript.note_file(change.get("move_path") or path)
    elif kind in ("CommandExecution", "exec_command_end"):
        command, output = _as_line(event["command"]), event.get("aggregated_output") or ""
        note_command(transcript, command, output, has_failed=bool(event.get("exit_code")))
    elif kind == "thread_name_updated":
        transcript.note("title", event["thread_name"])
    elif kind == "thread_rolled_back" and event["num_turns"] > 0:
        prompts = transcript.state.get("prompts", [])
        transcript.rewind(prompts[-event["num_turns"] :][0])
        del prompts[-event["num_turns"] :]


def _read_response(transcript: Transcript, item: Record, at: object) -> None:
    kind = item["type"]
    if kind == "message" and item["role"] in ("user", "assistant"):
        blocks = item["content"]
        if item["role"] == "user" and isinstance(blocks, list):
            blocks = [each for each in blocks if not _is_injected(each.get("text") or "")]
        _say(transcript, item["role"], text_of(blocks), at, "response")
    elif kind in ("function_call", "custom_tool_call"):
        _read_call(transcript, item)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        _read_output(transcript, item, at)


def _say(transcript: Transcript, role: str, text: str, at: object, channel: str) -> None:
    if transcript.state.get("is_helper"):
        transcript.skip(FROM_AN_AGENT, 1 if channel == "event" else 0)
        return
    transcript.say(role, text, at, channel=channel)
    # A rollback counts prompts, even those that leave no turn, such as an image.
    is_prompt = role == "user" and (own_words(text) or (channel == "event" and not text))
    if role != "user":
        transcript.state.pop("unpaired", None)
    elif is_prompt and transcript.state.pop("unpaired", channel) == channel:
        transcript.state.setdefault("prompts", []).append(transcript.line)
        transcript.state["unpaired"] = channel


def _is_injected(block: str) -> bool:
    """Codex hands the model its context as the user's, each block inside a tag."""
    text = block.strip()
    is_tagged = text.startswith("<") and text.endswith(">") and "<private>" not in text.lower()
    return is_tagged or text.startswith((_HAND_OVER, "Warning: apply_patch"))


def _read_call(transcript: Transcript, call: Record) -> None:
    transcript.note_tool_use()
    name, before = call["name"], len(transcript.traces)
    given = json.loads(call["arguments"]) if "arguments" in call else {"input": call["input"]}
    command = _as_line(given.get("cmd") or given.get("command") or "")
    if name == "apply_patch" or "apply_patch" in command:
        for path in files_in_patch(command or given["input"]):
            transcript.note_file(path)
    elif name == "update_plan":
        transcript.note_to_dos([(each["step"], each["status"]) for each in given["plan"]])
    traces = transcript.traces[before:]
    transcript.calls[call.get("call_id", "")] = (command, given.get("questions"), traces)


def _read_output(transcript: Transcript, result: Record, at: object) -> None:
    command, questions, traces = transcript.calls.pop(result["call_id"])
    output = text_of(result["output"])
    if output.startswith(("apply_patch verification failed", "patch rejected")):
        transcript.traces = [each for each in transcript.traces if each not in traces]
    elif questions:
        answers = json.loads(output)["answers"]
        for each in questions:
            transcript.say("assistant", each["question"], at)
            transcript.say("user", ", ".join(answers[each["id"]]["answers"]), at)
    elif command:
        output = json.loads(output)["output"] if output.startswith('{"output"') else output
        note_command(transcript, command, output, has_failed="code 1" in output[:200])


def _as_line(command: Any) -> str:
    return " ".join(command) if isinstance(command, list) else str(command)

"""The history in everyday words."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import Any, NamedTuple

from openbrain.domain.memory import USUAL_SALIENCE
from openbrain.doors.web.markup import plainly
from openbrain.features.memories.history import HistoryEntry

# What each action did to a memory.
DONE = {
    "add task": "added as a task",
    "adopt": "moved into the vault",
    "approve": "approved",
    "archive": "archived",
    "capture": "captured",
    "contact": "saved as a contact",
    "create": "created",
    "derive": "brought up to date",
    "detach": "detached from the vault",
    "distil": "proposed",
    "enrich": "labelled",
    "event": "noted in a session",
    "expire": "expired",
    "fact": "saved as a fact",
    "forget": "deleted",
    "grade": "graded",
    "import": "imported",
    "index": "read from the vault",
    "init": "created",
    "jot": "jotted down",
    "link": "linked",
    "log": "logged",
    "mask": "cleared of secrets",
    "merge": "merged",
    "outside edit": "read from a file",
    "promote": "kept",
    "purge": "changed by an erasure",
    "record": "recorded",
    "rename project": "moved to a project",
    "repair": "repaired",
    "replace": "replaced",
    "resolve": "settled",
    "share": "shared",
    "start": "started as a session",
    "supersede": "changed by a replacement",
    "tidy": "tidied",
    "unarchive": "taken out of the archive",
    "undelete": "restored",
    "undo": "changed back",
    "unlink": "unlinked",
    "unshare": "no longer shared",
    "update": "edited",
    "update project": "updated",
    "update task": "updated",
    "verify": "confirmed",
    "wrap": "written as a hand-off",
}
_FIELDS = {
    "valid_from": "true from",
    "valid_until": "true until",
    "created_at": "said on",
    "path": "file",
    "ref": "label",
    "salience": "importance",
    "ended_claims": "no longer true",
    "action_items": "to do",
    "done_on": "done on",
}
_VALUES = {"kept": "a memory", "candidate": "to grade", "deleted": "in the trash"}
_LINKS = {
    "supersedes": "replaces",
    "supersedes-part": "replaces a part of",
    "both-true": "is true beside",
    "conflict-ignored": "may conflict with",
    "derived-from": "comes from",
    "part-of": "is part of",
    "related": "is related to",
    "conflicts": "conflicts with",
    "wikilink": "links to",
}
_BOOKKEEPING = (
    "approved",
    "distilled",
    "document",
    "blank",
    "entities",
    "about_file",
    "cut",
    "trashed_at",
    "supersedes",
    "superseded_by",
)


class Difference(NamedTuple):
    name: str
    old: str
    new: str


def day(moment: date) -> str:
    local = moment.astimezone() if isinstance(moment, datetime) else moment
    return f"{local.day} {local:%b %Y}"


def done(action: str) -> str:
    return DONE.get(action, "changed")


def done_in(step: HistoryEntry) -> str:
    """What a change did to this one of the memories that it touched."""
    status = step.after.get("status")
    if step.action in ("capture", "supersede", "resolve") and status == "superseded":
        return "replaced"
    if step.action == "capture" and step.version > 1:
        return "linked" if "links" in step.after else "replaced in part"
    if step.action == "forget" and status == "active":
        return "made current again"
    return done(step.action)


def tally(actions: Mapping[str, int], undone: Mapping[str, int]) -> list[str]:
    """What still stands of a session's work, such as "3 captured"."""
    totals: dict[str, int] = {}
    for action, total in actions.items():
        if action != "undo" or not undone:  # Else they are the two sides of one thing.
            totals[done(action)] = totals.get(done(action), 0) + total - undone.get(action, 0)
    return [f"{total:,} {words}" for words, total in totals.items() if total > 0]


def link_words(type: str) -> str:
    return _LINKS.get(type, type.replace("-", " "))


def differences_in(before: dict[str, Any], after: dict[str, Any]) -> Iterator[Difference]:
    for name, old in before.items():
        if name == "details" and isinstance(old, dict) and isinstance(after[name], dict):
            # A note's frontmatter repeats some of its fields.
            shown = {k: v for k, v in old.items() if k not in (*_BOOKKEEPING, *before)}
            shown = {k: v for k, v in shown.items() if not k.startswith("brain_")}
            yield from differences_in(shown, after[name])
        elif name != "details" and (
            name != "salience" or {old, after[name]} != {None, USUAL_SALIENCE}
        ):
            label = _FIELDS.get(name, name.replace("_", " "))
            yield Difference(label, _value(name, old), _value(name, after[name]))


def _value(name: str, value: Any) -> str:
    if name in ("valid_from", "valid_until", "created_at") and value:
        return day(datetime.fromisoformat(value))
    if name in ("status", "standing"):
        return _VALUES.get(str(value), plainly(value).replace("_", " "))
    if name == "links" and isinstance(value, list):
        return ", ".join(f"{link_words(type)} another memory" for type, _ in value)
    if name == "ended_claims" and isinstance(value, dict):
        return " ".join(value)
    if name == "action_items" and isinstance(value, list):
        return "\n".join(f"{'☑' if each.get('done') else '☐'} {each['text']}" for each in value)
    return plainly(value)

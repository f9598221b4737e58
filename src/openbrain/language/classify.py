"""A memory's kind, people, action items and salience, by rule."""

import re
from collections.abc import Collection

from openbrain.domain.details import EntityType
from openbrain.language.names import Mention, is_noise, key_of
from openbrain.language.sentences import sentences


def _rule(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_TO_DO = _rule(
    r"^(?:[-*] )?(?:\[ \] |(?:to-?do|action(?: item)?|next steps?)\s?[:-]\s*|remind me to "
    r"|(?:(?:i|we) )?(?:still )?(?:need|have|remember|don't forget) to (?!say|admit|be\b))"
    r"(?P<item>.+)"
    # "Pay the rent" is a task, and "Pay day is the 28th" is not.
    r"|^(?P<whole>(?:follow up\b|(?:call|email|send|buy|book|schedule|renew|pay|ask)"
    r" (?:the|an?|my|our|him|her|them|some|more|(?-i:[A-Z]\w*))\b).*"
    r"|\w+(?: \w+)? (?:will|needs to|is to) (?!be\b|not\b|never\b)\w+ "
    r".*\b(?:by|before|tomorrow|next)\b.*)"
)
# The first that fits decides.
_KINDS = {
    "decision": _rule(
        r"\b(?:decided|decision:|agreed (?:to|on|that)|(?:we|i)(?:'ve| have)? (?:chose|chosen"
        r"|picked|opted)"
        r"|settled on|(?:going|went|go) with|we(?:'ll| will) use|switched (?:to|from)|from now on)"
    ),
    "meeting": _rule(
        r"\b(?:met with|(?:meeting|call|sync|1:1|lunch|chat) with|(?:spoke|talked) (?:with|to)"
        r"|meeting notes|attendees)\b"
    ),
    "insight": _rule(
        r"\b(?:reali[sz]ed|learn(?:ed|t)|turns out|root cause|lesson|insight|the trick is"
        r"|noticed that|til)\b"
    ),
    "reference": _rule(
        r"https?://|\b(?:docs?|documentation|runbook|manual) (?:is |are |lives? )?(?:at|in)\b"
    ),
}
_URGENT = _rule(r"\b(?:important|critical|urgent|never|always|must|deadline|allerg\w+|do not)\b")
_IMPORTANT_KINDS = ("decision", "insight")

_BEFORE_A_PERSON = _rule(
    r"\b(?:(?:met|meeting|call|sync|1:1|lunch|dinner|chat|spoke|talked"
    r"|discussed\b[^.]{0,40}) (?:with|to)"
    r"|met|ask|asked|tell|told|email|emailed|call|called|thanks|ping|remind|dr|mr|mrs|ms"
    r"|prof)\.? (?:\w+(?: \w+)?(?:,| and) )*$"
)
_AFTER_A_PERSON = _rule(
    r"(?:['’]s (?:birthday|wife|husband|partner|son|daughter|mother|father)"
    r"| (?:said|says|told|asked|thinks|wants|prefers|likes|suggested|mentioned|agreed|joined"
    r"|lives|leads"
    r"|works (?:at|for|on|in)|is (?:our|my|allergic|leaving|joining)|will (?:send|call|write"
    r"|review|draft)))\b"
)
_ORGANISATION = _rule(r"\b(?:inc|ltd|llc|gmbh|corp|co|bank|university|team|group|labs|clinic)$")
_TECHNOLOGY = re.compile(r"[a-z][A-Z]|\.js$|\d|\+\+|#|^[A-Z]{2,5}$")
_BEFORE_A_TECHNOLOGY = _rule(
    r"\b(?:use[sd]?|using|chose|over|written in|runs on|hosted on|(?:switched|migrated) (?:to"
    r"|from)) $"
)
_READ_AT_MOST = 5_000
_MOST_ITEMS = 20


def action_items(text: str) -> list[str]:
    matches = filter(None, map(_TO_DO.match, sentences(text[:_READ_AT_MOST])))
    items = ((match["item"] or match["whole"]).rstrip(". ") for match in matches)
    return [item[0].upper() + item[1:200] for item in items if item and item[-1] != "?"][
        :_MOST_ITEMS
    ]


def kind_of(text: str) -> str:
    opening = text[:_READ_AT_MOST]
    parts = sentences(opening)
    if len(parts) <= 2 and opening.endswith(("?", "？")):
        return "question"
    if parts and action_items(parts[0]):
        return "action"
    return next((kind for kind, rule in _KINDS.items() if rule.search(opening)), "note")


def salience_of(text: str, kind: str) -> int:
    salience = 3
    if kind in _IMPORTANT_KINDS:
        salience += 1
    if _URGENT.search(text[:_READ_AT_MOST]):
        salience += 1
    return salience


def type_of(mention: Mention, known_people: Collection[str] = ()) -> EntityType:
    """The type of the entity that is mentioned.

    `known_people` are keys. What the sentence gives no sign of is a concept.
    """
    name = mention.name
    before, _, after = mention.sentence.partition(name)
    before = before[-80:]
    if _ORGANISATION.search(name):
        return "organization"
    if (
        before.lower().endswith("project ")
        or after.startswith(" project")
        or name.startswith("Project ")
    ):
        return "project"
    if key_of(name) in known_people:
        return "person"
    if _TECHNOLOGY.search(name) or _BEFORE_A_TECHNOLOGY.search(before) or is_noise(name):
        return "technology"
    is_titled = name.split()[0] in ("Dr", "Mr", "Mrs", "Ms", "Prof")
    is_person = is_titled or _BEFORE_A_PERSON.search(before) or _AFTER_A_PERSON.match(after)
    return "person" if is_person else "concept"

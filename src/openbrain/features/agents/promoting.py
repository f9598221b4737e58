"""Promoting candidates by the rule in the settings, unless the user went back on them."""

import re
from dataclasses import replace
from datetime import datetime

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.writer import writing
from openbrain.domain.memory import CITES, Memory
from openbrain.domain.selection import Selection
from openbrain.features.agents.candidates import (
    cited_by,
    evidence_of,
    graded,
    live_candidates,
    without_forgotten_turns,
)
from openbrain.features.common.endings import sentences_ended
from openbrain.features.common.neighbours import alike
from openbrain.language.prose import typed_sentences
from openbrain.language.restating import restates, subject_of
from openbrain.models.download import wait_until_prepared
from openbrain.store import history, memories

BY_RULE = "the rule in config.toml"

_TURNS_AFTER = 12
_REPLIES_THAT_MAY_RETRACT = 3
_LATER_READ, _LATER_JUDGED = 30, 5
_DOUBT_FROM = 0.2  # To hold one back costs only a person's glance.
_RETRACTS = re.compile(
    r"(?i)^(?:(?:hm+|u[hm]+|er+m?|[oa]h|well|ok|okay|sorry)\W{1,4}){0,3}(?:no|nope|nah|wait)\b"
    r"|\b(?:actually|instead|after all|never ?mind|second thoughts?"
    r"|chang(?:ed?|ing) (?:my|our) minds?|change of plans?|(?:scratch|scrap|forget|ignore|disregard"
    r"|cancel|undo|revert) (?:that|it|this|what)|take (?:that|it) back|i was wrong|it is[.,!]?$)"
)
_CHANGES = re.compile(
    r"(?i)n't\b|\b(?:not|no|never|dont|stop\w*|drop\w*|switch\w*|mov\w+|back to|rather|replac\w+"
    r"|remov\w+|revert\w*|ditch\w*|abandon\w*|migrat\w+|now|is (?:out|off)|go(?:ing)? with)\b"
)


def promote_by_rule(context: Context) -> int:
    """Promote what the rule allows, and return how many."""
    ready = _allowed(context)
    standing = [each for each in ready if not _may_be_reversed(context, each)]
    if held := len(ready) - len(standing):
        context.notice(
            f"Your rule left {count(held, 'candidate')} for you to grade, as something that was "
            "said later may reverse it."
        )
    if not standing:
        return 0
    with writing(context, "promote", embed=False) as writer:
        now = memories.having(
            writer.connection, (context.namespace,), "id", [e.id for e in standing]
        )
        unchanged = [each for each in now if each in standing]
        for each in unchanged:
            writer.start_change()
            graded(context, writer, each, "promoted", BY_RULE)
    return len(unchanged)


def _allowed(context: Context) -> list[Memory]:
    rule = context.settings.distil
    if not rule.promote_kinds:
        return []
    wanted = Selection(
        namespaces=(context.namespace,),
        standings=("candidate",),
        kinds=rule.promote_kinds,
        author="user" if rule.promote_from == "user" else None,
    )
    with context.reading() as connection:
        ready = [
            each
            for each in live_candidates(connection, wanted)
            if len(evidence_of(without_forgotten_turns(connection, each)).sessions)
            >= rule.promote_after_sessions
            # An assistant may cite the user for what they never said.
            and (rule.promote_from != "user" or evidence_of(each).level != "assistant")
        ]
        lives = history.of_memories(connection, [each.number for each in ready])
    # Once it has had a grade, even one that was undone, it is for a person to decide.
    return [e for e in ready if not any(evidence_of(old).grade for old, _ in lives[e.number])]


def _may_be_reversed(context: Context, candidate: Memory) -> bool:
    """Whether anything that the user said after its last mention casts doubt on it."""
    with context.reading() as connection:
        cited = [each for each in cited_by(connection, candidate) if each.status == "active"]
        if not cited:
            return True
        last = max(cited, key=_when)
        following = memories.around(connection, last, _TURNS_AFTER)
        since = Selection(
            namespaces=(candidate.namespace,), project=candidate.project, since=last.created_at
        )
        turns = replace(since, standings=("raw",), author="user")
        said = [e.memory for e in alike(context, connection, candidate, None, turns, _LATER_READ)]
        stated = replace(since, standings=("candidate", "kept"))
        rivals = [
            e.memory for e in alike(context, connection, candidate, None, stated, _LATER_READ)
        ]
    replies = [each for each in following if each.author == "user" and _when(each) > _when(last)]
    later = [each for each in said if _when(each) > _when(last)]
    subject = subject_of(candidate.text)

    def differs(sentence: str) -> bool:
        return bool(subject & subject_of(sentence)) and not restates(sentence, candidate.text)

    # Its own turn may take it back in the next breath.
    own = typed_sentences(last.text)
    place = next((n for n, e in enumerate(own) if e.lower() in candidate.text.lower()), len(own))
    nearby = [e for e in own[place:] if e.lower() not in candidate.text.lower()]
    nearby += [
        e for turn in replies[:_REPLIES_THAT_MAY_RETRACT] for e in typed_sentences(turn.text)
    ]
    on_subject = [e for turn in later for e in typed_sentences(turn.text) if differs(e)]
    return (
        any(map(_RETRACTS.search, nearby + on_subject))
        or any(map(_CHANGES.search, on_subject))
        or any(differs(e.text) for e in rivals if _comes_after(e, last, later))
        or _is_doubted_by_judge(context, candidate, [*replies[:2], *later[:_LATER_JUDGED]])
    )


def _comes_after(rival: Memory, last: Memory, later: list[Memory]) -> bool:
    cites_later = not {each.id for each in later}.isdisjoint(rival.targets(CITES))
    return rival.created_at > last.created_at or cites_later


def _is_doubted_by_judge(context: Context, candidate: Memory, later: list[Memory]) -> bool:
    if context.embedding.embedder:
        reader, judge, _ = context.runtime.note_models
        try:
            for model in (reader, judge):
                wait_until_prepared(model, context.caller.download_patience)
        except ModelUnavailableError as error:
            context.notice(f"Reversals were looked for by their words alone. {error}")
    typed = (replace(each, text=" ".join(typed_sentences(each.text))) for each in later)
    chances = (sentences_ended(context, each, candidate).values() for each in typed if each.text)
    return any(chance >= _DOUBT_FROM for own in chances for chance in own)


def _when(turn: Memory) -> tuple[datetime, int]:
    return turn.created_at, turn.number

"""The sentences of a conversation that are worth keeping, by rule. English only.

People seldom announce what matters. So whatever a user states in reply counts, unless it is a
question, a passing order, a symptom or small talk; cue words mostly just name the kind. An
assistant talks far more, and counts only where it gives a cause or reports a decision.
"""

import re
from typing import Literal, NamedTuple

from openbrain.base.sentences import sentences

StatementKind = Literal["decision", "correction", "preference", "fact"]


class Statement(NamedTuple):
    kind: StatementKind
    text: str
    rests_on_previous: bool = False


def _rule(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|<(\w[\w-]*+)[^<>\n]*+>.{0,6000}?</\1>", re.DOTALL)
_NOISE_LINE = re.compile(
    r"^(?:\s{2,}(?![\s*+-]|\d)|\s{4}|\t|[>|$#]|\+\+\+|---|@@|\+\S|-\S|\[?\d{2,4}[-:]\d\d"
    r"|Traceback|File \"|at \S+\("
    r"|(?:\w+ )?\w*(?:Error|Exception)\b|[A-Z]{4,}\b[: ])"
)
_MARKUP = re.compile(r"\*\*|__|^\s*(?:[-*+]|\d+[.)])\s+")
_FILLER = _rule(
    r"^(?:(?:ok(?:ay)?|alright|right|so|well|yes|yeah|yep|great|good|cool|fine|thanks|oh|ah|hm+"
    r"|and|now|also|btw|fyi|by the way|for the record|for context|heads up|note)\b[,.:!\s-]*)+"
)
_NOT_ASSERTED = _rule(
    r"\?$|^\"|^(?:if|unless|suppose|imagine|what|why|how|should|could|can|would|do you|does|is it"
    r"|are)\b"
    r"|\b(?:maybe|perhaps|might|hypothetically|not sure|haven'?t (?:decided|found)|not decided"
    r"|undecided"
    r"|wondering"
    r"|thinking (?:about|of)|what if|leaning|someday|no decision|yet to decide)\b"
)
_ONE_OFF = _rule(
    r"\b(?:for now|just (?:this once|for (?:this|(?<!as of )(?<!from )today|now))|this time"
    r"|right now|(?<!as of )(?<!from )today"
    r"|this (?:morning|one)|temporar\w+|for the moment|at the moment|never ?mind)\b"
)

_WE = r"(?:we|i)"
_USER_SAYS: dict[StatementKind, re.Pattern[str]] = {
    "correction": _rule(
        r"^(?:no+|nope|nah|wrong|actually|correction|not quite|that'?s (?:wrong|not (?:right"
        r"|true|correct)|outdated|incorrect))\b"
        r".*\b(?:is|are|was|were|isn'?t|aren'?t|uses?|runs?|lives?|has|have|don'?t|doesn'?t|not|\w+'(?:s|re|m))\b"
        r"|\b(?:is|are|it'?s|we'?re|i'?m|uses?|runs?)\b[^.]{2,60}, not \w|\b(?:no longer"
        r"|any ?more)\b"
    ),
    "preference": _rule(
        r"\b(?:from now on|going forward|in (?:the )?future|as a rule|in general|by default"
        r"|house rule|standing rule"
        r"|(?:our|my|team|the) (?:rule|convention|policy|preference)|every time|whenever)\b"
        rf"|\b{_WE}(?:'d| would| really| much| generally| strongly| always)* (?:prefer|hate"
        r"|dislike|can'?t stand|don'?t like|do not like)\b"
        rf"|(?:^|[,:;] |\b(?:please|and|but|you|should|must|we) )(?:always|never|don'?t ever"
        r"|stop \w+ing)\b"
    ),
    "decision": _rule(
        r"\b(?:decided|decision(?: is| made|:)|agreed (?:to|on|that)|settle[sd]|from (?:here"
        r"|(?<!as of )(?<!from )today) on|as of today|final (?:call"
        r"|answer)|made the call"
        rf"|{_WE}(?:'ve| have)? (?:chose|chosen|picked|opted|went with|dropped|switched|moved)"
        r"|(?:go|going|stick|sticking|stay|staying) with|let'?s (?:use|keep|drop|switch|move"
        r"|adopt|standardi[sz]e|store|stay|stick)"
        rf"|{_WE}(?:'ll| will|'re going to| are going to) (?:use|keep|drop|switch|move|adopt|ship"
        r"|store|stay|run|support)"
        rf"|{_WE}(?:'re| are|'m| am) (?:not )?(?:switching|moving|dropping|keeping|staying"
        r"|standardi[sz]ing|migrating|adopting)|it is[.,!])"
    ),
    "fact": _rule(
        r"\b(?:root cause|turn(?:s|ed) out|remember that|keep in mind|note that|for (?:context"
        r"|reference|the record)|fyi|heads up)\b"
        r"|\bi(?:'m| am) (?:an? (?!little|bit)|the |allergic|vegetarian|vegan|based|colou?r ?blind)"
        r"|\bi (?:live|work) (?:in|at|for|as)\b"
        r"|\b(?:our|my) \w+(?: \w+){0,2} (?:is|are|has|have|lives?|runs?|uses?|only|owns?"
        r"|requires?|closes?)\b"
        r"|\bwe (?:only )?(?:use|run|deploy|host|support|bill|ship|release|store|have)\b"
        r"|\b(?:is|are) (?:hosted|owned|stored|pinned|limited|capped|deployed|managed"
        r"|maintained)\b|\b(?:lives? in|runs on)\b"
    ),
}
_ASSISTANT_SAYS: dict[StatementKind, re.Pattern[str]] = {
    "decision": _rule(
        r"\b(?:we(?:'ve| have)? (?:decided|agreed|settled on)|decision:|i (?:went with|chose"
        r"|picked)\b.{0,500}\bbecause)"
    ),
    "fact": _rule(
        r"\b(?:root cause|the (?:real |actual |underlying )?(?:cause|culprit|bug|problem) (?:is"
        r"|was)|(?:is|was) caused by|turn(?:s|ed) out|found it|comes? from|happens? because"
        r"|that(?:'s| is) (?:why|what))\b"
    ),
}
_AGREES = _rule(
    r"^(?:(?:yes|yeah|yep|yup|ok(?:ay)?|sure|perfect|great|good|fine|right)\b[,.!\s]*)*"
    r"(?:agreed|sold|deal|sounds good|makes sense|approved|go ahead|works for me|do (?:that|it"
    r"|\d)|option \w"
    r"|(?:let'?s )?(?:go (?:with|for)|do|have|take) (?:that|it|your|the (?:first|second|last)"
    r"|option|\d))\b"
)
_PROPOSES = _rule(
    r"\b(?:i(?:'d| would)? (?:recommend|suggest|propose|go with|pick|lean)|my (?:recommendation"
    r"|suggestion|proposal)|we should|i'd (?!be\b)\w+)"
)
_OPTION = _rule(r"\b(?:do|option|with|take) (\d)\b|\b(first|second|third)\b")
_ORDINALS = {"first": "1", "second": "2", "third": "3"}
_IS_AN_ORDER = _rule(
    r"^(?:(?:please|pls|now|just|then|and|actually|no|k)[, ]+)*(?:add|bump|change|check|commit"
    r"|create|delete|deploy|do|explain|find|fix|give|go|help|leave|let me|list|look|make|merge"
    r"|move|need|open|print|push|put|read|remember to|remove|rename|re-?run|revert|run|send|show"
    r"|start|tell|test|try|undo|update|write|i need|i want you to|i'?d like)\b"
)
_TRANSIENT = _rule(
    r"\b(?:fail(?:s|ed|ing)|broken?|crash\w*|keeps? \w+ing|again|errors?|not working"
    r"|doesn'?t work|feels?|looks? (?:good|great|fine|off|wrong)|seems?|thanks?|hoping|bored"
    r"|tired|lost|confused|sorry|i think|i guess|i was|tonight|tomorrow|brb|hello|morning)\b|^\""
    r"|^i'?ve got\b"
)
_DENIES = _rule(r"\b(?:not|no|never|nothing)\b|n'?t\b")

_FEWEST_WORDS, _FEWEST_WORDS_WITHOUT_CUE = 4, 6
_LONGEST = 500
_READ_AT_MOST = 6000
_MOST_PER_TURN = 3


def statements(role: str, text: str, previous: str = "") -> list[Statement]:
    """The statements in a turn that are worth keeping.

    `previous` is what the assistant said just before a user's turn.
    """
    said = _prose(text)
    if role == "user" and (proposal := _accepted(" ".join(said[:2]), previous)):
        return [Statement("decision", f"Agreed: {proposal}", rests_on_previous=True)]
    rules = _USER_SAYS if role == "user" else _ASSISTANT_SAYS
    # An opening, or a turn that asks for something, describes the job at hand.
    is_reply = role == "user" and previous and not any(each.endswith("?") for each in said)
    found: list[Statement] = []
    cued: StatementKind | None = None  # By a few words such as "Found it.", for what follows.
    follows_on = False
    for sentence in said:
        claim = _FILLER.sub("", sentence)
        if _NOT_ASSERTED.search(claim) or _ONE_OFF.search(claim):
            cued, follows_on = None, False
            continue
        kind = next(
            (k for k, rule in rules.items() if rule.search(sentence) or rule.search(claim)), cued
        )
        is_plain = not (_IS_AN_ORDER.match(claim) or _TRANSIENT.search(claim))
        if len(claim.split()) < _FEWEST_WORDS:
            cued = kind
            continue
        if (
            follows_on
            and is_plain
            and len(found[-1].text) + len(claim) < _LONGEST
            and kind in (None, found[-1].kind)
        ):
            found[-1] = found[-1]._replace(text=f"{found[-1].text} {sentence}")
            follows_on = role == "user"
            continue
        if (
            kind is None
            and is_reply
            and is_plain
            and len(claim.split()) >= _FEWEST_WORDS_WITHOUT_CUE
        ):
            kind = "correction" if _DENIES.search(claim) else "fact"
        cued, follows_on = (
            None,
            bool(
                kind and len(claim) <= _LONGEST and (is_plain or kind != "fact" or role != "user")
            ),
        )
        if kind and follows_on:
            found.append(Statement(kind, claim[0].upper() + claim[1:]))
    return found[:_MOST_PER_TURN]


def _accepted(reply: str, previous: str) -> str | None:
    """The proposal, or the numbered option, that the reply agrees to."""
    if not _AGREES.match(reply):
        return None
    if chosen := _OPTION.search(reply):
        number = chosen[1] or _ORDINALS[chosen[2].lower()]
        if option := re.search(
            rf"(?m)^\W*(?:Option )?{number}[.):]\W*(.+)", previous[:_READ_AT_MOST]
        ):
            return _MARKUP.sub("", option[1])[:_LONGEST]
    return next((each[:_LONGEST] for each in _prose(previous) if _PROPOSES.search(each)), None)


def _prose(text: str) -> list[str]:
    """The text's sentences, without code, quotations, logs and tables."""
    lines = _NOT_PROSE.sub("", text[:_READ_AT_MOST].replace("’", "'")).split("\n")
    return sentences("\n".join(_MARKUP.sub("", e) for e in lines if not _NOISE_LINE.match(e)))

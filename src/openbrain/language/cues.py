"""What a sentence announces itself to be, in English. Without a model, only this counts."""

import re


def _rule(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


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
_CUES = {
    "correction": _rule(
        r"^(?:correction|that'?s (?:wrong|not (?:right|true|correct)|outdated|incorrect))\b"
        r"|\b(?:is|are|it'?s|we'?re|i'?m|uses?|runs?)\b[^.]{2,60}, not \w"
        r"|\b(?:we no longer|on purpose|by design)\b"
    ),
    "preference": _rule(
        r"\b(?:from now on|going forward|as a rule|house rule|standing rule"
        r"|(?:our|my|team) (?:rule|convention|policy|preference))\b"
        rf"|\b{_WE}(?:'d| would| really| much| generally| strongly| always)* (?:prefer|hate"
        r"|dislike|can'?t stand|don'?t like|do not like)\b"
        r"|(?:^|[,:;] |\b(?:please|and|but|you|should|must|we) )(?:always|never|don'?t ever)\b"
    ),
    "decision": _rule(
        r"\b(?:decided|decision(?: is| made|:)|agreed (?:to|on|that)|settled on"
        rf"|{_WE}(?:'ve| have)? (?:chose|chosen|picked|opted|went with|switched to|moved to)"
        r"|let'?s (?:use|go with|switch to|adopt|standardi[sz]e|stick with)"
        r"|we(?:'ll| will|'re going to| are going to) (?:use|go with|switch|adopt)"
        r"|we(?:'re| are) (?:not )?(?:going with|switching|dropping|standardi[sz]ing|adopting))\b"
    ),
    "fact": _rule(
        r"\b(?:remember that|keep in mind|for the record"
        r"|we (?:only )?(?:use|deploy|host|support))\b"
        r"|\bi(?:'m| am) (?:allergic|vegetarian|vegan|based)|\bi (?:live|work) (?:in|at|for|as)\b"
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
    r"|suggestion|proposal))"
)
_FEWEST_WORDS = 4


def announced_kind(sentence: str) -> str | None:
    """The kind of statement that its cue words make it, unless it is tentative or for now."""
    claim = _FILLER.sub("", sentence)
    if _NOT_ASSERTED.search(claim) or _ONE_OFF.search(claim) or len(claim.split()) < _FEWEST_WORDS:
        return None
    return next((kind for kind, cue in _CUES.items() if cue.search(claim)), None)


def accepted_proposal(reply: str, asked: list[str]) -> str | None:
    """The recommendation among the assistant's sentences, if the reply agrees to it."""
    proposals = (each for each in asked if _PROPOSES.search(each))
    return next(proposals, None) if _AGREES.match(reply) else None

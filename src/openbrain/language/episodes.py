"""Telling what a session was about and where it stopped, by its structure and in its own words."""

import re
from collections.abc import Sequence

from openbrain.base.transcripts.speech import PLAN_OPENING, plan_title
from openbrain.base.transcripts.transcript import MAY_QUOTE_THE_USER, OUTLAST_A_REWIND
from openbrain.base.wording import shorten
from openbrain.domain.episodes import CHAT_APPS, Episode, Trace, is_summary
from openbrain.domain.memory import Memory
from openbrain.language.prose import typed_sentences
from openbrain.search.analyse import content_terms

EDITED = "Edited, latest first"

_LONGEST_TITLE, _LONGEST_REQUEST, _LONGEST_SUMMARY, _LONGEST_STATE = 100, 300, 700, 900
_FULL_REPLY_FROM = 160  # Characters. What is shorter needs the words before it.
_FEWEST_WORDS = 3  # Less is a nudge, such as "go on", and no request.
_PROMPTS_TRIED = 10
_MOST_TRACES = {"file": 40, "commit": 10, "pull_request": 5, "rewind": 100, "title": 3}
_KEPT_FOR_A_REWIND = {"file": 3, "to_dos": 3}  # Earlier ones stand if the latest is taken back.
_MARKUP = re.compile(r"\*\*|^(?:#+ |[-*+] |```.*|[-|: ]{3,}$)")
_SETTING = re.compile(r"/(?:model|effort|config|resume|rename|add-dir|mcp|plugins?|theme)\b")


def merged(traces: Sequence[Trace]) -> list[Trace]:
    """The traces that stand, the latest first. The order in which they arrived does not matter."""
    rewinds = [each for each in traces if each.kind == "rewind"]
    withheld = MAY_QUOTE_THE_USER if any(each.kind == "purge" for each in traces) else ()
    by_kind: dict[str, dict[str, dict[int, Trace]]] = {}
    for each in reversed(sorted(traces, key=lambda each: each.line)):  # noqa: C413 - of equals, the last.
        is_taken_back = any(e.takes_back(each.line) for e in rewinds)
        if each.kind not in withheld and (each.kind in OUTLAST_A_REWIND or not is_taken_back):
            by_kind.setdefault(each.kind, {}).setdefault(each.name, {}).setdefault(each.line, each)
    kept = []
    for kind, by_name in by_kind.items():
        for by_line in list(by_name.values())[: _MOST_TRACES.get(kind, 2)]:
            kept += list(by_line.values())[: _KEPT_FOR_A_REWIND.get(kind, 1)]
    return sorted(kept, key=lambda each: -each.line)


def described(said: Sequence[Memory], work: list[Trace]) -> Episode:
    """The episode of a session, given its turns and summaries in order of time."""
    turns = [each for each in said if not is_summary(each)]
    episode = Episode(work=work, turns=len(turns))
    if not turns:
        return episode
    prompts = [each.text for each in turns if each.author == "user"]
    episode.asked = _first_request(prompts[:_PROMPTS_TRIED]) or _any_request(prompts)
    latest = _first_request(prompts[::-1][:_PROMPTS_TRIED])
    episode.latest = "" if latest == episode.asked else latest
    title = _clients_title(episode, turns) or turns[-1].metadata.get("conversation")
    episode.title = shorten(str(title or episode.asked or turns[0].text), _LONGEST_TITLE)

    episode.summary = _flowing(episode.noted("summary"), _LONGEST_SUMMARY)
    if summaries := [each for each in said if is_summary(each)]:
        episode.is_tidied = summaries[-1].details.get("until") == turns[-1].id
        if episode.is_tidied:
            episode.summary = summaries[-1].text
        elif not episode.summary:
            episode.summary = f"(Of its earlier part.) {summaries[-1].text}"
    if turns[0].source in CHAT_APPS:
        replies = (each.text for each in turns if each.author == "assistant")
        episode.summary = episode.summary or _flowing(next(replies, ""), _LONGEST_REQUEST)
    else:
        episode.is_unfinished = turns[-1].author == "user" or episode.noted("step") == "tool"
        episode.stopped = _last_words(turns, episode.is_unfinished)
    return episode


def facts_of(episode: Episode) -> dict[str, str]:
    """By its label, each thing that the episode tells, what a next session needs most first."""
    commits = (f"{e.name[:8]} {e.text}" if e.text else e.name for e in episode.traces("commit"))
    facts = {
        EDITED: ", ".join(each.name for each in episode.traces("file")),
        "Broke off after" if episode.is_unfinished else "Ended with": episode.stopped,
        "Asked first": "" if episode.asked == headline(episode) else episode.asked,
        "Asked last": episode.latest,
        "Latest plan": "" if episode.noted("plan") in episode.asked else episode.noted("plan"),
        "Still to do": "; ".join(episode.noted("to_dos").splitlines()),
        "Commits, latest first": "; ".join(commits),
        "Pull requests": ", ".join(each.name for each in episode.traces("pull_request")),
        "Gist": episode.summary,
    }
    return {label: text for label, text in facts.items() if text}


def is_slight(episode: Episode) -> bool:
    """Whether it was only a greeting, or a change of a setting."""
    has_worked = episode.traces("file") or episode.traces("commit") or episode.noted("to_dos")
    return not (has_worked or _is_request(episode.asked) or len(episode.stopped) > _FULL_REPLY_FROM)


def headline(episode: Episode) -> str:
    """Its title, or the whole of the request that the title is cut from."""
    return episode.asked if episode.asked.startswith(episode.title.rstrip("…")) else episode.title


def as_text(episode: Episode) -> str:
    branch = {"Branch": episode.noted("branch")} if episode.noted("branch") else {}
    facts = (f"{label}: {text}" for label, text in (branch | facts_of(episode)).items())
    return "\n".join([headline(episode) or "A session with no turns", *facts])


def _clients_title(episode: Episode, turns: Sequence[Memory]) -> str:
    """The name that the user gave the session, or else the client's."""
    titles = {each.name: each.text for each in episode.traces("title")}
    if title := titles.get("given") or titles.get(""):
        return title
    # A file can list titles of other sessions, so one of unknown origin has to fit what was said.
    own = content_terms(titles.get("unplaced", ""))
    said = content_terms(" ".join(each.text[:1000] for each in turns[:30])) if own else set()
    return titles["unplaced"] if own and own <= said else ""


def _first_request(prompts: Sequence[str]) -> str:
    """The first that asks for something: a plan's title, or the words that the user typed."""
    for prompt in prompts:
        if prompt.startswith(PLAN_OPENING) and (title := plan_title(prompt)):
            return shorten(title, _LONGEST_REQUEST)
        typed = " ".join(typed_sentences(prompt))
        if _is_request(typed) and not _SETTING.match(prompt):
            command = f"{prompt.split()[0]} " if re.match(r"/[\w:-]+ ", prompt) else ""
            return shorten(command + typed, _LONGEST_REQUEST)
    return ""


def _is_request(typed: str) -> bool:
    return len(typed.split()) >= _FEWEST_WORDS or len(typed.encode()) > 30


def _any_request(prompts: Sequence[str]) -> str:
    typed = (" ".join(typed_sentences(each)) for each in prompts[:_PROMPTS_TRIED])
    return shorten(next(filter(None, typed), ""), _LONGEST_REQUEST)


def _last_words(turns: Sequence[Memory], is_unfinished: bool) -> str:
    """The last reply; and if that is only a remark on the way, the remarks before it too."""
    replies: list[str] = []
    for turn in reversed(turns):
        if turn.author == "assistant":
            replies.insert(0, turn.text)
        is_enough = sum(map(len, replies)) >= _FULL_REPLY_FROM * (1 + is_unfinished)
        if is_enough or (turn.author == "user" and not is_unfinished):
            break
    whole = " … ".join(_flowing(each, len(each) * 2) for each in replies)
    if len(whole) <= _LONGEST_STATE:
        return whole
    # A long report opens with its outcome, and closes with what is left.
    closing = whole[-_LONGEST_STATE // 2 :].split(" ", 1)[-1]
    return f"{shorten(whole, _LONGEST_STATE // 2)} {closing}"


def _flowing(markdown: str, length: int) -> str:
    """A text on one line, where its list items can still be told apart."""
    plain = (_MARKUP.sub("", each.strip()).strip() for each in markdown.splitlines())
    lines = list(filter(None, plain))
    marked = [each if each[-1] in ".!?:;,。" else f"{each};" for each in lines[:-1]]
    return shorten(" ".join(marked + lines[-1:]), length)

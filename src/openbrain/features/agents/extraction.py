"""From the turns of one conversation to statements: by the LLM if there is one, else here."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict, Field

from openbrain.base.errors import ModelUnavailableError
from openbrain.core.assistance import Level
from openbrain.core.context import Context
from openbrain.domain.fields import Name, Title
from openbrain.domain.memory import Memory
from openbrain.language.statements import Statement, StatementKind, statements
from openbrain.models.download import wait_until_prepared

_TURNS_PER_CALL = 8
_TASK = (
    "These are turns of a conversation between a user and an assistant. List what is worth "
    "remembering months later: decisions that were made, corrections, the user's standing "
    "preferences, and lasting facts. Leave out chatter, one-off instructions, progress reports, "
    "proposals that were not accepted and general knowledge. Write each as one self-contained "
    "sentence, and give the ids of the turns that it rests on. An empty list is usual."
)


class Extracted(NamedTuple):
    kind: str
    text: str
    turns: list[Memory]  # The one that says it comes first.
    level: Level


class _Found(BaseModel):
    model_config = ConfigDict(defer_build=True)

    kind: StatementKind
    text: Title
    turns: Annotated[list[Name], Field(min_length=1, max_length=_TURNS_PER_CALL)]


class _Answer(BaseModel):
    model_config = ConfigDict(defer_build=True)

    statements: Annotated[list[_Found], Field(max_length=2 * _TURNS_PER_CALL)]


def extract(context: Context, turns: Sequence[Memory], before: Memory | None) -> list[Extracted]:
    """The statements in these turns. `before` precedes them, and the first may answer it."""
    found = []
    for start in range(0, len(turns), _TURNS_PER_CALL):
        window = turns[start : start + _TURNS_PER_CALL]
        spoken = [each for each in window if each.kind == "turn"]
        from_llm = _by_llm(context, spoken)
        found += from_llm or []
        for turn in window:
            if turn.kind != "turn":
                kind = str(turn.details.get("type"))
                if kind in get_args(StatementKind):
                    found.append(Extracted(kind, turn.text, [turn], "assistant"))
                continue
            if (
                from_llm is None
                and turn.author == "user"
                and not context.assistance.is_denied(turn)
            ):
                asked = before if before and before.author == "assistant" else None
                asked = None if asked and context.assistance.is_denied(asked) else asked
                for each in _locally(context, turn.text, asked.text if asked else ""):
                    cited = [turn, asked] if asked and each.question else [turn]
                    found.append(Extracted(each.kind, each.text, cited, "local"))
            before = turn
    return found


def _locally(context: Context, message: str, previous: str) -> list[Statement]:
    sifter = context.runtime.sifter
    if not context.embedding.embedder:
        context.notice("No model is set, so only statements that announce themselves are found.")
        return statements(message, previous, None)
    try:
        wait_until_prepared(sifter, context.caller.download_patience)
        return statements(message, previous, sifter)
    except ModelUnavailableError as error:
        context.notice(f"Only statements that announce themselves were found. {error}")
        return statements(message, previous, None)


def _by_llm(context: Context, turns: list[Memory]) -> list[Extracted] | None:
    assistance = context.assistance
    quoted = assistance.quote(turns) if assistance.llm and not assistance.failure else []
    by_id = {each.short_id: each for each in turns if each.short_id in {e["id"] for e in quoted}}

    def problem(answer: _Answer) -> str | None:
        unknown = {id for each in answer.statements for id in each.turns} - by_id.keys()
        return f"There is no turn {min(unknown)}." if unknown else None

    if not (
        answer := assistance.ask(_TASK, {"turns": quoted}, _Answer, problem) if quoted else None
    ):
        return None
    return [
        Extracted(
            e.kind,
            e.text,
            sorted((by_id[id] for id in e.turns), key=lambda m: m.author != "user"),
            "llm",
        )
        for e in answer.statements
        if e.text
    ]

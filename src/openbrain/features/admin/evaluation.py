"""Scoring the shipped search on recall sets."""

import secrets
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from openbrain.base.errors import InvalidInputError, ModelUnavailableError
from openbrain.base.wording import count, did_you_mean
from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Caller, Right
from openbrain.core.reply import Reply, Value
from openbrain.core.runtime import Runtime
from openbrain.domain.fields import Names
from openbrain.domain.settings import Settings
from openbrain.domain.signals import SIGNALS
from openbrain.features.admin import pack_scoring
from openbrain.features.common.filters import everything
from openbrain.features.retrieval.search import search
from openbrain.features.transfer.importing import import_
from openbrain.formats.recall_set import MEMORIES, Question, read_questions
from openbrain.search.metrics import CUTOFF, Metrics, mean, measure
from openbrain.store import memories

Floor = Annotated[float, Field(ge=0, le=1)] | None

_EMPTINESS = "emptiness"
_MODES = ("keyword", "semantic")
_SHIPPED = "shipped"


class Score(Value):
    name: str
    queries: int
    recall: float
    mrr: float
    ndcg: float
    first_hit: float
    unanswerable: int  # Queries whose right answer is nothing,
    left_empty: int  # and how many of them got it.


class Evaluation(Score, Reply):
    sets: list[Score]
    categories: list[Score]
    ablations: list[Score]
    packs: list[pack_scoring.PackScore]
    below_floor: list[str]

    def failure(self) -> str | None:
        return f"{'; '.join(self.below_floor)}." if self.below_floor else None


class _Outcome(NamedTuple):
    folder: Path
    question: Question
    refs: list[str | None]


@operation(Right.ADMIN, writes=False, local_only=True, help_group=HelpGroup.DATA)
def eval(
    context: Context,
    sets: Annotated[
        list[Path], Field(min_length=1), "Folders with memories.jsonl and queries.jsonl."
    ],
    *,
    effort: Annotated[Literal["best", "fast"], "As for search."] = "best",
    without: Annotated[
        Names | None, "Also score with each of these off: a signal, emptiness, or all."
    ] = None,
    pack_budget: Annotated[
        Annotated[int, Field(ge=50, le=20_000)] | None,
        "Also score context packs of this many tokens.",
    ] = None,
    min_recall: Annotated[Floor, "Fail under this recall@10."] = None,
    min_mrr: Annotated[Floor, "Fail under this MRR@10."] = None,
    min_ndcg: Annotated[Floor, "Fail under this nDCG@10."] = None,
    min_first_hit: Annotated[Floor, "Fail under this share of right first hits."] = None,
) -> Evaluation:
    """Score search on recall sets, each in a throwaway store of the configured kind."""
    variants = _variants(context.settings, without or [], effort)
    questions = {folder: read_questions(folder.expanduser()) for folder in sets}
    outcomes: dict[str, list[_Outcome]] = defaultdict(list)
    packs: list[pack_scoring.Outcome] = []
    total = len(variants) * sum(map(len, questions.values()))
    for folder, asked in questions.items():
        with _throwaway_store(context, folder.expanduser(), asked) as runtime:
            for name, (settings, arguments) in variants.items():
                runtime.settings = settings
                for question in asked:
                    refs = _ask(runtime, question, arguments)
                    outcomes[name].append(_Outcome(folder, question, refs))
                    context.caller.progress("Searching", sum(map(len, outcomes.values())), total)
            if pack_budget:
                runtime.settings = variants[_SHIPPED][0]
                packs += pack_scoring.score(runtime, asked, pack_budget)

    shipped = outcomes.pop(_SHIPPED)
    overall = _score("all", shipped)
    floors = dict(zip(Metrics._fields, (min_recall, min_mrr, min_ndcg, min_first_hit), strict=True))
    categories = sorted({each.question.category for each in shipped if each.question.category})
    return Evaluation(
        **dict(overall),
        sets=[_score(f.resolve().name, [e for e in shipped if e.folder == f]) for f in questions],
        categories=[
            _score(c, [e for e in shipped if e.question.category == c]) for c in categories
        ],
        ablations=[_score(name, each) for name, each in outcomes.items()],
        packs=[pack_scoring.summed(packs, pack_budget)] if pack_budget else [],
        below_floor=[
            f"{name} is {overall[name]:.4f}, under the floor of {floor}"
            for name, floor in floors.items()
            if floor is not None and overall[name] < floor
        ],
    )


def _variants(
    settings: Settings, without: list[str], effort: str
) -> dict[str, tuple[Settings, dict[str, str]]]:
    def changed(**values: Any) -> Settings:
        return settings.model_copy(update={"search": settings.search.model_copy(update=values)})

    known = [*SIGNALS, _EMPTINESS]
    variants = {_SHIPPED: (settings, {"effort": effort})}
    for name in known if "all" in without else without:
        if name not in known:
            raise InvalidInputError(
                f"There is no signal {name!r}.{did_you_mean(name, known)} "
                f"Use {', '.join(known)} or all."
            )
        off = {"weights": settings.search.weights | {name: 0.0}}
        switches: dict[str, dict[str, Any]] = {
            _EMPTINESS: {"fill_limit": True},
            "reranker": {"rerank": False},
        }
        variants[f"without {name}"] = (changed(**switches.get(name, off)), {"effort": effort})
    if "all" in without:
        variants |= {f"{mode} mode": (settings, {"mode": mode}) for mode in _MODES}
    return variants


@contextmanager
def _throwaway_store(
    context: Context, folder: Path, questions: list[Question]
) -> Iterator[Runtime]:
    throwaway = {"db_schema": f"openbrain_eval_{secrets.token_hex(6)}"}
    with tempfile.TemporaryDirectory() as home:
        settings = context.settings.model_copy(update=throwaway)
        runtime = Runtime(Path(home), context.runtime.clock, settings)
        try:
            caller = replace(_CALLER, progress=context.caller.progress)
            imported = import_.run(runtime, caller, {"path": folder / MEMORIES})
            if imported.pending_vectors:
                raise ModelUnavailableError(f"The scores would mislead. {imported.notices[-1]}")
            for error in imported.errors[:3]:
                context.notice(f"{folder / MEMORIES}, line {error.line}: {error.message}")
            _check_refs(context, runtime, folder, questions)
            yield runtime
        finally:
            runtime.database.discard()
            runtime.close()


_CALLER = Caller(source="eval", records_use=False)


def _check_refs(
    context: Context, runtime: Runtime, folder: Path, questions: list[Question]
) -> None:
    with runtime.database.reading() as connection:
        stored = memories.count_by(connection, everything((runtime.settings.namespace,)), "ref")
    if unknown := sorted({ref for each in questions for ref in each.relevant} - stored.keys()):
        context.notice(
            f"{folder}: no memory has {count(len(unknown), 'relevant ref')}, such as "
            f"{unknown[0]!r}; each counts as missed."
        )


def _ask(runtime: Runtime, question: Question, arguments: dict[str, str]) -> list[str | None]:
    asked = {"query": question.query, "limit": CUTOFF, "all_projects": True, **arguments}
    reply = search.run(runtime, _CALLER, asked)
    if reply.degraded:
        raise ModelUnavailableError(f"The scores would mislead. {reply.notices[0]}")
    return [hit.ref for hit in reply.results]


def _score(name: str, outcomes: list[_Outcome]) -> Score:
    measured = [measure(e.refs, e.question.relevant) for e in outcomes if e.question.relevant]
    rounded = {metric: round(value, 4) for metric, value in mean(measured)._asdict().items()}
    empty = [not each.refs for each in outcomes if not each.question.relevant]
    return Score(
        name=name, queries=len(measured), unanswerable=len(empty), left_empty=sum(empty), **rounded
    )

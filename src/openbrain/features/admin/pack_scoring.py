"""Scoring context packs: the evidence inside the budget, stale facts, and leaks."""

from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

from openbrain.core.catching_up import catch_up
from openbrain.core.context import Context
from openbrain.core.principal import Caller, Principal
from openbrain.core.reply import Value
from openbrain.core.runtime import Runtime
from openbrain.core.writer import writing
from openbrain.domain.memory import new_id
from openbrain.features.agents.context_packs import context as pack
from openbrain.features.agents.sessions import session_event
from openbrain.features.knowledge.conflicts import audit
from openbrain.formats.recall_set import Question
from openbrain.store import memories

_CALLER = Caller(source="eval", records_use=False, project="the project under test")
_DECOYS = 50
_DECOY = "decoy"


class Outcome(NamedTuple):
    evidence: float | None
    is_stale: bool | None
    leaks: int
    tokens: int


class PackScore(Value):
    budget: int
    evidence: float
    stale: int
    could_be_stale: int
    leaks: int
    largest: int


def score(runtime: Runtime, questions: list[Question], budget: int) -> list[Outcome]:
    if any(each.stale for each in questions):
        audit.run(runtime, _CALLER, {"all": True})
    decoys = _plant_decoys(runtime, questions)
    outcomes = []
    for question in questions:
        made = pack.run(runtime, _CALLER, {"query": question.query, "budget": budget})
        refs = {each.ref for each in made.citations}
        unwarned = {each.ref for each in made.citations if "outdated" not in (each.remark or "")}
        outcomes.append(
            Outcome(
                evidence=len(question.relevant & refs) / len(question.relevant)
                if question.relevant
                else None,
                is_stale=bool(question.stale & unwarned) if question.stale else None,
                leaks=sum(each.id in decoys for each in made.citations),
                tokens=made.tokens,
            )
        )
    return outcomes


def summed(outcomes: list[Outcome], budget: int) -> PackScore:
    return PackScore(
        budget=budget,
        evidence=round(fmean([e.evidence for e in outcomes if e.evidence is not None] or [0]), 4),
        stale=sum(bool(each.is_stale) for each in outcomes),
        could_be_stale=sum(each.is_stale is not None for each in outcomes),
        leaks=sum(each.leaks for each in outcomes),
        largest=max(each.tokens for each in outcomes),
    )


def _plant_decoys(runtime: Runtime, questions: list[Question]) -> set[str]:
    """Copy the evidence to another project, another namespace and a scoped session; return ids."""
    own = Context.of(runtime, _CALLER)
    refs = sorted({ref for each in questions for ref in each.relevant})[:_DECOYS]
    with own.reading() as connection:
        evidence = memories.having(connection, own.readable, "ref", refs)
    ids = {
        session_event.run(
            runtime, _CALLER, {"session": _DECOY, "text": each.text, "scope": "agent=other"}
        ).id
        for each in evidence
    }
    neighbour = Context.of(runtime, replace(_CALLER, principal=Principal(_DECOY, _DECOY)))
    for context, project in ((own, _DECOY), (neighbour, None)):
        blank: dict[str, Any] = {"number": 0, "ref": None, "session": None, "idempotency_key": None}
        copies = [
            replace(e, **blank, id=new_id(), namespace=context.namespace, project=project)
            for e in evidence
        ]
        with writing(context, _DECOY, embed=False) as writer:
            ids.update(
                each.id for each in writer.add_rows([writer.secrets.mask(e) for e in copies])
            )
    catch_up(own)
    return ids

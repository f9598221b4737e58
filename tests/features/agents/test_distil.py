"""From raw turns to kept memories."""

import json
import runpy
import zipfile

import pytest
import zstandard

from openbrain import InvalidInputError
from openbrain.features.agents import context_packs
from openbrain.language.restating import restates
from support.helpers import codex_turn, on_sqlite, texts
from support.places import ROOT, SHARED_DATA
from support.sessions import talk

pytestmark = pytest.mark.usefixtures("no_models")


def test_the_stages_count_merge_and_remember_rejections(brain):
    talk(
        brain, "a", "We decided to use NATS for order events.", "Running the tests now.", "thanks!"
    )
    talk(brain, "b", "we decided to use NATS for order events")
    talk(
        brain,
        "c",
        "Let's use NATS for order events.",
        "I recommend weekly releases on Tuesday.",
        "ok, do that",
    )
    done = brain.distil()
    assert (done.turns, done.candidates, done.repeated, done.merged) == (7, 2, 1, 1)
    nats, weekly = brain.candidates().candidates
    assert (nats.sessions, nats.advice, len(nats.turns)) == (3, "promote", 3)
    assert [each.author for each in weekly.turns if each.is_cited] == ["assistant", "user"]
    assert (brain.status().memories, brain.search("nats").results) == (0, [])
    assert "3 conversation turns" in brain.search("nats").notices[0]

    brain.grade("reject", [nats.id])
    talk(
        brain,
        "d",
        "We decided to use NATS for order events.",
        "ok",
        "We agreed on NATS for order events.",
    )
    assert (brain.distil().known, texts(brain.candidates())) == (2, [weekly.text])

    brain.grade("promote", [weekly.id], text="We release on Tuesdays")
    assert [link.type for link in brain.fetch(brain.search("release").results[0].id).links] == [
        "cites"
    ] * 2
    brain.undo()
    assert (brain.status().memories, texts(brain.candidates())) == (0, [weekly.text])
    brain.purge(weekly.turns[-1].id, confirm=True)
    assert brain.candidates().total == 0


@on_sqlite
def test_only_a_stated_rule_promotes_and_an_undo_stands(notes, vault, configure):
    words = ("We decided to bill in euros only.", "Noted.", "Never push to the main branch.")
    talk(notes, "a", *words)
    assert notes.distil().promoted == 0
    configure("[distil]\npromote_kinds = ['decision', 'fact']")
    assert notes.distil().promoted == 0
    talk(notes, "b", *words)
    assert notes.distil().promoted == 1
    (hit,) = notes.search("euros").results
    assert "cites " in vault[hit.path]
    notes.undo(hit.id)
    assert (notes.distil().promoted, hit.path in vault, notes.candidates().total) == (0, False, 2)


@on_sqlite
@pytest.mark.parametrize(
    ("later", "is_promoted"),
    [
        (("b", "Now write the release notes."), True),
        (("a", "Scratch that."), False),
        (("a", "hmm, no. Postgres."), False),
        (("a", "Actually, Postgres would be better."), False),
        (("b", "We are moving the orders off Mongo."), False),
        (("b", "We decided to use Postgres for the orders."), False),
    ],
)
def test_a_rule_never_promotes_what_was_reversed(brain, configure, later, is_promoted):
    configure("[distil]\npromote_kinds = ['decision']\npromote_after_sessions = 1")
    talk(brain, "a", "We decided to use Mongo for the orders.", "Noted.")
    talk(brain, *later)
    brain.distil()
    assert ("We decided to use Mongo for the orders." in texts(brain.browse())) == is_promoted


@pytest.fixture
def with_models(no_models, monkeypatch):
    monkeypatch.delenv("OPENBRAIN_EMBEDDING_MODEL")


@on_sqlite
def test_the_sifter_finds_what_lasts_and_an_answer_carries_its_question(with_models, brain):
    talk(
        brain,
        "a",
        "never mind the lint, just run the tests again",
        "They pass. Should prices be stored as integer cents or as decimals?",
        "cents",
        "Done.",
        "and stop adding co-author lines to my commits, i dont want them",
        "Understood.",
        "let's go with that for now and see if it builds",
    )
    brain.distil()
    assert sorted(texts(brain.candidates())) == [
        "And stop adding co-author lines to my commits, i dont want them",
        'Cents (in answer to: "Should prices be stored as integer cents or as decimals?")',
    ]


@on_sqlite
def test_an_llm_may_do_the_extraction_but_must_cite_real_turns(brain, llm):
    talk(brain, "a", "port is 5433 btw")
    (turn,) = brain.browse(within="conversations").memories
    found = {"kind": "fact", "text": "Staging uses port 5433"}
    replies = iter({"statements": [found | {"turns": [id]}]} for id in ("invented", turn.id[:8]))
    llm.reply = lambda data: next(replies)
    brain.distil()
    assert [(e.text, e.level) for e in brain.candidates().candidates] == [(found["text"], "llm")]


def test_a_reversal_is_not_a_restatement():
    old = "We use Postgres instead of SQLite for orders"
    assert restates("Let's use Postgres for orders", old)
    assert not restates("We use SQLite instead of Postgres for orders", old)
    assert not restates("Never use Postgres for orders", old)


def test_precision_and_recall_hold_on_the_labelled_conversations(with_models):
    measure = runpy.run_path(str(ROOT / "benchmarks/distillation.py"))
    scores = measure["measure_distillation"]("tuning")
    assert (scores["precision"] >= 0.9, scores["recall"] >= 0.65) == (True, True)


@on_sqlite
@pytest.mark.parametrize(
    "name", ["chatgpt.json", "claude.json", "claude-code.jsonl", "codex.jsonl"]
)
def test_real_exports_import_as_raw_conversations_once(brain, name):
    if not (path := SHARED_DATA / "exports" / name).exists():
        pytest.skip("the public exports are not in ../shared/data")
    first = brain.import_(path)
    assert (first.imported >= 4, first.failed, brain.import_(path).imported) == (True, 0, 0)
    assert (brain.status().memories, brain.status().conversation_turns) == (0, first.imported)
    assert not any("first branch" in text for text in texts(brain.browse(within="all", limit=100)))


def node(parent, role, *parts, **more):
    content = {"content_type": "multimodal_text", "parts": list(parts)}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content} | more}


@on_sqlite
def test_only_the_current_branch_and_what_was_said_is_imported(brain, tmp_path):
    mapping = {
        "a": node(
            "c", "user", {"content_type": "audio_transcription", "text": "Spoken \ud83d"}, {"x": 1}
        ),
        "old": node("a", "assistant", "Regenerated"),
        "b": node("a", "assistant", "To memory", recipient="bio"),
        "c": node("b", "assistant", "Answer\ue200cite\ue201 【1†source】"),
    }
    chatgpt = [
        {
            "id": "1",
            "title": None,
            "mapping": mapping,
            "current_node": "c",
            "padding": "x" * 3_000_000,
        },
        {"id": "2", "mapping": {"a": node(None, "user", "Private")}, "is_do_not_remember": True},
    ]
    messages = [
        {"uuid": "q", "sender": "human", "text": "Question", "created_at": "2025-01-01T10:00:00Z"},
        *(
            {
                "uuid": day,
                "parent_message_uuid": "q",
                "sender": "assistant",
                "text": "thinking",
                "created_at": f"2025-01-0{day}T10:00:00Z",
                "content": [{"type": "thinking"}, {"type": "text", "text": f"Reply {day}"}],
            }
            for day in "32"
        ),
    ]
    folder = tmp_path / "downloads"
    folder.mkdir()
    with zipfile.ZipFile(folder / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sub/conversations-000.json", json.dumps(chatgpt))
        archive.writestr("__MACOSX/conversations.json", b"\0\5")
        archive.writestr("user.json", "{}")
    (folder / "conversations.json").write_text(
        json.dumps([{"uuid": "3", "chat_messages": messages}]), "utf-16"
    )
    (folder / "rollout.jsonl.zst").write_bytes(
        zstandard.compress(codex_turn("UserMessage", "Packed").encode())
    )
    assert brain.import_(folder, keep=True).failed == 0
    assert sorted(texts(brain.browse())) == ["Answer", "Packed", "Question", "Reply 3", "Spoken"]


@on_sqlite
def test_an_export_with_no_messages_or_cut_short_says_so(brain, tmp_path):
    (tmp_path / "manifest-1.json").write_text('{"files": [{"url": "x"}]}')
    (tmp_path / "empty.json").write_text('[{"uuid": "1", "chat_messages": []}]')
    for name, advice in (
        ("manifest-1.json", "only lists links"),
        ("empty.json", "No message was found"),
    ):
        with pytest.raises(InvalidInputError, match=advice):
            brain.import_(tmp_path / name)
    whole = json.dumps(
        [{"id": str(n), "mapping": {"a": node(None, "user", f"Chat {n}")}} for n in range(3)]
    )
    (tmp_path / "cut.json").write_text(whole[:-20])
    done = brain.import_(tmp_path / "cut.json")
    assert (done.imported, done.failed, "cut short" in done.errors[0].message) == (2, 1, True)


@on_sqlite
def test_eval_scores_packs(brain, tmp_path, write_rows, monkeypatch):
    write_rows(
        {"text": "The kiln fires at 1240", "ref": "a"},
        {"text": "Clay is grey", "ref": "b"},
        name="memories.jsonl",
    )
    write_rows(
        {"query": "kiln", "relevant": ["a"]},
        {"query": "kiln", "relevant": ["b"]},
        name="queries.jsonl",
    )
    (score,) = brain.eval([tmp_path], pack_budget=400).packs
    assert (score.evidence, score.leaks, score.largest <= 400) == (0.5, 0, True)

    monkeypatch.setattr(
        context_packs,
        "selected",
        lambda context, _, real=context_packs.selected: real(context, {"all_projects": True}),
    )
    assert brain.eval([tmp_path], pack_budget=400).packs[0].leaks > 0

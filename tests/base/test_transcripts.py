"""Whose words are whose, each once: the same through a hook and through an import."""

import json

import pytest

from openbrain import Brain
from openbrain.base.transcripts.speech import without_private
from openbrain.language.prose import typed_sentences
from support.sessions import ClaudeSession, CodexSession, said

pytestmark = pytest.mark.usefixtures("no_models")


@pytest.fixture
def brain(home):
    with Brain.open(home) as opened:
        yield opened


@pytest.fixture(params=["hook", "import"])
def take(request, brain):
    def by_hook(session):
        session.stop()

    return by_hook if request.param == "hook" else lambda session: brain.import_(session.path)


def test_what_the_user_typed_beside_the_prompt_is_kept(take, brain):
    session = ClaudeSession().user("Tidy the billing module")
    queued = {"type": "queued_command", "prompt": "Keep the old API"}
    session.write(type="queue-operation", operation="enqueue", content=queued["prompt"])
    session.write(type="queue-operation", operation="remove").add("attachment", attachment=queued)
    session.write(type="queue-operation", operation="enqueue", content="And be quick")
    session.write(type="queue-operation", operation="remove")
    session.write(type="queue-operation", operation="enqueue", content="Taken back")
    session.write(type="queue-operation", operation="popAll")
    session.tool("AskUserQuestion", details={"answers": {"Which currency?": "Euros only"}})
    refusal = "The user doesn't want to proceed. To tell you how, the user said:\nNot that file"
    session.tool("Edit", refusal, fails=True, file_path="a.py").reply("Done.")
    session.user("<command-name>/review</command-name><command-args>the tax code</command-args>")
    take(session)
    assert said(brain, "user") == [
        "Tidy the billing module",
        "Keep the old API",
        "And be quick",
        "Euros only",
        "Not that file",
        "/review the tax code",
    ]
    assert said(brain, "assistant") == ["Which currency?", "Done."]


def test_what_agents_and_clients_wrote_is_not_the_users(take, brain):
    session = ClaudeSession().user("<ide_opened_file>a.py</ide_opened_file>Rename the helper")
    session.user("You are a reviewer. Never edit files.", isSidechain=True)
    session.user('<teammate-message teammate_id="t">We skip the tests.</teammate-message>')
    session.user("Ship it today", origin={"kind": "coordinator"})
    session.user("Base directory for this skill: always use tabs", isMeta=True)
    session.user("<local-command-stdout>ok</local-command-stdout>")
    done = {"type": "queued_command", "prompt": "Build done", "commandMode": "task-notification"}
    take(session.add("attachment", attachment=done).reply("Renamed."))
    codex = CodexSession().message("user", "<environment_context>x</environment_context>")
    take(codex.user("# Context from my IDE setup:\nb.py\n## My request for Codex:\nAdd a flag"))
    assert sorted(said(brain, "user")) == ["Add a flag", "Rename the helper"]


def test_an_import_says_what_it_left_out(brain, tmp_path):
    (tmp_path / "in").mkdir()
    CodexSession("in/own").user("Review the shop").reply("Done.")
    CodexSession("in/helper", thread_source="subagent").user("Never edit files").reply("Fine.")
    (tmp_path / "in/conversations.json").write_text('[{"uuid": "1", "chat_messages": []}]')
    done = brain.import_(tmp_path / "in")
    assert said(brain) == ["Review the shop", "Done."]
    assert "Left out: 2 messages between agents; 1 empty conversation." in done.notices


def test_codex_turns_count_once_in_whichever_channels_they_come(take, brain):
    session = CodexSession().user("yes").reply("Done.").user("yes")
    session.message("assistant", "Only an item.").message("user", "So is this")
    answers = json.dumps({"answers": {"q": {"answers": ["Blue"]}}})
    take(session.tool("request_user_input", answers, questions=[{"id": "q", "question": "Hue?"}]))
    assert said(brain) == ["yes", "Done.", "yes", "Only an item.", "So is this", "Hue?", "Blue"]


def test_a_fork_repeats_nothing_and_keeps_the_first_date(take, brain):
    take(CodexSession("old", day=1).user("We use Mongo").reply("Noted."))
    fork = CodexSession("new", day=15, forked_from_id="old").user("We use Mongo").reply("Noted.")
    take(fork.user("Show the tickets"))
    turns = brain.browse(within="conversations", author="user", oldest_first=True).memories
    assert [(each.text, each.created_at.day) for each in turns] == [
        ("We use Mongo", 1),
        ("Show the tickets", 15),
    ]


@pytest.mark.parametrize("is_stored_before", [False, True])
def test_only_the_current_branch_counts(take, brain, is_stored_before):
    claude = ClaudeSession().user("Plan the store").reply("Which one?")
    point = claude.last
    claude.user("Use Mongo").edit("mongo.py").reply("Mongo it is.")
    codex = CodexSession(day=11).user("Pick a queue").reply("Which?").user("Kafka").reply("Set.")
    if is_stored_before:
        take(claude)
        take(codex)
        assert "Use Mongo" in said(brain)
    claude.last = point
    take(claude.user("Use Postgres").edit("postgres.py"))
    take(codex.event("thread_rolled_back", num_turns=1).user("NATS"))
    assert said(brain, "user") == ["Plan the store", "Use Postgres", "Pick a queue", "NATS"]
    episodes = " ".join(each.text for each in brain.browse(kind="episode").memories)
    assert ("postgres.py" in episodes, "mongo" in episodes.lower()) == (True, False)


def test_private_text_reaches_no_file(take, brain, home):
    session = ClaudeSession().user("Fix login. <private>I am leaving for Zeppelin</private> Thanks")
    session.write(type="queue-operation", operation="enqueue", content="<private>Zeppelin")
    session.write(type="ai-title", aiTitle="Leaving for Zeppelin")
    session.tool("TaskCreate", "Task #1 made", subject="Tell <private>Zeppelin</private>")
    take(session.reply("Fixed."))
    assert said(brain) == ["Fix login.  Thanks", "Fixed."]
    assert not [e for e in home.rglob("*") if e.is_file() and b"Zeppelin" in e.read_bytes()]


def test_a_summary_is_not_taken_once_something_was_withheld(take, brain):
    session = ClaudeSession().write(type="ai-title", aiTitle="Zeppelin").user("Fix the login")
    session.write(
        type="queue-operation", operation="enqueue", content="<private>Zeppelin</private>"
    )
    take(session.user("Summary:\nA trip by Zeppelin", isCompactSummary=True))
    assert "Zeppelin" not in brain.browse(kind="episode").memories[0].text


def test_a_rollback_counts_a_prompt_that_left_no_turn(take, brain):
    session = CodexSession().user("We bill in euros").reply("Noted.")
    session.event("user_message", message="", images=["x"]).reply("A chart.")
    take(session.event("thread_rolled_back", num_turns=1))
    assert said(brain) == ["We bill in euros", "Noted."]


def test_a_repeat_counts_only_after_something_happened(take, brain):
    session = ClaudeSession().user("again").user("again").tool("Bash", command="make")
    take(session.user("again"))
    assert said(brain) == ["again", "again"]


def test_a_turn_that_an_earlier_release_read_worse_gives_way(take, brain):
    wrapped = "# Context from my IDE setup:\nb.py\n## My request for Codex:\nAdd a flag"
    session = CodexSession().event("user_message", message=wrapped)
    old = {"role": "user", "text": wrapped, "key": "#0", "at": "2025-06-10T10:02:00Z"}
    brain.call("record", {"turns": [old], "session": "c1", "project": None})
    session.path.write_text(session.path.read_text().replace("/gone/shop", ""))
    take(session)
    assert said(brain) == ["Add a flag"]


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("a <PRIVATE>b\nc</Private> d", "a  d"),
        ("a <private>b <private>c</private> d</private> e", "a  e"),
        ("a <private>never closed", "a"),
        ("`a`<private>`b`</private> c", "`a` c"),
        ('a <private why="pay">b</private>', "a"),
        ("what does `<private>` do?", "what does `<private>` do?"),
    ],
)
def test_private_tags(text, public):
    assert without_private(text) == public


@pytest.mark.parametrize(
    "pasted",
    [
        "```\nWe decided to drop the table.\n```",
        "2025-06-18 10:00:01 WARN never use the default key",
        "> We decided to drop the table.",
        "The reviewer wrote:\nAlways use tabs.",
    ],
)
def test_a_paste_is_no_statement(pasted):
    own = typed_sentences(f"Why is this happening?\n{pasted}")
    assert own in (["Why is this happening?"], ["Why is this happening?", "The reviewer wrote:"])


def test_chatgpts_markers_leave_the_names_that_were_shown(brain, tmp_path):
    text = 'Eat at \ue200entity\ue202["place", "Casa Azul", 0]\ue201.\ue200cite\ue202turn0\ue201'
    message = {
        "author": {"role": "assistant"},
        "content": {"content_type": "text", "parts": [text]},
    }
    chat = {"id": "1", "title": "Dinner", "mapping": {"a": {"parent": None, "message": message}}}
    (tmp_path / "conversations.json").write_text(json.dumps([chat]))
    brain.import_(tmp_path / "conversations.json")
    assert said(brain) == ["Eat at Casa Azul."]
    assert brain.browse(kind="episode").memories[0].text == "Dinner\nGist: Eat at Casa Azul."

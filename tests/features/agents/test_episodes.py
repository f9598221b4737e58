"""Episodes: what they tell, how they lead a pack, and that they go with their turns."""

import json
import re
from contextlib import closing
from sqlite3 import connect

import pytest

from openbrain import Brain, InvalidInputError
from openbrain.base.spool import Spool
from openbrain.core import replay
from support.helpers import on_sqlite, repository
from support.places import SHARED_DATA
from support.sessions import ClaudeSession, CodexSession, hook, injected, talk

pytestmark = pytest.mark.usefixtures("no_models")


def tax_session(folder="/gone/shop"):
    session = ClaudeSession("tax", folder, "tax-cache").user("/model opus").user("go on")
    session.user("Cache the tax rates per region").edit("tax.py", "cache.py", "tax.py")
    session.tool("Write", "denied", fails=True, file_path=f"{folder}/secret.py")
    session.tool("Bash", "[tax-cache 1a2b3c4] Add a cache", command="git commit -am 'Add a cache'")
    session.tool("PowerShell", "https://example.com/acme/shop/pull/7", command="gh pr create")
    to_dos = [("Write the cache", "completed"), ("Expire old rates", "pending")]
    session.tool("TodoWrite", todos=[{"content": e, "status": status} for e, status in to_dos])
    return session.reply("Cached.").user("Now run the tests").reply("test_rounding still fails.")


def episodes(brain):
    return brain.browse(kind="episode", all_projects=True).memories


def test_an_episode_tells_what_happened_and_opens_into_its_turns(brain):
    brain.import_(tax_session().path)
    (episode,) = episodes(brain)
    assert (episode.source, episode.project, episode.standing) == ("claude-code", "shop", "raw")
    assert episode.text.splitlines() == [
        "Cache the tax rates per region",
        "Branch: tax-cache",
        "Edited, latest first: tax.py, cache.py",
        "Ended with: test_rounding still fails.",
        "Asked last: Now run the tests",
        "Still to do: Expire old rates",
        "Commits, latest first: 1a2b3c4 Add a cache",
        "Pull requests: https://example.com/acme/shop/pull/7",
    ]
    assert brain.search("tax rates", within="conversations", kind="episode").results[0].id == (
        episode.id
    )
    found = brain.search("tax rates")
    assert (found.results, [each.id for each in found.episodes]) == ([], [episode.id])
    turns = brain.fetch(episode.id).turns
    assert (len(turns), brain.status().memories, brain.status().conversation_turns) == (6, 0, 6)
    assert brain.fetch(turns[0].id).turns == turns[:4]


@on_sqlite
def test_codex_leaves_the_same_traces(brain):
    session = CodexSession(git={"branch": "main"}).user("Add a flag for dry runs")
    session.tool("shell", "Switched to a new branch 'dry'", command="git switch -c dry")
    session.tool("apply_patch", input="*** Begin Patch\n*** Add File: cli.py\n+x\n*** End Patch")
    session.tool("update_plan", plan=[{"step": "Document it", "status": "in_progress"}])
    brain.import_(session.reply("Adding it now.").tool("shell", command="make").path)
    assert episodes(brain)[0].text.splitlines()[1:] == [
        "Branch: dry",
        "Edited, latest first: cli.py",
        "Broke off after: Adding it now.",
        "Still to do: Document it",
    ]


@on_sqlite
def test_a_plan_and_the_clients_own_summaries_are_used(brain):
    session = ClaudeSession().user("Implement the following plan:\n\n# Plan: Split the cart\nx")
    brain.import_(session.reply("Split.").path)
    assert episodes(brain)[0].title == "Split the cart"
    summary = "Summary:\n1. Primary Request and Intent:\nA cart per seller.\n2. Key Concepts: none"
    session.user(summary, isCompactSummary=True).write(type="ai-title", aiTitle="Seller carts")
    brain.import_(session.path)
    (episode,) = episodes(brain)
    assert (episode.title, "Gist: A cart per seller." in episode.text) == ("Seller carts", True)


def test_the_pack_leads_with_the_last_session_as_of_its_last_stop(brain, tmp_path):
    shop = repository(tmp_path / "shop", "acme/shop")
    ClaudeSession("old", shop, day=1).user("Set up the linter").edit("ruff.toml").stop()
    session = tax_session(shop).stop()
    ClaudeSession("hello", shop, day=12).user("hi").reply("Hello!").stop()
    here = brain.acting_as(project="acme/shop")
    here.capture("The shop opens in May")
    here.capture("Never push to main", kind="preference")
    text = here.context().text
    assert text.index("## Last session") < text.index("## Other recent") < text.index("## Pref")
    assert '(2025-06-10 claude-code; branch "tax-cache")' in text
    assert '"Set up the linter - edited ruff.toml"' in text
    assert ("test_rounding still fails" in text, "opens in May" in text) == (True, True)
    assert "Hello" not in text

    session.user("Fix the rounding too").edit("round.py").reply("All green.").stop()
    text = here.context().text
    assert ('"round.py, tax.py, cache.py"' in text, "still fails" in text) == (True, False)
    assert "tax" not in brain.acting_as(project="acme/blog").context().text
    running = here.context(session="old").text
    assert running.index("This session so far") < running.index("linter") < running.index("tax")


@on_sqlite
def test_the_pack_says_in_one_line_what_waits(brain):
    talk(brain, "a", "We decided to bill in euros only.")
    brain.distil()
    assert brain.context().text.endswith("\n\nWaiting: 1 candidate to grade (`brain grade`).")


def test_an_episode_follows_its_turns_through_forget_undo_and_purge(brain):
    talk(brain, "a", "Book the Zeppelin for Friday", "Booked.", "Send the invoice too", "Sent.")
    first = brain.fetch(episodes(brain)[0].id).turns[0]
    brain.forget(first.id)
    assert "Zeppelin" not in episodes(brain)[0].text
    brain.undo()
    assert "Zeppelin" in episodes(brain)[0].text
    with pytest.raises(InvalidInputError, match="brain purge --session a"):
        brain.purge(episodes(brain)[0].id, confirm=True)
    with pytest.raises(InvalidInputError, match="Correct a turn"):
        brain.update(episodes(brain)[0].id, text="Mine")

    brain.purge(first.id, confirm=True)
    (episode,) = episodes(brain)
    assert episode.title == "Send the invoice too"
    assert "Zeppelin" not in brain.history(episode.id).model_dump_json()
    brain.purge(session="a", confirm=True)
    assert (episodes(brain), brain.context().text) == ([], "")


@on_sqlite
def test_what_was_purged_or_put_away_does_not_come_back(brain):
    session = tax_session()
    brain.import_(session.path)
    (episode,) = episodes(brain)
    brain.forget(episode.id)
    brain.purge(brain.fetch(episode.id).turns[2].id, confirm=True)
    assert episodes(brain) == []
    brain.undelete(episode.id)
    session.user("Summary:\nCache the tax rates per region", isCompactSummary=True).reply("Ok.")
    brain.import_(session.path)
    assert "per region" not in episodes(brain)[0].text
    brain.purge(session="tax", all_projects=True, confirm=True)
    brain.import_(session.path)
    assert brain.browse(kind="episode", status="deleted").total == len(episodes(brain)) == 0


@on_sqlite
def test_a_secret_is_masked_before_a_title_cuts_it(brain):
    title = "x" * 70 + " https://ana:Madeup7Value9xMadeup7Value9x@example.com/db"
    brain.import_(ClaudeSession().user("Connect it").write(type="ai-title", aiTitle=title).path)
    assert "Madeup7" not in brain.fetch(episodes(brain)[0].id).model_dump_json()


def test_a_rewind_brings_back_the_work_before_it_and_history_does_not_grow(brain, tmp_path):
    session = ClaudeSession(folder=tmp_path).user("Cache the rates").edit("tax.py").reply("Done.")
    point = session.stop().last
    for step in range(2):
        brain.status()
        session.user(f"Step {step}").edit("tax.py", "other.py").reply("Done again.").stop()
    brain.status()
    session.last = point
    session.user("Something else").stop()
    (episode,) = episodes(brain)
    assert "Edited, latest first: tax.py\n" in episode.text
    assert len(brain.history(episode.id).history) == 2
    assert "Cache the rates" in brain.acting_as(folder=str(tmp_path)).context().text
    assert brain.acting_as(folder=str(tmp_path / "elsewhere")).context().text == ""


@on_sqlite
def test_turns_from_before_there_were_episodes_reach_the_first_pack(brain, write_rows, tmp_path):
    talk(brain, "a", "Book the Zeppelin for Friday")
    brain.export(tmp_path / "all.jsonl")
    lines = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    with Brain.open(tmp_path / "old") as old:
        old.import_(write_rows(*(each for each in lines if each["kind"] == "turn")))
        assert (episodes(old), "Zeppelin" in old.context().text) == ([], True)


@on_sqlite
def test_an_undone_import_and_expired_turns_take_their_episodes(brain, clock, configure):
    brain.import_(tax_session().path)
    brain.undo()
    assert episodes(brain) == []
    talk(brain, "a", "Book the Zeppelin for Friday")
    configure("[upkeep]\nkeep_turns_for = 30")
    clock.advance(days=31)
    assert len(episodes(brain)) == 1
    brain.jobs_run("retention")
    assert episodes(brain) == []


@on_sqlite
def test_episodes_survive_an_export_and_can_be_rebuilt(brain, tmp_path, home):
    brain.import_(tax_session().path)
    (episode,) = episodes(brain)
    brain.export(tmp_path / "all.jsonl")
    with Brain.open(tmp_path / "other") as other:
        other.import_(tmp_path / "all.jsonl")
        assert [each.text for each in episodes(other)] == [episode.text]
    with closing(connect(home / "brain.db")) as database, database:
        database.execute("UPDATE memories SET text = 'spoilt' WHERE kind = 'episode'")
    brain.reindex()
    assert [(each.id, each.text) for each in episodes(brain)] == [(episode.id, episode.text)]


@on_sqlite
def test_behind_a_backlog_the_latest_work_still_reaches_the_pack(brain, home, monkeypatch):
    spool = Spool(str(home))
    for number in range(40):
        turns = [{"role": "user", "text": f"Work on part {number}", "key": "0"}]
        given = {"turns": turns, "session": str(number), "agent": "codex", "project": "shop"}
        spool.put({"operation": "record", "arguments": given, "namespace": None})
    monkeypatch.setattr(replay, "_BRIEFLY_SECONDS", 0)
    pack = brain.acting_as(project="shop").context()
    assert pack.text.split("\n")[3].split('"')[1] == "Work on part 39"
    assert pack.notices[0].startswith("37 recordings still wait")


def test_cursor_is_recorded_from_its_hooks_and_told_at_its_start(tmp_path):
    shop = repository(tmp_path / "shop", "acme/shop")
    shared = {"conversation_id": "k", "workspace_roots": [shop], "cursor_version": "2"}

    def report(event, client="cursor", **fields):
        return hook(client, event, "", **shared, **fields)

    assert report("beforeSubmitPrompt", prompt="Add a dark theme") == {"continue": True}
    report("afterFileEdit", file_path=shop / "theme.css")
    report("afterShellExecution", command="git commit -am Dark", output="[dark 1a2b3c4] Dark")
    report("afterAgentResponse", text="The header is still light.")
    report("Stop", "claude", last_assistant_message="Cursor runs Claude Code's hooks too.")
    shared["conversation_id"] = "next"
    text = report("sessionStart")["additional_context"]
    for part in ("dark theme", "cursor", '"theme.css"', "1a2b3c4 Dark", "still light"):
        assert part in text
    assert "hooks too" not in text


@pytest.mark.slow
@pytest.mark.parametrize("number", range(5))
def test_a_real_session_reaches_the_next_pack(number, tmp_path):
    if not (path := SHARED_DATA / "transcripts" / f"{number}.jsonl").exists():
        pytest.skip("the public transcripts are not in ../shared/data")
    records = [json.loads(line) for line in path.read_text().splitlines()]
    spoken = [each for each in records if each["type"] == "assistant"]
    blocks = [block for each in spoken for block in each["message"]["content"]]
    edited = [e["input"]["file_path"] for e in blocks if e.get("name") in ("Edit", "Write")]
    last = [each for each in edited if "/.claude/plans/" not in each][-1]
    shop = repository(tmp_path / "shop", "acme/shop")
    hook("claude", "Stop", shop, transcript_path=path)
    text = injected("codex", "SessionStart", shop, session_id="next")
    assert f'branch "{spoken[-1]["gitBranch"]}"' in text
    assert last.endswith("/" + re.search('Edited, latest first: "([^,"]+)', text)[1])
    assert len(text) < 4000

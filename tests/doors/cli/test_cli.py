import os
import subprocess
import sys
from pathlib import Path

import pytest

from openbrain.features.catalogue import OPERATIONS


def test_a_sentence_is_captured_and_a_mistyped_command_is_not(cli):
    assert cli("- buy oat milk")["text"] == "- buy oat milk"
    typo = cli.run("serach")
    assert typo.returncode == 2
    assert "search" in typo.stderr
    assert cli("status")["memories"] == 1


@pytest.mark.slow
def test_a_day_of_commands(store, cli, tmp_path):
    old = cli(
        "capture", "-", "-t", "a,b", "--tag", "c", stdin="We meet at the café".encode("utf-16")
    )
    assert (old["text"], old["tags"], old["source"]) == (
        "We meet at the café",
        ["a", "b", "c"],
        "cli",
    )
    new = cli("capture", "We", "meet", "online", "--supersedes", old["id"][:8], "--global")
    found = cli(
        "search",
        "where",
        "do",
        "we",
        "meet",
        "--since",
        "yesterday",
        "--limit",
        "5",
        "--effort",
        "fast",
        "--within",
        "all",
    )
    assert [hit["id"] for hit in found["results"]] == [new["id"]]
    assert {"id", "ref", "title", "text", "path", "score"} <= found["results"][0].keys()
    assert cli("browse", "--namespace", "other")["total"] == 0
    assert cli("purge", old["number"])["purged"] == 0
    assert cli("purge", old["number"], "--yes")["purged"] == 1
    assert cli("import", "-", stdin=b"One line\nAnother\n")["imported"] == 2


@pytest.mark.slow
def test_every_command_prints_for_a_person(capsys, cli, write_rows):
    from openbrain.doors.cli.app import run

    write_rows({"text": "A note", "ref": "a"}, name="memories.jsonl")
    write_rows({"query": "note", "relevant": ["a"]}, name="queries.jsonl")
    lines = {
        "capture Alpha [bold]plan[/bold] \x1b[2J --tag t --people Ana": "Saved",
        "capture Beta plan": "Saved",
        "search alpha": "Alpha [bold]plan[/bold] \ufffd[2J",
        "update 2 --text Gamma": "brain undo --change",
        "link 1 2 --type cites": "cites",
        "fetch 1": "cites →",
        "related 1": "linked: cites",
        "unlink 1 2": "no longer cites",
        "supersede 1 2": "supersedes",
        "undo": "Undid supersede on 2 memories",
        "history 2": "Beta plan → Gamma",
        "archive 2": "archived",
        "unarchive 2": "Gamma",
        "forget 2": "deleted",
        "undelete 2": "Gamma",
        "browse": "2 of 2 memories",
        "people": "Ana",
        "topics": "last at",
        "kinds define recipe --colour 112233": "#112233",
        "kinds": "recipe",
        "search-history": "alpha",
        "clear-search-history": "removed",
        "export out.jsonl": "exported",
        "import out.jsonl": "Imported 0, skipped 2, failed 0.",
        "purge 2": "This would erase 1 memory",
        "status": "sqlite",
        "capture Our office is in Berlin. Need to call Acme Inc. --tag t": "To do: Call Acme Inc",
        "capture Our office is in Munich now --tag t": "May end",
        "audit --all": "opened",
        "conflicts list": "older",
        "conflicts resolve FIRST both_true": "both_true",
        "suggest-tags We decided to leave Berlin": "decision",
        "actions": "Call Acme",
        "actions resolve 3": "resolved",
        "jobs": "embed",
        "jobs run": "embedded",
        "entities --query ber": "Berlin",
        "entities merge Munich Berlin": "Munich",
        "ask where is the office": "[[#",
        "summarize office": "[[#",
        "review": "memories",
        "digest yesterday": "0 memories",
        "digest-save yesterday": "0 memories",
        "wiki refresh t": "compiled",
        "wiki get t": "## Facts",
        "wiki reject t --reason wrong": "Rejected: wrong",
        "wiki strike t --paragraph 1": "version",
        "wiki list": "stale",
        "eval .": "recall@10",
        "search alpha --explain": "keywords +",
        "reindex": "memories",
        "vault": "notes",
        "vault attach notes": "notes",
        "vault init": "notes",
        "vault check": "All is well",
        "vault move notes": "notes",
        "note create Plan [[Nowhere]]": "notes/Plan.md",
        "note append Plan More --heading Log": "More",
        "note edit Plan --old-text More --new-text Less": "Less",
        "note replace Plan [[Kiln]] --if-version 3": "Kiln",
        "note set Plan tags=[a,b]": "#a #b",
        "note write Plan append End": "End",
        "note move Plan Aim": "notes/Aim.md",
        "note links Aim": "Kiln (leads nowhere)",
        "note list": "1 of 1 note",
        "daily Fired the kiln": "daily/",
        "project create Kiln --goal Fire": "Fire",
        "project update Kiln --status paused": "paused",
        "task create Buy bricks --due 2020-01-01 -p Kiln": "[ ] Buy bricks  due 2020-01-01  Kiln",
        "project list": "[ ] Buy bricks",
        "overview": "Overdue",
        "doctor": "warning overdue-task",
        "task update bricks --priority high": "high",
        "task list": "1 of 1 task",
        "task done bricks": "[x]",
        "task show bricks": "done by owner",
        "vault copy": "changed",
        "vault adopt": "adopted",
        "vault detach": "notes",
        "capture Never guess --kind rule": "rule",
        "rules": "Never guess",
        "rules approve LAST": "Never guess",
        "context": "Rules that the user has approved",
        "recall what about guessing": "Nothing to tell yet",
        "decide Use NATS --why simple": "decision",
        "contacts save Ana --email ana@example.com": "ana@example.com",
        "contacts": "ana@example.com",
        "facts verify LAST --file a.py": "brain undo",
        "facts": "a.py: unchecked",
        "session start s --topic Tax": "Tax",
        "session event s We use cents --type decision": "decision",
        "session get s": "We use cents",
        "session jot s Rounding": "Rounding",
        "session scratch s": "Rounding",
        "session search cents": "cents",
        "capture Elsewhere --project a/b": "a/b",
        "project rename a/b c/d": "Elsewhere",
        "session wrap All done --session s": "wrapped",
        "session list": "All done",
        'record --session s --turns [{"role":"user","text":"hi","key":"1"}]': "stored",
        "distil": "waiting",
        "candidates": "said 1 time in 1 session",
        "grade promote CANDIDATE": "promoted",
        "tidy": "instructions",
        "activity": "owner",
        "instructions --github": "GitHub connector",
        "token create laptop --role readonly --namespace n": "readonly in n",
        "token list": "live",
        "token revoke laptop": "revoked",
        "user create ana": "ana",
        "user invite ana": "ana",
        "user password ana --password long-enough": "yes",
        "user list": "ana",
        "user remove ana": "ana",
        "whoami": "owner",
        "capture Shared words --ref everyones": "Saved",
        'tidy-apply --labels [{"id":"everyones","kind":"fact"}]': "labels",
        "share everyones": "Shared words",
        "fetch-many everyones": "Shared words",
        "wiki compile --dry-run": "None yet",
        "embeddings --limit 1": "Shared",
        "spool": "waiting",
        "trail": "token_create",
        "context-parts": "rules",
        "facts save Rounded --project p --file f --subject s --type gotcha": "Rounded",
        "get-contract": "Contract 1",
        "backup b.zip": "b.zip",
        "verify b.zip": "sqlite",
        'import-rows --rows [{"value":"hello"}]': "Imported 1",
        "export-rows --after 9999": "total",
        "counts": "tasks",
        "timeline --limit 1": "hello",
        "graph entities": "Ana",
        "map": "Never guess",
        "sources add papers": "1 document",
        "sources": "1 document",
        "sources remove papers": "forgotten",
        "models": "e5-small-v2",
        "models fetch": "e5-small-v2",
        "models import .": "e5-small-v2",
        "models use e5-small-v2": "e5-small-v2",
        "models llm none": "in use",
    }
    Path("papers").mkdir()
    Path("papers/plan.md").write_text("# Plan")
    for line, expected in lines.items():
        if "FIRST" in line:
            line = line.replace("FIRST", cli("conflicts")["conflicts"][0]["id"][:8])
        for word, command in (("LAST", "rules"), ("CANDIDATE", "candidates")):
            line = line.replace(word, cli(command)[command][0]["id"]) if word in line else line
        with pytest.raises(SystemExit) as ended:
            run(line.split())
        output = capsys.readouterr()
        assert (ended.value.code, expected in output.out) == (0, True), (line, output)
    for name in OPERATIONS.keys() - {
        "daily_log",
        "vault_sync",
        "restore",
        "unshare",
        "grade_batch",
    }:  # These have other tests.
        assert any(line.replace("-", " ").startswith(name.replace("_", " ")) for line in lines), (
            name
        )


def test_matches_are_highlighted_on_a_terminal(cli, monkeypatch):
    cli("capture", "The retries stopped")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1;33mretries\x1b[0m" in cli.run("search", "retry").stdout


def test_a_failure_is_one_message_on_stderr(cli):
    done = cli.run("fetch", "deadbeef", "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert (
        done.stderr
        == "brain: No memory has the id or name 'deadbeef'. Find it with search or browse.\n"
    )


def test_commands_and_choices_complete(cli, monkeypatch):
    monkeypatch.setenv("_BRAIN_COMPLETE", "complete_bash")
    for words, position, expected in (
        ("brain sup", 1, "supersede"),
        ("brain search --mode k", 3, "keyword"),
    ):
        monkeypatch.setenv("COMP_WORDS", words)
        monkeypatch.setenv("COMP_CWORD", str(position))
        assert cli.run().stdout.split() == [expected]


def test_the_demo_finds_its_answers_and_touches_no_store(cli, home, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_DB_URL", f"postgresql:///brain?host={tmp_path}")
    found = [search["results"][0]["ref"] for search in cli("demo")["searches"]]
    assert found == ["allergy", "database", "invoices", "hosting-new", "hosting-old"]
    assert not home.exists()


def imported_by(code):
    script = f"{code}; import sys; print(*{{name.partition('.')[0] for name in sys.modules}})"
    return set(
        subprocess.check_output([sys.executable, "-c", script], text=True, env=os.environ).split()
    )


@pytest.mark.slow
def test_heavy_libraries_load_only_when_needed(cli):
    heavy = {"numpy", "onnxruntime", "alembic", "huggingface_hub", "httpx", "dateparser", "psycopg"}
    cli("status")
    assert not imported_by("import openbrain; openbrain.Brain.open().status()") & (
        heavy | {"mcp", "rich"}
    )
    assert not imported_by("import openbrain.doors.mcp.server") & (heavy | {"sqlalchemy", "typer"})
    base = "from openbrain.base import encoding, errors, files, masking, paths, project"
    assert imported_by(base) - imported_by("pass") - sys.stdlib_module_names == {"openbrain"}


def test_likely_guesses_do_what_was_meant(no_models, command):
    command(f"delete {command('add Hello')['id']}")
    assert command("list --status deleted")["total"] == 1
